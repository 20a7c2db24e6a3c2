import { declaredFlag } from '../../../claude/frontmatter.ts';
import { denyListKey } from '../../../claude/keys.ts';
import { startsAgents } from '../../../model/access.ts';
import { gapsOfKind } from '../../../model/analyse.ts';
import { describeGap, lineOfGap } from '../../../model/gaps.ts';
import { describeReplacedList } from '../../../model/list-faults.ts';
import { denyListFor } from '../../../model/mechanisms/deny-list.ts';
import { toolsBeyond } from '../../../policy/tools.ts';
import { SINCE } from '../../../policy/versions.ts';
import { count } from '../../../text/words.ts';
import { exposureOf } from './exposure.ts';
import { type CheckRule, type Problem, rule } from './rule.ts';

/** What is worth knowing about a sandbox that holds. */
export const ADVICE_RULES: CheckRule[] = [
  rule('missing-backstop', 'info', 'Nothing restricts the skill if its agent is lost', {
    *skill({ declared: { tools, denied, allowsAll, stored } }) {
      if (!tools || stored || allowsAll || startsAgents(tools)) return;
      const undenied = toolsBeyond(denied, denyListFor(tools));
      const message = 'If this agent is ever lost or misspelt, the skill gets the tools that it does not deny.';
      if (undenied.length > 0)
        yield { key: 'agent', message, help: `Add to "disallowed-tools": ${undenied.join(', ')}` };
    },
  }),
  rule('background-fork', 'info', 'The fork runs in the background', {
    *skill({ declared: { skill, tools } }) {
      if (!tools || declaredFlag(skill, 'background') !== undefined) return;
      const message = 'At a terminal this fork runs in the background, with fewer tools and out of reach of /rewind.';
      yield { key: 'context', message, help: 'Add "background: false", or "background: true" if that is meant.' };
    },
  }),
  rule('needs-version', 'info', 'The sandbox needs a later Claude Code than 2.1.0', {
    *skill({ declared }) {
      const { skill, tools, denied, stored } = declared;
      const refusal = `it does not start, and before ${SINCE.pluginFork} it runs with every tool`;
      if (stored && stored.policy?.outside !== 'log')
        yield needsVersion('allowed-tools', 'The guard restricts this skill in', SINCE.guard, refusal);
      if (tools && skill.place.plugin) yield needsVersion('context', "A plugin's skill forks in", SINCE.pluginFork);
      if (!tools && denied.length > 0 && exposureOf(declared).isDenyListed)
        yield needsVersion(denyListKey(skill), 'Only a deny list restricts this skill, in', SINCE.disallowedTools);
    },
  }),
  rule('runs-outside-sandbox', 'info', 'Commands that no sandbox restricts', {
    *skill({ declared: { skill, tools, denied, stored }, gaps }) {
      for (const gap of gaps) {
        if (gap.kind === 'inline-command' && (tools || stored)) {
          const message = `Claude Code runs ${count(gap.commands.length, '"!" command')} before the skill starts, outside its sandbox.`;
          yield { line: lineOfGap(gap, skill), message, help: 'Review that as you would a script.' };
        } else if (gap.kind === 'calls-skills' && tools && !tools.includes('Bash') && !denied.includes('Bash')) {
          const message = 'The fork can call other skills, whose "!" commands run outside its sandbox.';
          yield { key: 'agent', message, help: 'Add Bash to "disallowed-tools".' };
        } else if (gap.kind === 'scope-runs-anything') {
          const help = gap.isByWriting
            ? 'Trust it as you would bare Bash, or scope what it writes.'
            : 'Name the script or the subcommand in the scope.';
          yield { key: 'allowed-tools', message: describeGap(gap, skill), help };
        }
      }
    },
  }),
  rule('skill-preloaded', 'info', "An agent's `skills` loads a skill without its restriction", {
    *skill(analysis) {
      for (const file of gapsOfKind(analysis, 'preloaded').flatMap(({ agents }) => agents)) {
        const message = `This agent follows /${analysis.declared.skill.id} with its own tools, and not with those of the skill.`;
        yield { file, key: 'skills', message, help: 'Narrow this agent\'s "tools" if that matters.' };
      }
    },
  }),
  rule('list-replaced', 'info', "The config's `tools` differs from `allowed-tools`", {
    *skill({ declared }) {
      const message = describeReplacedList(declared);
      const help = 'To change what the skill may use, edit that entry, or delete it so that this list counts.';
      if (message) yield { key: 'allowed-tools', message, help };
    },
  }),
  rule('skipped', 'info', 'The config skips the skill', {
    *skill({ declared }) {
      const message = 'The config skips this skill, so it is not checked, and nothing may restrict it.';
      if (declared.choice.skip) yield { line: 1, message, help: 'Remove "skip" to have it checked.' };
    },
  }),
];

function needsVersion(key: string, feature: string, version: string, before = 'it runs with every tool'): Problem {
  const message = `${feature} Claude Code ${version} or later. Before that ${before}.`;
  return { key, message, help: 'Tell its users which version they need.' };
}
