import { LIMITS } from '../base/limits.ts';
import { startOfLine, startOfNextLine } from '../text/lines.ts';
import { loadMarkdown } from '../text/load-markdown.ts';

/** Where frontmatter stands, as its author sees it. */
export interface FrontmatterRange {
  /** The offset of the opening `---`. */
  opening: number;
  /** The YAML runs from `start` up to `end`. */
  start: number;
  end: number;
  bodyStart: number;
  isClosed: boolean;
}

// What comes before the opening line hides frontmatter from Claude Code, but not from us.
const OPENING = /^((?:\s|<!--(?:[^-]|-(?!->)){0,2000}-->){0,2000})-{3,}(?:ya?ml)?[ \t]*\r?\n/;

export function findFrontmatter(text: string): FrontmatterRange | undefined {
  const [head, preamble] = OPENING.exec(text) ?? [];
  if (head === undefined || preamble === undefined) return undefined;
  const [opening, start] = [preamble.length, head.length];
  const closing = frontmatterEnd(text, start) ?? search(text, /^[ \t]*---/gm, start);
  if (closing !== undefined)
    return { opening, start, end: closing, bodyStart: startOfNextLine(text, closing), isClosed: true };
  const end = search(text, /^\r?\n|---/gm, start) ?? text.length;
  return { opening, start, end, bodyStart: end, isClosed: false };
}

/** Only the head of the file goes to the Markdown parser: the body would take a hundred times as long. */
function frontmatterEnd(text: string, start: number): number | undefined {
  const fence = search(text, /^---[ \t]*\r?$/gm, start);
  if (fence === undefined || fence - start > LIMITS.frontmatterCharacters) return fence;
  // With no other `---` before it, every reader ends the frontmatter at this line.
  if (text.indexOf('---', start) === fence) return fence;
  const opening = '---\n';
  const end = loadMarkdown().frontmatterEnd(opening + text.slice(start, startOfNextLine(text, fence)));
  return end === undefined ? undefined : startOfLine(text, start + end - opening.length);
}

function search(text: string, pattern: RegExp, from: number): number | undefined {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index;
}
