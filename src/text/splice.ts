/** Replaces the characters from `start` up to `end` with `text`. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

export function insertAt(offset: number, text: string): Splice {
  return { start: offset, end: offset, text };
}

/** All offsets refer to `source`. Insertions at one offset keep their order. */
export function applySplices(source: string, splices: readonly Splice[]): string {
  let result = '';
  let cursor = 0;
  for (const { start, end, text } of splices.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start < cursor) throw new Error(`Two edits overlap at offset ${start}.`);
    result += source.slice(cursor, start) + text;
    cursor = end;
  }
  return result + source.slice(cursor);
}

/** The one splice that turns `from` into `to` and spares their common start and end. */
export function spliceBetween(from: string, to: string): Splice {
  const shorter = Math.min(from.length, to.length);
  const start = longest(shorter, (length) => from.slice(0, length) === to.slice(0, length));
  const tail = longest(shorter - start, (length) => from.slice(-length) === to.slice(-length));
  return { start, end: from.length - tail, text: to.slice(start, to.length - tail) };
}

// Comparing slices runs in native code, so bisecting beats a loop over the characters.
function longest(limit: number, isCommon: (length: number) => boolean): number {
  let low = 0;
  let high = limit;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (isCommon(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
