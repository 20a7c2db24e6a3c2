import path from 'node:path';
import { GUARD_FILES } from '../enforcement/guard/script-files.ts';
import { type Change, changeKind } from '../text/change.ts';
import { relativePath } from '../text/paths.ts';
import { patchOf } from './diff.ts';
import { printable, type Style } from './style.ts';

/** The patch for a person: in colour, harmless to the terminal, and without the guard's long source. */
export function displayOf(change: Change, cwd: string, style: Style): string {
  if (isGuardFile(change)) {
    const verb = { create: 'added', modify: 'upgraded', delete: 'removed' }[changeKind(change)];
    return `${style.bold(printable(relativePath(cwd, change.path)))} ${style.dim(`(generated, ${verb}; a pipe shows it)`)}\n`;
  }
  const [from = '', to = '', ...lines] = patchOf(change, cwd).slice(0, -1).split('\n');
  const head = [from, to].map((line) => style.bold(printable(line.trimEnd())));
  const colours: Record<string, (text: string) => string> = { '+': style.green, '-': style.red, '@': style.cyan };
  const body = lines.map((line) => (colours[line.charAt(0)] ?? String)(printable(line.replace(/\r$/, ''))));
  return `${[...head, ...body].join('\n')}\n`;
}

export function isGuardFile(change: Change): boolean {
  return GUARD_FILES.some((file) => path.basename(file) === path.basename(change.path));
}

/** How many lines the changes add and remove. */
export function diffStat(changes: readonly Change[]): { added: number; removed: number } {
  const lines = changes.flatMap((change) => patchOf(change, '').split('\n').slice(2));
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { added: count('+'), removed: count('-') };
}
