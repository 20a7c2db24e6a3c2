import path from 'node:path';
import { formatPatch, OMIT_HEADERS, type StructuredPatch, structuredPatch } from 'diff';
import { groupBy } from '../base/collections.ts';
import { isGuardFile } from '../model/mechanisms/guard-files.ts';
import { isGuardCommand } from '../model/mechanisms/hooks.ts';
import type { Plan } from '../plan/plan.ts';
import { encode } from '../text/bytes.ts';
import { type Change, changeKind, spliceBetween, startOfNextLine } from '../text/edits.ts';
import { parseJson } from '../text/json.ts';
import { relativePath } from '../text/paths.ts';
import { PLAIN, printable, type Style } from './style.ts';

const CONTEXT_LINES = 3;

/** The plan as a patch that `git apply` takes in the plan's `cwd`. */
export function renderDiff(plan: Plan): string {
  return [...wholePatchOf(plan)].join('');
}

/** Git skips text between two files. It tells a person who reads the patch in a pager where to stop. */
const BEFORE_THE_GUARD =
  '#\n# You can stop reading here. The rest is the generated guard, which "git apply" needs.\n#\n';

export function* wholePatchOf({ changes, cwd }: Plan): Generator<string> {
  const ordered = inReadingOrder(changes);
  const firstOfGuard = ordered.find((change) => isGuardFile(change.path));
  for (const change of ordered) yield (change === firstOfGuard ? BEFORE_THE_GUARD : '') + patchOf(change, cwd);
}

/** Skills, agents, all else, and the guard's files last. A plan's own order is that of writing, with the guard first. */
export function inReadingOrder(changes: readonly Change[]): Change[] {
  const rankOf = (change: Change): number => {
    if (isGuardFile(change.path)) return 3;
    if (!/\.md(?:\.\w+)?$/i.test(change.path)) return 2;
    return Number(path.basename(path.dirname(change.path)) === 'agents');
  };
  const byRank = groupBy(changes, rankOf);
  return [0, 1, 2, 3].flatMap((rank) => byRank.get(rank) ?? []);
}

/** The headers are plain: from a subfolder, git skips a `diff --git` patch without a word. */
export function patchOf({ path, before, after }: Change, cwd: string): string {
  const name = relativePath(cwd, path);
  const from = before === undefined ? '/dev/null' : quoted(`a/${name}`);
  const to = after === undefined ? '/dev/null' : quoted(`b/${name}`);
  return `--- ${from}\n+++ ${to}\n${formatPatch(compare(before ?? '', after ?? ''), OMIT_HEADERS)}`;
}

/** Most edits are to the frontmatter of a long file, so the lines that are the same at the end are left out. */
function compare(before: string, after: string): StructuredPatch {
  const compareWithout = (tail: number): StructuredPatch =>
    structuredPatch('', '', before.slice(0, before.length - tail), after.slice(0, after.length - tail), '', '', {
      context: CONTEXT_LINES,
    });
  let { end } = spliceBetween(before, after);
  for (let line = 0; line <= CONTEXT_LINES; line++) end = startOfNextLine(before, end);
  const patch = compareWithout(before.length - end);
  // Among repeated lines a change can slide to the cut, and git takes a hunk with too little context for the file's end.
  const hasContext = patch.hunks
    .at(-1)
    ?.lines.slice(-CONTEXT_LINES)
    .every((line) => line.startsWith(' '));
  return hasContext || end === before.length ? patch : compareWithout(0);
}

/** The library would escape every letter beyond ASCII, and lose the bytes of a name that is not UTF-8. */
function quoted(name: string): string {
  if (!/["\\\p{Cc}\p{Cs}]/u.test(name)) return name.includes(' ') ? `${name}\t` : name;
  const octal = (character: string): string =>
    [...encode(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `"${name.replace(/["\\\p{Cc}\p{Cs}]/gu, octal)}"`;
}

/** A file of the guard is one line, which begins like a damaged hunk: git must not apply the rest without it. */
export function foldedPatchOf(change: Change, cwd: string): string {
  return isGuardFile(change.path) ? `@@ -/+ @@ ${oneLineOf(change, cwd, PLAIN)}` : patchOf(change, cwd);
}

function oneLineOf(change: Change, cwd: string, { bold, dim }: Style): string {
  const verb = { create: 'added', modify: 'upgraded', delete: 'removed' }[changeKind(change)];
  return `${bold(printable(relativePath(cwd, change.path)))} ${dim(`(generated, ${verb})`)}\n`;
}

/** The patch for a person: in colour, harmless to the terminal, and without the guard's long source. */
export function displayOf(change: Change, cwd: string, style: Style): string {
  if (isGuardFile(change.path)) return oneLineOf(change, cwd, style);
  const [from = '', to = '', ...lines] = patchOf(change, cwd).slice(0, -1).split('\n');
  const head = [from, to].map((line) => style.bold(printable(line.trimEnd())));
  const colours: Record<string, (text: string) => string> = { '+': style.green, '-': style.red, '@': style.cyan };
  const body = lines.map((line) =>
    (colours[line.charAt(0)] ?? String)(printable(withHooksFolded(line.replace(/\r$/, '')))),
  );
  return `${[...head, ...body].join('\n')}\n`;
}

const QUOTED_COMMAND = /(?<=command"?: ?)(?:"(?:\\.|[^"\\])*"|'[^']*')/g;

/** A command that runs the guard takes a thousand characters. Only one that is exactly as we write it is left out. */
function withHooksFolded(line: string): string {
  return line.replace(QUOTED_COMMAND, (quoted) => {
    const command = quoted.startsWith('"') ? parseJson(quoted).value : quoted.slice(1, -1);
    return isGuardCommand(String(command)) ? "(the guard's command, left out here)" : quoted;
  });
}

/** How many lines the changes add and remove. */
export function diffStat(changes: readonly Change[]): { added: number; removed: number } {
  const lines = changes.flatMap(({ before = '', after = '' }) =>
    compare(before, after).hunks.flatMap((hunk) => hunk.lines),
  );
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count('+'), removed: count('-') };
}
