// The deny list: calls to the tools that a skill names are refused, in a fork while it runs, and else for the rest of the turn.
import { cachedByText } from '../../base/collections.ts';
import { declaredValue, frontmatterPartOf, type MarkdownFile } from '../../claude/frontmatter.ts';
import { addField, noteOriginal, originalOf, removeField, setList, sourceOf } from '../../claude/frontmatter-edits.ts';
import { denyListKey, valuesFor } from '../../claude/keys.ts';
import type { Skill } from '../../claude/types.ts';
import { listEntries, whollyDenied } from '../../policy/rules.ts';
import { ACTING_TOOLS, ALL_MCP_TOOLS, isMcpTool, MINOR_TOOLS, withPowerShell } from '../../policy/tools.ts';
import type { Reader } from '../../policy/versions.ts';
import { type Splice, startOfNextLine } from '../../text/edits.ts';

/** The tools that a skill's `disallowed-tools` takes away whole. */
export interface DenyListBinding {
  denied: string[];
}

const deniedByText = cachedByText(whollyDenied);

/** The tools that a value of `disallowed-tools` takes away whole. Those that we write are long, and mostly alike. */
export function deniedBy(list: unknown): string[] {
  return typeof list === 'string' ? deniedByText(list) : whollyDenied(list);
}

export function denyListOf(skill: Skill, reader: Reader): DenyListBinding | undefined {
  const denied = reader === 'oldest' ? [] : deniedBy(valuesFor(reader, skill, 'skill')?.[denyListKey(skill)]);
  return denied.length > 0 ? { denied } : undefined;
}

/** The edits after which our part of the deny list is `tools`. The author's own entries stay. */
export function setDenyList(skill: Skill, tools: readonly string[], { own, ours }: Denials): Splice[] {
  const wanted = tools.filter((tool) => !own.includes(tool));
  const mark = setMark(skill, wanted);
  if (wanted.join() === ours.join()) return mark;
  const [key, entries] = [denyListKey(skill), [...own, ...wanted]];
  const edits = entries.length > 0 ? setList(skill, key, entries) : removeField(skill, key);
  const original = wanted.length === 0 && originalOf(skill, key);
  if (original)
    return [
      ...(listEntries(original.value).join() === own.join() ? original.restore : edits),
      original.forget,
      ...mark,
    ];
  // Entries that only continue the author's list can be taken off again. Any other edit loses how it was written.
  const isContinued = own.length > 0 && edits.every(({ start, end }) => start === end);
  return [...edits, ...mark, ...(ours.length > 0 || isContinued ? [] : noteOriginal(skill, key, sourceOf(skill, key)))];
}

/** All that a deny list of this format may name. Another tool takes another format, or an author's entry would pass for ours. */
const DENIABLE = [...ACTING_TOOLS, ALL_MCP_TOOLS];
const FORMAT = 1;
const MARK = /^[ \t]*# skill-migrate added the tools that act\b(.*)\(format (\d+)\)/m;

/** What release 0.1.0 could deny, in its order. It left no mark. */
const UNMARKED = DENIABLE.filter((tool) => !MINOR_TOOLS.includes(tool));
/** Few authors deny these by hand. */
const SIGNATURE_TOOL = /^(?:Artifact|CronCreate|EnterWorktree|Monitor|PowerShell|RemoteTrigger|SendMessage|Workflow)$/;
const FEWEST_SIGNATURE_TOOLS = 5;

/** Who wrote which entries of a skill's deny list. */
export interface Denials {
  own: string[];
  ours: string[];
  /** Those of `own` that have the shape of ours, with nothing to prove it. */
  lookalike: string[];
}

/** What a skill with these tools is denied. */
export function denyListFor(granted: readonly string[]): string[] {
  return lacking(withPowerShell(granted), DENIABLE);
}

function lacking(granted: readonly string[], deniable: readonly string[]): string[] {
  return deniable.filter((tool) => (tool === ALL_MCP_TOOLS ? !granted.some(isMcpTool) : !granted.includes(tool)));
}

/**
 * An entry is ours if the mark covers it. With no mark, a run of entries is ours only if it is exactly what a release
 * would have written for the skill, given one of the lists of tools that it is known to have had.
 */
export function readDenyList(skill: MarkdownFile, knownLists: () => string[][]): Denials {
  const entries = listEntries(declaredValue(skill, denyListKey(skill)));
  const mark = findMark(skill);
  if (mark) {
    const exceptions = mark[1]?.split(/\W+/) ?? [];
    const isOurs = (entry: string): boolean =>
      Number(mark[2]) === FORMAT && DENIABLE.includes(entry) && !exceptions.includes(nameInMark(entry));
    return { own: entries.filter((entry) => !isOurs(entry)), ours: entries.filter(isOurs), lookalike: [] };
  }
  const { start, run } = longestRun(entries);
  if (run.filter((tool) => SIGNATURE_TOOL.test(tool)).length < FEWEST_SIGNATURE_TOOLS) {
    return { own: entries, ours: [], lookalike: [] };
  }
  const own = entries.toSpliced(start, run.length);
  // Up to 0.2.0, Bash did not spare PowerShell.
  const written = knownLists().flatMap((tools) => [
    lacking(tools, UNMARKED),
    lacking(tools, DENIABLE),
    denyListFor(tools),
  ]);
  const isExact = written.some((list) => list.filter((tool) => !own.includes(tool)).join() === run.join());
  return isExact ? { own, ours: run, lookalike: [] } : { own: entries, ours: [], lookalike: run };
}

/** The comment that claims `ours`. It names what is left out, which is the shorter list. */
export function markFor(ours: readonly string[]): string {
  const others = DENIABLE.filter((tool) => !ours.includes(tool)).map(nameInMark);
  const exceptions = others.length > 0 ? `, except ${others.join(', ')}` : '';
  return `# skill-migrate added the tools that act to the deny list${exceptions} (format ${FORMAT})`;
}

function setMark(skill: MarkdownFile, ours: readonly string[]): Splice[] {
  const [mark, wanted] = [findMark(skill), markFor(ours)];
  if (!mark) return ours.length > 0 ? [addField(skill, wanted)] : [];
  if (Number(mark[2]) !== FORMAT) return [];
  const [line] = mark;
  if (ours.length === 0) return [{ start: mark.index, end: startOfNextLine(skill.text, mark.index), text: '' }];
  const start = mark.index + line.indexOf('#');
  return line.endsWith(wanted) ? [] : [{ start, end: mark.index + line.length, text: wanted }];
}

function findMark(skill: MarkdownFile): RegExpExecArray | null {
  return MARK.exec(frontmatterPartOf(skill));
}

/** A formatter may take a `*` in a comment for emphasis. */
function nameInMark(tool: string): string {
  return tool === ALL_MCP_TOOLS ? 'MCP' : tool;
}

/** The longest stretch of entries that are deniable and in our order. */
function longestRun(entries: readonly string[]): { start: number; run: string[] } {
  const ranks = entries.map((entry) => DENIABLE.indexOf(entry));
  let longest = { start: 0, length: 0 };
  let start = 0;
  ranks.forEach((rank, index) => {
    if (rank === -1) start = index + 1;
    else if (rank <= (ranks[index - 1] ?? -1)) start = index;
    if (index + 1 - start > longest.length) longest = { start, length: index + 1 - start };
  });
  return { start: longest.start, run: entries.slice(longest.start, longest.start + longest.length) };
}
