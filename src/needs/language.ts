import { cached } from '../base/collections.ts';
import type { MarkdownFile } from '../claude/frontmatter.ts';
import { bodyOf, proseOf, wordSet } from './body.ts';

const COMMON_ENGLISH =
  wordSet(`the and of to for with that this it its is are be if or not from each every all any you your then
  when what which on by at into only use run read check review list find write report show create summarize summarise explain search`);
/** A few words, or a list of nouns, may well lack those, so there it takes one of these to show another language. */
const NOT_ENGLISH =
  /[\u00df-\u024f]|\b(?:d(?:er|ie|as|en|e)|und|el|l[aeo]s?|une?|que|para|il|het|een|dan|ao|yang|untuk|che)\b/;
/** Inline code, addresses, variables and tags, which are the same in every language. */
const NO_WORDS = /`[^`\n]*`|[/$<_]\S*/g;
const WORD = /[a-z\u00df-\u024f]{2,}/g;
const OTHER_SCRIPT = /[\u0370-\u1fff\u3040-\ud7af]/g;
const FIRST_CJK_LETTER = '\u3040';
/** About a sentence: fewer letters are a name or a trigger word. */
const LETTERS_OF_A_SENTENCE = 30;
/** In English prose these words make up about a third, and in terse lists a tenth. */
const LEAST_SHARE = 0.08;
const FEWEST_WORDS = 15;
const SAMPLED_CHARACTERS = 1000;

/** The language of all of the prose, if we know it. That of a text which is too long to read is unknown too. */
export const languageOf = cached((file: MarkdownFile): 'english' | 'cjk' | undefined => {
  const body = bodyOf(file);
  if (body.text.length < file.text.length) return undefined;
  const prose = proseOf(body);
  const letters = prose.match(OTHER_SCRIPT) ?? [];
  if (letters.length >= Math.min(LETTERS_OF_A_SENTENCE, prose.length / 4) && letters.length > 0)
    return letters.every((letter) => letter >= FIRST_CJK_LETTER) ? 'cjk' : undefined;

  const words = prose.slice(0, SAMPLED_CHARACTERS).toLowerCase().replace(NO_WORDS, ' ').match(WORD) ?? [];
  const english = words.filter((word) => COMMON_ENGLISH.has(word)).length;
  if (english >= words.length * LEAST_SHARE) return 'english';
  return !NOT_ENGLISH.test(words.join(' ')) && (english > 1 || words.length < FEWEST_WORDS) ? 'english' : undefined;
});

/** Only English is parsed. */
export const isReadable = (file: MarkdownFile): boolean => languageOf(file) === 'english';

export const hasOtherScript = (text: string): boolean => text.search(OTHER_SCRIPT) !== -1;
