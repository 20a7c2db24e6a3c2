import { formatPatch, OMIT_HEADERS, structuredPatch } from 'diff';
import type { Plan } from '../plan/plan.ts';
import { encode } from '../text/bytes.ts';
import type { Change } from '../text/change.ts';
import { relativePath } from '../text/paths.ts';

/** The plan as a patch that `git apply` takes in the plan's `cwd`. */
export function renderDiff(plan: Plan): string {
  return plan.changes.map((change) => patchOf(change, plan.cwd)).join('');
}

/** The headers are plain: from a subfolder, git skips a `diff --git` patch without a word. */
export function patchOf({ path, before, after }: Change, cwd: string): string {
  const name = relativePath(cwd, path);
  const from = before === undefined ? '/dev/null' : quoted(`a/${name}`);
  const to = after === undefined ? '/dev/null' : quoted(`b/${name}`);
  const patch = structuredPatch(from, to, before ?? '', after ?? '', undefined, undefined, { context: 3 });
  return `--- ${from}\n+++ ${to}\n${formatPatch(patch, OMIT_HEADERS)}`;
}

/** The library would escape every letter beyond ASCII, and lose the bytes of a name that is not UTF-8. */
function quoted(name: string): string {
  if (!/["\\\p{Cc}\p{Cs}]/u.test(name)) return name.includes(' ') ? `${name}\t` : name;
  const octal = (character: string): string =>
    [...encode(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  return `"${name.replace(/["\\\p{Cc}\p{Cs}]/gu, octal)}"`;
}
