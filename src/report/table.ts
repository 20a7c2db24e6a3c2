import { clipped } from '../text/words.ts';
import { printable } from './style.ts';

export interface Cell {
  text: string;
  paint?: (text: string) => string;
}

const GAP = '  ';
const NARROWEST_LAST_COLUMN = 16;

/** Aligned columns. The last one is clipped to `width`. */
export function renderTable(rows: readonly (readonly Cell[])[], width = Number.POSITIVE_INFINITY): string[] {
  const texts = rows.map((row) => row.map((cell) => printable(cell.text)));
  const widths = (texts[0] ?? []).map((_, column) =>
    texts.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const room = Math.max(
    NARROWEST_LAST_COLUMN,
    width - widths.slice(0, -1).reduce((sum, each) => sum + each + GAP.length, 0),
  );
  return rows.map((row, index) =>
    row
      .map(({ paint = String }, column) => {
        const text = texts[index]?.[column] ?? '';
        return column === row.length - 1
          ? paint(clipped(text, room))
          : paint(text) + ' '.repeat((widths[column] ?? 0) - text.length);
      })
      .join(GAP)
      .trimEnd(),
  );
}

/** Breaks prose at spaces to fit `width`, with `indent` before each line. */
export function wrapped(text: string, width: number, indent = ''): string[] {
  if (indent.length + text.length <= width) return [indent + text];
  const room = Math.max(20, width - indent.length);
  return (text.match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S+`, 'g')) ?? []).map((line) => indent + line);
}
