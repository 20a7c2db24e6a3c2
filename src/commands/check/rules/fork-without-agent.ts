import { BUILT_IN_AGENTS } from '../../../claude/agents.ts';
import { forked, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, leaksOf, verdictOnList } from '../support/exposure.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const forkWithoutAgent: CheckRule = {
  id: 'fork-without-agent',
  summary: 'A fork with no agent, or a built-in one, is no sandbox',
  details: `Even \`Explore\` has Bash. With \`allowed-tools\` the severity is that of
[allowed-tools-unenforced](#allowed-tools-unenforced). Without it no restriction is claimed, and this is advice.`,
  severity: 'error',
  example: {
    files: { [SKILL]: skillWith('allowed-tools: Read, Grep', 'context: fork', 'agent: Explore') },
    passing: forked(['tools: Read, Grep'], ['allowed-tools: Read, Grep']),
  },
  *skill(declared) {
    const { forks, agent, agentName, list, values, allowsAll, isMigrated } = declared;
    if (!forks || agent || allowsAll || (agentName && !BUILT_IN_AGENTS.includes(agentName))) return;
    if (leaksOf(declared).length === 0 && !isMigrated) return;
    const place = at(declared, 'agent' in values ? 'agent' : 'context');
    const message = agentName
      ? `The built-in agent "${agentName}" is no sandbox, so this skill ${consequenceFor(declared).replace('every tool', 'all its tools')}.`
      : `The fork names no agent, so this skill ${consequenceFor(declared)}.`;
    const help = 'To confine it, name an agent that has "tools", or run "skill-migrate sandbox".';
    const isNameLeftOut = 'agent' in values && !agentName;
    if (list) yield { ...place, message, ...verdictOnList(declared) };
    else yield { ...place, message, help, severity: isNameLeftOut ? 'error' : 'info' };
  },
};
