import { denyListKey } from '../../../claude/keys.ts';
import { SINCE } from '../../../claude/versions.ts';
import { forked, pluginForkedTo } from '../support/example.ts';
import { isDenyListed } from '../support/exposure.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const needsVersion: CheckRule = {
  id: 'needs-version',
  summary: 'The sandbox needs a later Claude Code than 2.1.0',
  details: `A plugin's skills fork from ${SINCE.pluginFork}, and \`disallowed-tools\` binds from ${SINCE.disallowedTools}. The guard restricts a skill that is not forked from ${SINCE.guard}.`,
  severity: 'info',
  example: { files: pluginForkedTo('kit:reader'), passing: forked(['tools: Read']) },
  *skill(declared) {
    const { skill, tools, denied } = declared;
    const needs = (feature: string, version: string, before = 'it runs with every tool') => ({
      message: `${feature} Claude Code ${version} or later. Before that ${before}.`,
      help: 'Tell its users which version they need.',
    });
    if (declared.stored) {
      const before = `it does not start, and before ${SINCE.pluginFork} it runs with every tool`;
      yield { ...at(declared, 'allowed-tools'), ...needs('The guard restricts this skill in', SINCE.guard, before) };
    }
    if (tools && skill.place.plugin)
      yield { ...at(declared, 'context'), ...needs("A plugin's skill forks in", SINCE.pluginFork) };
    if (!tools && denied.length > 0 && isDenyListed(declared)) {
      yield {
        ...at(declared, denyListKey(skill)),
        ...needs('Only a deny list restricts this skill, in', SINCE.disallowedTools),
      };
    }
  },
};
