import { declaredName } from '../../../claude/routing.ts';
import { listed } from '../../../text/words.ts';
import { isDeclaredExternal } from '../support/context.ts';
import { pluginForkedTo } from '../support/example.ts';
import { consequenceFor } from '../support/exposure.ts';
import { pluginNamesakesOf, routingTo } from '../support/lookalikes.ts';
import type { CheckRule } from '../support/rule.ts';
import { at } from '../support/sandbox.ts';

export const pluginAgentName: CheckRule = {
  id: 'plugin-agent-name',
  summary: "A plugin's agent is named without its prefix",
  details:
    'It must be `plugin:name`, or `plugin:folder:name` from a subfolder of `agents`. `--fix` writes the full name.',
  severity: 'error',
  example: { files: pluginForkedTo('reader') },
  *skill(sandbox, survey) {
    const { skill, forks, agent, agentName: name } = sandbox;
    if (!forks || !name || agent?.plugin || isDeclaredExternal(survey, skill, name)) return;
    const namesakes = pluginNamesakesOf(skill, name, survey);
    const [first] = namesakes;
    if (!first) return;
    yield {
      ...at(sandbox, 'agent'),
      message: `"${name}" does not reach the plugin's agent, so this skill ${name.includes(':') ? 'does not run' : consequenceFor(sandbox)}.`,
      help: `Write ${listed(
        namesakes.map((each) => `"${declaredName(each)}"`),
        'or',
      )}.`,
      fix: namesakes.length === 1 ? routingTo(skill, first) : undefined,
    };
  },
};
