import { declaredName } from '../../../claude/routing.ts';
import { listed } from '../../../text/words.ts';
import { isDeclaredExternal } from '../../../workspace/workspace.ts';
import { pluginForkedTo } from '../support/example.ts';
import { consequenceFor } from '../support/exposure.ts';
import { pluginNamesakesOf, routingTo } from '../support/lookalikes.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const pluginAgentName: CheckRule = {
  id: 'plugin-agent-name',
  summary: "A plugin's agent is named without its prefix",
  details:
    'It must be `plugin:name`, or `plugin:folder:name` from a subfolder of `agents`. It is a warning if the guard restricts the skill anyway. `--fix` writes the full name.',
  severity: 'error',
  example: { files: pluginForkedTo('reader'), passing: pluginForkedTo('kit:reader') },
  *skill(declared, workspace) {
    const { skill, forks, agent, agentName: name } = declared;
    if (!forks || !name || agent?.plugin || isDeclaredExternal(workspace, skill, name)) return;
    const namesakes = pluginNamesakesOf(skill, name, workspace);
    const [first] = namesakes;
    if (!first) return;
    yield {
      ...at(declared, 'agent'),
      severity: declared.stored && !name.includes(':') ? 'warning' : 'error',
      message: `"${name}" does not reach the plugin's agent, so this skill ${name.includes(':') ? 'does not run' : consequenceFor(declared)}.`,
      help: `Write ${listed(
        namesakes.map((each) => `"${declaredName(each)}"`),
        'or',
      )}.`,
      fix: namesakes.length === 1 ? routingTo(skill, first) : undefined,
    };
  },
};
