export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

/** "a", "a and b", "a, b and c". */
export function listed(items: readonly string[], conjunction = 'and'): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** What may join its neighbour: half of a pair, an emoji, a mark, a joiner or a part of a Korean syllable. */
const JOINS = /[\p{Cs}\u{10000}-\u{10ffff}\u1100-\u11ff]|\p{M}|\u200d/u;
/** It takes 12 ms to set up, and most cuts need none. */
let segmenter: Intl.Segmenter | undefined;

/** Cuts between the characters that a reader sees, so an emoji, a flag or an accent stays whole. */
export function clipped(text: string, width: number): string {
  if (text.length <= width) return text;
  if (!JOINS.test(text.slice(width - 2, width))) return `${text.slice(0, width - 1)}…`;
  segmenter ??= new Intl.Segmenter();
  const end = segmenter.segment(text.slice(0, width + 1)).containing(width - 1)?.index;
  return `${text.slice(0, end ?? 0)}…`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** The candidate that `word` is most likely a slip for, if any is close. Letter case does not count. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.max(1, Math.floor(word.length / 3))) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** A sentence to append to a message, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = nearest(word, candidates);
  return match === undefined ? '' : ` Did you mean "${match}"?`;
}

/** Counts insertions, deletions, replacements and swaps of neighbours. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, column) => column)];
  const cell = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    rows.push(row);
    for (let j = 1; j <= b.length; j++) {
      const replace = cell(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? cell(i - 2, j - 2) + 1 : replace;
      row.push(Math.min(cell(i - 1, j) + 1, cell(i, j - 1) + 1, replace, swap));
    }
  }
  return cell(a.length, b.length);
}

/** The first few and a count of the rest, unless only one would be left out. */
export function listedFirst(items: readonly string[], most: number): string {
  const rest = items.length - most;
  return listed(rest > 1 ? [...items.slice(0, most), `${rest} more`] : items);
}
