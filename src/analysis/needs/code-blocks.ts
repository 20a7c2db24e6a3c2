import { startOfLine, startOfNextLine } from '../../text/lines.ts';
import { loadMarkdown } from '../../text/load-markdown.ts';

export interface Range {
  start: number;
  end: number;
}

/** The range takes in the fences, and `content` is what lies between them. */
export interface CodeBlock extends Range {
  /** In lower case, and empty if none is given. */
  language: string;
  content: Range;
}

const FENCE = /^([ \t>]{0,40}(?:(?:[-*+]|\d+[.)]) +)?)(`{3,20}(?!.*`)|~{3,20})[ \t]*(\S*)/gm;
/** A line that is indented by four, after a gap below a paragraph that is no list item. */
const INDENTED_CODE = /\n\r?\n(?: {4}|\t)(?<=^(?![-*+] |\d+[.)] |<)\S.*\r?\n\r?\n(?: {4}|\t))/gm;
/** remark's time grows faster than its input, so a longer text is left to the fences. */
const LONGEST_PARSED = 20_000;

/** The code blocks from `start` on. A parse is slow, so it is kept for text whose fences do not simply pair up. */
export function codeBlocksOf(text: string, start: number): CodeBlock[] {
  const { blocks, isPlain } = pairFences(text, start);
  const hasIndentedCode = (): boolean =>
    [...text.matchAll(INDENTED_CODE)].some(({ index }) => index >= start && !rangeAt(blocks, index + 1));
  const isSettled = text.length > LONGEST_PARSED || (isPlain && !hasIndentedCode());
  return isSettled ? blocks : parseBlocks(text, start);
}

export function rangeAt<Found extends Range>(ranges: readonly Found[], offset: number): Found | undefined {
  return ranges.find(({ start, end }) => start <= offset && offset < end);
}

function pairFences(text: string, start: number): { blocks: CodeBlock[]; isPlain: boolean } {
  const blocks: CodeBlock[] = [];
  if (!text.includes('```', start) && !text.includes('~~~', start)) return { blocks, isPlain: true };
  let open: { at: number; fence: string; language: string } | undefined;
  let isQuoted = false;
  for (const { index, 1: prefix = '', 2: fence = '', 3: info = '' } of text.slice(start).matchAll(FENCE)) {
    const at = start + index;
    if (!open) {
      open = { at, fence, language: info };
      isQuoted ||= prefix.includes('>');
    } else if (info === '' && fence.startsWith(open.fence)) {
      blocks.push(fenced(text, { start: open.at, end: startOfNextLine(text, at) }, open.language));
      open = undefined;
    }
  }
  return { blocks, isPlain: !open && !isQuoted };
}

function parseBlocks(text: string, from: number): CodeBlock[] {
  // The blank line keeps a rule at the top of the body from being taken for frontmatter.
  const nodes = loadMarkdown().codeNodes(`\n${text.slice(from)}`);
  return nodes.map(({ position, lang }) => {
    const first = from - 1 + (position?.start.offset ?? 0);
    const range = { start: startOfLine(text, first), end: from - 1 + (position?.end.offset ?? 0) };
    const isFenced = text.startsWith('```', first) || text.startsWith('~~~', first);
    return isFenced ? fenced(text, range, lang ?? '') : { ...range, language: '', content: range };
  });
}

function fenced(text: string, range: Range, language: string): CodeBlock {
  const start = startOfNextLine(text, range.start);
  const lastLine = startOfLine(text, range.end - 1);
  const isClosed = lastLine >= start && /^[ \t>]*(?:```|~~~)/.test(text.slice(lastLine, range.end));
  return { ...range, language: language.toLowerCase(), content: { start, end: isClosed ? lastLine : range.end } };
}
