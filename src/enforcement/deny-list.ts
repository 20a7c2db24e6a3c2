import { declaredValue, type MarkdownFile } from '../claude/frontmatter.ts';
import { removeField, setList } from '../claude/frontmatter-edits.ts';
import { denyListKey, valuesFor } from '../claude/keys.ts';
import { listEntries, whollyDenied } from '../claude/permissions.ts';
import { ACTING_TOOLS, ALL_MCP_TOOLS, acts, coversTool, isMcpTool } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import type { Splice } from '../text/splice.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

const ORDER = [...ACTING_TOOLS, ALL_MCP_TOOLS];
/** Few skills list these and few authors deny them by hand, so nearly all of them together mark a deny list as ours. */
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

/** The tools that a skill's `disallowed-tools` takes away whole. */
export interface DenyListBinding {
  denied: string[];
}

/** Calls to the tools that the skill names are refused: in a fork while it runs, and otherwise for the rest of the turn. */
export const denyList = { detect, plan, probes } satisfies Mechanism<DenyListBinding>;

function detect(skill: Skill, _workspace: Workspace, reader: Reader): DenyListBinding | undefined {
  const denied = reader === 'oldest' ? [] : whollyDenied(valuesFor(reader, skill, 'skill')?.[denyListKey(skill)]);
  return denied.length > 0 ? { denied } : undefined;
}

/** The edits after which our part of the deny list is `tools`. The author's own entries stay. */
function plan(skill: Skill, tools: readonly string[]): Splice[] {
  const { own, ours } = readDenyList(skill);
  const wanted = tools.filter((tool) => !own.includes(tool));
  if (wanted.join() === ours.join()) return [];
  const entries = [...own, ...wanted];
  return entries.length > 0 ? setList(skill, denyListKey(skill), entries) : removeField(skill, denyListKey(skill));
}

/** Denied tools stay on offer, so only calls can prove the denial. */
function probes({ unlisted, offered, denied }: ProbeInput): ProbeRequest[] {
  const isDenied = (tool: string): boolean => denied.some((entry) => coversTool(entry, tool));
  const tools = unlisted.filter((tool) => offered.includes(tool) && acts(tool) && isDenied(tool));
  return tools.slice(0, 2).map((tool) => ({ tool, purpose: 'unlisted' }));
}

/** The tools that act and are not among `granted`. Denied, they stay off even when the agent is lost. */
export function denyListFor(granted: readonly string[]): string[] {
  return ORDER.filter((tool) => (tool === ALL_MCP_TOOLS ? !granted.some(isMcpTool) : !granted.includes(tool)));
}

/** Tells the author's own denials from ours, which carry no mark but their shape. */
export function readDenyList(skill: MarkdownFile): { own: string[]; ours: string[] } {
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
  return isOurs ? { own: entries.toSpliced(longest.start, longest.length), ours: run } : { own: entries, ours: [] };
}
