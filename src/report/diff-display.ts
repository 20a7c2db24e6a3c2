import { GUARD_FILES } from '../enforcement/guard/script-files.ts';
import type { Change } from '../text/change.ts';
import { relativePath } from '../text/paths.ts';
import { patchOf } from './diff.ts';
import { printable, type Style } from './style.ts';

/** The patch for a person: in colour, harmless to the terminal, and without the guard's long source. */
export function displayOf(change: Change, cwd: string, style: Style): string {
  const [from = '', to = '', ...lines] = patchOf(change, cwd).slice(0, -1).split('\n');
  const head = [from, to].map((line) => style.bold(printable(line.trimEnd())));
  const isGuard = GUARD_FILES.some((file) => relativePath(cwd, change.path).endsWith(file));
  const colours: Record<string, (text: string) => string> = { '+': style.green, '-': style.red, '@': style.cyan };
  const body = isGuard
    ? [style.dim(`(the guard script, ${lines.length} lines; pipe this command's output to read it)`)]
    : lines.map((line) => (colours[line.charAt(0)] ?? String)(printable(line.replace(/\r$/, ''))));
  return `${[...head, ...body].join('\n')}\n`;
}
