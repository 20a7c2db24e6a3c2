import { cached } from '../../../base/cached.ts';
import { isWithin } from '../../../text/paths.ts';
import { inAgent, placeOf } from '../support/agent-in-use.ts';
import type { RuleContext } from '../support/context.ts';
import { SKILL, skillWith } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';

export const agentUnused: CheckRule = {
  id: 'agent-unused',
  summary: 'No skill uses a generated agent',
  details: '`--fix` deletes it if its skill is gone and nobody has edited it.',
  severity: 'info',
  example: { files: { [SKILL]: skillWith('allowed-tools: Read') }, afterMigration: { [SKILL]: null } },
  *agent({ agent, generated, users }, survey) {
    if (!generated || users.length > 0 || survey.ownership.users.has(agent.path)) return;
    const isOrphan = !generated.isEdited && !skillPaths(survey).has(generated.owner);
    const isOwnerInSight = survey.workspace.targets.some((target) => isWithin(target, generated.owner));
    yield {
      ...inAgent(agent, 'name'),
      message: "No skill names this generated agent, yet every conversation's prompt lists it.",
      help: 'Delete it, or name it in its skill again.',
      fix:
        isOrphan && isOwnerInSight && survey.workspace.unreadable.length === 0
          ? { place: placeOf(agent, survey), agent: { path: agent.path, before: agent.text } }
          : undefined,
    };
  },
};

const skillPaths = cached(
  ({ workspace }: RuleContext): Set<string> => new Set(workspace.skills.map(({ path }) => path)),
);
