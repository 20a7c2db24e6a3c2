import { diffArrays } from 'diff';
import type { Plan } from '../plan/plan.ts';
import { encode } from '../text/bytes.ts';
import type { Change } from '../text/change.ts';
import { lineAt, startOfLine, startOfNextLine } from '../text/lines.ts';
import { relativePath } from '../text/paths.ts';
import { spliceBetween } from '../text/splice.ts';

const CONTEXT_LINES = 3;
const MAX_EDIT_LENGTH = 2000;

/** The plan as a patch that `git apply` takes in the plan's `cwd`. */
export function renderDiff(plan: Plan): string {
  return plan.changes.map((change) => patchOf(change, plan.cwd)).join('');
}

/** The headers are plain: from a subfolder, git skips a `diff --git` patch without a word. */
export function patchOf({ path, before, after }: Change, cwd: string): string {
  const name = relativePath(cwd, path);
  const from = before === undefined ? '/dev/null' : quoted(`a/${name}`);
  const to = after === undefined ? '/dev/null' : quoted(`b/${name}`);
  return `--- ${from}\n+++ ${to}\n${hunksOf(before ?? '', disposableCopy(after ?? ''))}`;
}

/** An edited text shares its body with the original until it is read, and from then on holds a copy for good. */
function disposableCopy(text: string): string {
  return `${text}\n`.slice(0, -1);
}

function quoted(name: string): string {
  if (!/["\\\p{Cc}\p{Cs}]/u.test(name)) return name.includes(' ') ? `${name}\t` : name;
  const octal = (character: string): string =>
    [...encode(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `"${name.replace(/["\\\p{Cc}\p{Cs}]/gu, octal)}"`;
}

interface Row {
  sign: ' ' | '-' | '+';
  line: string;
}

/** Only the lines around the change are compared: the rest of a skill is its untouched body. */
function hunksOf(before: string, after: string): string {
  if (before === '' || after === '') return hunkOf(rowsOf(linesOf(before), linesOf(after)), 1, 1);
  const { start, end, text } = spliceBetween(before, after);
  let [from, to] = [startOfLine(before, start), startOfNextLine(before, end)];
  for (let step = 0; step < CONTEXT_LINES; step++)
    [from, to] = [startOfLine(before, from - 1), startOfNextLine(before, to)];
  const rows = rowsOf(
    linesOf(before.slice(from, to)),
    linesOf(before.slice(from, start) + text + before.slice(end, to)),
  );
  const isChanged = (row: Row): boolean => row.sign !== ' ';
  const isShown = rows.map(
    (row, index) =>
      isChanged(row) || rows.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1).some(isChanged),
  );

  let patch = '';
  let oldLine = lineAt(before, from);
  let newLine = oldLine;
  for (let index = 0; index < rows.length; ) {
    const next = isShown.indexOf(!isShown[index], index);
    const run = rows.slice(index, next === -1 ? undefined : next);
    if (isShown[index]) patch += hunkOf(run, oldLine, newLine);
    oldLine += countWithout('+', run);
    newLine += countWithout('-', run);
    index += run.length;
  }
  return patch;
}

function hunkOf(rows: Row[], oldLine: number, newLine: number): string {
  const head = `@@ -${range(oldLine, countWithout('+', rows))} +${range(newLine, countWithout('-', rows))} @@\n`;
  return head + rows.map(formatRow).join('');
}

function countWithout(sign: Row['sign'], rows: Row[]): number {
  return rows.filter((row) => row.sign !== sign).length;
}

function rowsOf(before: string[], after: string[]): Row[] {
  const rows = (sign: Row['sign'], lines: string[]): Row[] => lines.map((line) => ({ sign, line }));
  const parts =
    before.length > 0 && after.length > 0 ? diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH }) : undefined;
  if (!parts) return [...rows('-', before), ...rows('+', after)];
  return parts.flatMap(({ added, removed, value }) => rows(added ? '+' : removed ? '-' : ' ', value));
}

function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function range(line: number, count: number): string {
  return `${count === 0 ? line - 1 : line},${count}`;
}

function formatRow({ sign, line }: Row): string {
  return line.endsWith('\n') ? sign + line : `${sign}${line}\n\\ No newline at end of file\n`;
}
