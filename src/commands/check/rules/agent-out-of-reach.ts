import path from 'node:path';
import { reservedForPlugins } from '../../../claude/settings.ts';
import type { Agent, Place } from '../../../claude/types.ts';
import { isDeclaredExternal } from '../../../workspace/workspace.ts';
import { agentWith, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, leaksOf } from '../support/exposure.ts';
import { at, type CheckRule, shown } from '../support/rule.ts';

export const agentOutOfReach: CheckRule = {
  id: 'agent-out-of-reach',
  summary: 'The agent is found only in some set-ups',
  details: `A warning for an agent that only your own home holds, or that lies in a nested \`.claude\` folder. An error for
a skill that loads both as a project skill and from a plugin, as no one name reaches its agent both ways, unless the
config sets \`loads-as\` or a deny list restricts it. A skill that names another plugin's agent is a warning, and an
error if that agent was generated, as the skill has then been moved without it. So is an agent that managed settings
keep from loading.`,
  severity: 'error',
  example: {
    files: {
      [`app/${SKILL}`]: skillWith('context: fork', 'agent: reader'),
      'app/.claude/agents/reader.md': agentWith('tools: Read'),
    },
    passing: {
      [`app/${SKILL}`]: skillWith('context: fork', 'agent: reader'),
      '.claude/agents/reader.md': agentWith('tools: Read'),
    },
  },
  gaps: {
    *'agent-in-other-plugin'({ name, agent }, { declared, fork }) {
      const consequence = consequenceFor({ ...declared, agent: undefined });
      yield {
        ...at(declared, 'agent'),
        severity: fork ? 'warning' : 'error',
        message: `Without the plugin ${agent.plugin?.name}, there is no "${name}", so this skill does not run, or ${consequence}.`,
        help: fork
          ? 'Copy the agent into this plugin, or list it under "external-agents" in the config.'
          : 'Run "skill-migrate", which moves the agent to this plugin.',
      };
    },
  },
  *skill(declared, workspace) {
    const { skill, agent, agentName = '', forks, isMigrated } = declared;
    if (!forks || !agent || isDeclaredExternal(workspace, skill, agentName)) return;
    const { place, otherPlaces } = skill;
    const alone = { ...declared, agent: undefined };
    const here = { ...at(declared, 'agent'), severity: 'warning' } as const;
    const without = otherPlaces.length > 0 && [place, ...otherPlaces].find((each) => !serves(agent, each));
    const policy = !agent.plugin && reservedForPlugins(place.settings, 'agents');

    if (policy) {
      yield {
        ...at(declared, 'agent'),
        message: `"${policy.key}" in ${policy.file.path} lets only plugins have agents, so this skill ${consequenceFor(alone)}.`,
        help: 'Move the skill and its agent into a plugin, or ask your administrator.',
      };
    } else if (without) {
      yield {
        ...here,
        severity: declared.choice.loadsAs || isMigrated || leaksOf(alone).length === 0 ? 'warning' : 'error',
        message: `Loaded as a ${without.kind} skill, it does not find "${agentName}" and ${consequenceFor(alone)}.`,
        help: 'Load it in one way only, or give it a deny list and set "loads-as" in the config.',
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
        help: `Move ${shown(workspace, agent)} to ${shown(workspace, { path: place.agentsDir })}, where it is found from both.`,
      };
    }
  },
};

function serves({ plugin }: Agent, place: Place): boolean {
  return plugin?.name === place.plugin?.name;
}
