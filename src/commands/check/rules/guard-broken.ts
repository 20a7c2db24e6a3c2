import path from 'node:path';
import { declaredName } from '../../../claude/routing.ts';
import { withoutPrefix } from '../../../enforcement/fork/names.ts';
import { GUARD_PATH } from '../../../enforcement/guard/hooks.ts';
import { affected, inAgent } from '../support/agent-in-use.ts';
import { shown } from '../support/context.ts';
import { SCOPED_SKILL } from '../support/example.ts';
import { guardingOf, hooksOfPlace } from '../support/guarding.ts';
import type { CheckRule } from '../support/rule.ts';

export const guardBroken: CheckRule = {
  id: 'guard-broken',
  summary: 'The guard, or its policy, is missing, stale or edited',
  details: `Without its script, or a policy that it can find and read, the guard refuses every call, so the skill cannot
work. A script from another release or an edited one is a warning. \`--fix\` installs this release's script, unless the
present one was edited.`,
  severity: 'error',
  example: { files: SCOPED_SKILL, afterMigration: { [`.claude/${GUARD_PATH}`]: null } },
  *agent(subject, survey) {
    const { agent } = subject;
    const { place, policy, policyLine, ownHook, sharedHook } = guardingOf(agent, survey);
    if (!place || !(policyLine || ownHook || sharedHook)) return;
    const here = policyLine ? { file: agent, line: policyLine } : inAgent(agent, 'hooks');
    const refusal = `so every guarded call of ${affected(subject)} is refused`;
    const home = path.join(place.agentsDir, `${withoutPrefix(declaredName(agent))}.md`);
    if (!policy) {
      const help = 'Restore the line, or delete the agent and run "skill-migrate".';
      yield { ...here, message: `The guard finds no policy that it can read in this frontmatter, ${refusal}.`, help };
    } else if (agent.path !== home && agent.loadedAt !== home) {
      const help = `Move the file to ${shown(survey, { path: home })}.`;
      yield { ...here, message: `The guard looks for this policy in a file named after the agent, ${refusal}.`, help };
    }

    const { script } = hooksOfPlace(place);
    const fix = policy && !place.guard.problem ? { place } : undefined;
    const help = 'Install this release\'s guard with "skill-migrate check --fix", and commit it.';
    const inScript = { file: place.guard, line: 1, severity: 'warning' } as const;
    if (script === 'missing')
      yield { ...here, message: `${shown(survey, place.guard)} is missing, ${refusal}.`, help, fix };
    if (script === 'stale')
      yield { ...inScript, message: 'This guard is from another release, and may lack its repairs.', help, fix };
    if (script === 'edited') {
      const message = 'This guard was edited or is from a later release, so what it enforces is unknown.';
      yield { ...inScript, message, help: `Delete it. ${help}` };
    }
  },
};
