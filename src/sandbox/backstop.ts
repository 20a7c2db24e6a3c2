import { fieldOf, type MarkdownFile, meantValue } from '../claude/header.ts';
import { listEntries } from '../claude/permissions.ts';
import { ACTING_TOOLS, ALL_MCP_TOOLS, isMcpTool } from '../claude/tools.ts';

const ORDER = [...ACTING_TOOLS, ALL_MCP_TOOLS];
/** Nobody lists this many of the acting tools in this order by hand. */
const SHORTEST_RUN = 5;

/** The tools that act and are not among `granted`. Denied, they stay off even when the agent is lost. */
export function backstopFor(granted: readonly string[]): string[] {
  return ORDER.filter((tool) => (tool === ALL_MCP_TOOLS ? !granted.some(isMcpTool) : !granted.includes(tool)));
}

/** Claude Code takes both spellings on a skill. */
export function denyListKey(skill: MarkdownFile): string {
  return !fieldOf(skill, 'disallowed-tools') && fieldOf(skill, 'disallowedTools')
    ? 'disallowedTools'
    : 'disallowed-tools';
}

/** Tells the author's own denials from a backstop, which carries no mark but its shape. */
export function readDenyList(skill: MarkdownFile): { own: string[]; backstop: string[] } {
  const entries = listEntries(meantValue(skill, denyListKey(skill)));
  const ranks = entries.map((entry) => ORDER.indexOf(entry));
  let longest = { start: 0, length: 0 };
  let start = 0;
  ranks.forEach((rank, index) => {
    if (rank === -1) start = index + 1;
    else if (rank <= (ranks[index - 1] ?? -1)) start = index;
    if (index + 1 - start > longest.length) longest = { start, length: index + 1 - start };
  });
  const backstop = longest.length < SHORTEST_RUN ? [] : entries.splice(longest.start, longest.length);
  return { own: entries, backstop };
}
