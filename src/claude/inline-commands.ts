import { lineAt } from '../text/lines.ts';
import { clientRange } from './frontmatter-parsers.ts';

/** A command that Claude Code runs while it loads a skill, before any fork and outside its sandbox. */
export interface InlineCommand {
  /** The offset of the `!` that makes it run. */
  offset: number;
  line: number;
  command: string;
}

// The newest client wants a space before the `!`. The oldest runs more, and that is what counts.
const INLINE_COMMAND = /(?<![\w$])!`([^`]+)`|```!([\s\S]*?)```/g;

/** Searches all that a client may take for the body: with dropped frontmatter, that is the whole file. */
export function inlineCommands(text: string, isFrontmatterRead: boolean): InlineCommand[] {
  if (!text.includes('!`') && !text.includes('`!')) return [];
  const range = isFrontmatterRead ? clientRange(text) : undefined;
  const start = range ? range.end + '---'.length : 0;
  let line = lineAt(text, start);
  let counted = start;
  return [...text.slice(start).matchAll(INLINE_COMMAND)].map((match) => {
    const offset = start + match.index + match[0].indexOf('!');
    line += lineAt(text.slice(counted, offset), offset) - 1;
    counted = offset;
    return { offset, line, command: (match[1] ?? match[2] ?? '').trim() };
  });
}
