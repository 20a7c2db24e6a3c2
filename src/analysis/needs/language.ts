import type { MarkdownFile } from '../../claude/frontmatter.ts';
import { bodyOf, proseOf } from './body.ts';

const COMMON_ENGLISH = new Set(
  `the and of to for with that this it its is are be if or not from each every all any you your then when what which on by at
  into only use run read check review list find write report show create summarize summarise explain search file files`.split(
    /\s+/,
  ),
);
/** Inline code, addresses, variables and tags, which are the same in every language. */
const NO_WORDS = /`[^`\n]*`|[/$<_]\S*/g;
const OTHER_SCRIPT = /[\u0370-\u1fff\u3040-\ud7af]/g;
const SAMPLE_LENGTH = 800;
/** About a sentence: fewer letters are a name or a trigger word. */
const LETTERS_OF_A_SENTENCE = 30;
/** In English prose these words make up about a third, and in terse lists a tenth. */
const LEAST_SHARE = 0.08;
const FEWEST_WORDS = 4;

/** Whether we read all of the prose: it is in English, the only language that we know, and not too long. */
export function isReadable(file: MarkdownFile): boolean {
  const body = bodyOf(file);
  if (body.text.length < file.text.length) return false;
  const prose = proseOf(body);
  const foreignLetters = prose.match(OTHER_SCRIPT)?.length ?? 0;
  if (foreignLetters >= Math.min(LETTERS_OF_A_SENTENCE, prose.length / 4) && foreignLetters > 0) return false;

  const words =
    prose
      .slice(0, SAMPLE_LENGTH)
      .replace(NO_WORDS, ' ')
      .toLowerCase()
      .match(/[a-z\u00df-\u024f]{2,}/g) ?? [];
  return (
    words.length < FEWEST_WORDS || words.filter((word) => COMMON_ENGLISH.has(word)).length >= words.length * LEAST_SHARE
  );
}
