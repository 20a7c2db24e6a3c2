import { declaredValue, fieldOf, type MarkdownFile } from '../../claude/frontmatter.ts';
import { listEntries } from '../../claude/permissions.ts';
import { ACTING_TOOLS, ALL_MCP_TOOLS, isMcpTool } from '../../claude/tools.ts';

const ORDER = [...ACTING_TOOLS, ALL_MCP_TOOLS];
/** Few skills list these and few authors deny them by hand, so nearly all of them together mark a backstop. */
const SIGNATURE_TOOLS = [
  'Artifact',
  'CronCreate',
  'EnterWorktree',
  'Monitor',
  'PowerShell',
  'RemoteTrigger',
  'SendMessage',
  'Workflow',
];
const FEWEST_SIGNATURE_TOOLS = 5;

/** The tools that act and are not among `granted`. Denied, they stay off even when the agent is lost. */
export function denyListFor(granted: readonly string[]): string[] {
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
  const entries = listEntries(declaredValue(skill, denyListKey(skill)));
  const ranks = entries.map((entry) => ORDER.indexOf(entry));
  let longest = { start: 0, length: 0 };
  let start = 0;
  ranks.forEach((rank, index) => {
    if (rank === -1) start = index + 1;
    else if (rank <= (ranks[index - 1] ?? -1)) start = index;
    if (index + 1 - start > longest.length) longest = { start, length: index + 1 - start };
  });
  const run = entries.slice(longest.start, longest.start + longest.length);
  const isOurs = run.filter((tool) => SIGNATURE_TOOLS.includes(tool)).length >= FEWEST_SIGNATURE_TOOLS;
  return isOurs
    ? { own: entries.toSpliced(longest.start, longest.length), backstop: run }
    : { own: entries, backstop: [] };
}
