import { cached } from '../../base/cached.ts';
import { bodyStartOf, type MarkdownFile } from '../../claude/frontmatter.ts';
import { lineAt, startOfLine, startOfNextLine } from '../../text/lines.ts';
import { clipped } from '../../text/words.ts';
import { type CodeBlock, codeBlocksOf, type Range, rangeAt } from './code-blocks.ts';
import type { Evidence } from './types.ts';

/** A skill's instructions. Every offset counts from the start of the file. */
export interface Body {
  text: string;
  start: number;
  blocks: CodeBlock[];
  /** The code blocks and the HTML comments: all that is not prose. */
  notProse: Range[];
}

export interface Heading {
  start: number;
  depth: number;
  title: string;
}

/** What lies beyond this is not read. It is some 30,000 tokens, which hardly any skill reaches. */
export const LONGEST_BODY = 120_000;
const COMMENT = /<!--[\s\S]{0,2000}?-->/g;
const HEADING = /^(#{1,6})[ \t]+(.*)/gm;
const OPENS_A_BLOCK = /^\s*(?:[-*+] |\d+[.)] |[#>|<]|\*\*)/;
const RUNS_ON = /^\s*[^#|<\s].{30,}[\w,`*]\r?$/;
const LONGEST_QUOTE = 80;
/** How much of a very long line is looked at, on each side of a match. */
const REACH = 300;

export const bodyOf = cached((file: MarkdownFile): Body => {
  const start = bodyStartOf(file);
  const text = file.text.slice(0, start + LONGEST_BODY);
  const blocks = codeBlocksOf(text, start);
  const comments = (text.includes('<!--') ? [...text.matchAll(COMMENT)] : [])
    .map(({ index, 0: comment }) => ({ start: index, end: index + comment.length }))
    .filter((comment) => comment.start >= start && !rangeAt(blocks, comment.start));
  return { text, start, blocks, notProse: [...blocks, ...comments].sort((a, b) => a.start - b.start) };
});

export const headingsOf = cached((body: Body): Heading[] =>
  searchProse(body, HEADING).map(({ index, 1: marks = '', 2: title = '' }) => ({
    start: index,
    depth: marks.length,
    title: title.trim(),
  })),
);

/** The matches of a global pattern, in code too. */
export function search({ text, start }: Pick<Body, 'text' | 'start'>, pattern: RegExp): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = start;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

export function searchProse(body: Body, pattern: RegExp): RegExpExecArray[] {
  return search(body, pattern).filter(({ index }) => !rangeAt(body.notProse, index));
}

export function proseOf({ text, start, notProse }: Body): string {
  const starts = [start, ...notProse.map(({ end }) => end)];
  return starts.map((from, index) => text.slice(from, notProse[index]?.start)).join('');
}

/** The line that holds `offset`, cut there. */
export function splitLineAt(text: string, offset: number): { before: string; after: string } {
  const from = Math.max(0, offset - REACH);
  const near = text.slice(from, offset + REACH);
  const at = offset - from;
  return { before: near.slice(startOfLine(near, at), at), after: near.slice(at, startOfNextLine(near, at)).trimEnd() };
}

/** As `splitLineAt`, but `before` goes back to the start of a sentence that was wrapped over several lines. */
export function splitProseAt(text: string, offset: number): { before: string; after: string } {
  let { before, after } = splitLineAt(text, offset);
  let start = offset - before.length;
  while (before.length < REACH && start > 0 && !OPENS_A_BLOCK.test(before + after)) {
    const above = splitLineAt(text, start - 1).before;
    if (!RUNS_ON.test(above)) break;
    before = `${above.trimEnd()} ${before.trimStart()}`;
    start -= above.length + 1;
  }
  return { before, after };
}

/** Quotes the line at `offset`, or as much of it as keeps that place in sight. */
export function evidenceAt(text: string, offset: number, certain: boolean): Evidence {
  const { before, after } = splitLineAt(text, offset);
  const opening =
    before.length > LONGEST_QUOTE / 2 ? `…${before.slice(-LONGEST_QUOTE / 4).replace(/^\S* /, ' ')}` : before;
  const quote = `${opening}${after}`.replace(/^\s*(?:(?:[-*+>]|#+|\d+[.)])\s+)*/, '').replace(/\s+/g, ' ');
  return { line: lineAt(text, offset), quote: clipped(quote, LONGEST_QUOTE), certain };
}
