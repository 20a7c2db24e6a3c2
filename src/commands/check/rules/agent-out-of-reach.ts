import path from 'node:path';
import type { Agent, Place } from '../../../claude/types.ts';
import { isDeclaredExternal, shown } from '../support/context.ts';
import { agentWith, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, leaksOf } from '../support/exposure.ts';
import type { CheckRule } from '../support/rule.ts';
import { at } from '../support/sandbox.ts';

export const agentOutOfReach: CheckRule = {
  id: 'agent-out-of-reach',
  summary: 'The agent is found only in some set-ups',
  details: `A warning for an agent that only your own home holds, or that lies in a nested \`.claude\` folder. An error for
a skill that loads both as a project skill and from a plugin, as no one name reaches its agent both ways, unless the
config sets \`loads-as\` or a backstop holds it.`,
  severity: 'error',
  example: {
    files: {
      [`app/${SKILL}`]: skillWith('context: fork', 'agent: reader'),
      'app/.claude/agents/reader.md': agentWith('tools: Read'),
    },
  },
  *skill(sandbox, survey) {
    const { skill, agent, agentName = '', forks, draft, isMigrated } = sandbox;
    if (!forks || !agent || isDeclaredExternal(survey, skill, agentName)) return;
    const { place, otherPlaces } = skill;
    const alone = { ...sandbox, agent: undefined };
    const here = { ...at(sandbox, 'agent'), severity: 'warning' } as const;
    const without = otherPlaces.length > 0 && [place, ...otherPlaces].find((each) => !serves(agent, each));

    if (without) {
      yield {
        ...here,
        severity: draft.choice.loadsAs || isMigrated || leaksOf(alone).length === 0 ? 'warning' : 'error',
        message: `Loaded as a ${without.kind} skill, it does not find "${agentName}" and ${consequenceFor(alone)}.`,
        help: 'Load it in one way only, or give it a backstop and set "loads-as" in the config.',
      };
    } else if (agent.kind === 'user' && place.kind !== 'user') {
      yield {
        ...here,
        message: `"${agentName}" is a personal agent. For anyone who lacks it, this skill ${consequenceFor(alone)}.`,
        help: 'Commit the agent beside the skill, or list it under "external-agents" in the config.',
      };
    } else if (agent.kind === 'project' && path.dirname(agent.folder) !== place.base) {
      yield {
        ...here,
        message: `Started at the root, Claude Code loads this skill but not its agent, so it ${consequenceFor(alone)}.`,
        help: `Move ${shown(survey, agent)} to ${shown(survey, { path: place.agentsDir })}, where it is found from both.`,
      };
    }
  },
};

function serves({ plugin }: Agent, place: Place): boolean {
  return plugin?.name === place.plugin?.name;
}
