import { type Rule, toolsOf } from '../../claude/permissions.ts';
import { MAIN_CONVERSATION_TOOLS } from '../../claude/tools.ts';
import type { GrantableNeed } from './types.ts';
import { hasBare, hasStandIn, unmetUnder } from './unmet.ts';

/** As `unmetUnder`, for a fork, which also lacks the unlisted tools that the guard would pass. */
export function unmetInFork(rules: readonly Rule[], need: GrantableNeed): GrantableNeed | undefined {
  const unmet = unmetUnder(rules, need);
  if (unmet) return unmet;
  const tools = toolsOf(rules);
  const has = (...any: string[]): boolean => any.some((tool) => tools.includes(tool));
  if (has(need.tool) || hasStandIn(rules, need) || MAIN_CONVERSATION_TOOLS.includes(need.tool)) return undefined;

  const doubtful = { ...need, certain: false };
  switch (need.tool) {
    case 'Read':
      // Under a scoped Bash the fork is given Read for its own files.
      if (has('Bash') && need.kind === 'file') return hasBare(rules, 'Bash') ? doubtful : undefined;
      return hasBare(rules, 'Bash') ? undefined : has('Bash') ? doubtful : need;
    case 'Grep':
    case 'Glob':
      return has('Bash', 'Grep', 'Glob') ? undefined : need;
    case 'Bash':
      // The guard passes `ls`, `cat` and `grep`, and the tools for reading can stand in for those.
      return has('PowerShell') ? undefined : { ...need, certain: need.certain && need.rules.some(isForGit) };
    default:
      return /^(?:Todo|Task|LSP)/.test(need.tool) ? doubtful : undefined;
  }
}

function isForGit(rule: string): boolean {
  return rule.startsWith('Bash(git');
}
