import path from 'node:path';
import type { Finding } from '../plan/plan.ts';
import { relativePath } from '../text/paths.ts';
import { printable, type Style } from './style.ts';
import { wrapped } from './table.ts';

export interface View {
  style: Style;
  width: number;
  /** Every skill and every note, where a large run otherwise shows the first few. */
  verbose?: boolean;
}

export function section(title: string, lines: string[], { style }: View): string[] {
  return lines.length > 0 ? [style.bold(title), ...lines] : [];
}

export function bullet(text: string, { width }: View): string[] {
  return wrapped(text, width, '    ').map((line, index) => (index === 0 ? `  - ${line.trimStart()}` : line));
}

export function located(
  { path: file, line, message }: Omit<Finding, 'rule' | 'severity'>,
  cwd: string,
  view: View,
  indent: string,
): string[] {
  const place = printable(relativePath(cwd, file) + (path.extname(file) ? `:${line}` : '/'));
  const text = printable(message);
  if (indent.length + place.length + text.length + 2 <= view.width)
    return [`${indent}${view.style.dim(place)}  ${text}`];
  return [indent + view.style.dim(place), ...wrapped(text, view.width, `${indent}  `)];
}

/** All of them under `--verbose`, and where only one more would be left out. */
export function firstFew<Item>(items: Item[], limit: number, { verbose }: View): Item[] {
  return verbose || items.length <= limit + 1 ? items : items.slice(0, limit);
}
