import { applySplices, type Splice, spliceBetween } from '../text/splice.ts';
import { fieldOf, type MarkdownFile, readFrontmatter } from './frontmatter.ts';
import { setField, yamlText } from './frontmatter-edits.ts';
import type { Field } from './frontmatter-fields.ts';

/** Keys whose value is prose, so that whatever stands under them can only be more of it. */
const PROSE_KEYS = ['description', 'argument-hint', 'when_to_use', 'compatibility', 'license'];
const WORDS = /^[\w:., -]+$/;
const SWALLOWED_KEY = /\n\s*(name|context|agent|hooks|(?:dis)?(?:allowed-?)?tools)\b\s*[:=]/i;

const STEPS: ((file: MarkdownFile) => Splice[])[] = [cleanOpening, untab, dropRepeatedKeys, quoteValues];

/** The edit after which every client reads the frontmatter as it was meant, if that takes no guess. */
export function repairFrontmatter(file: MarkdownFile): Splice | undefined {
  let repaired = file;
  for (const step of STEPS) {
    const splices = step(repaired);
    if (splices.length === 0) continue;
    const text = applySplices(repaired.text, splices);
    repaired = { path: file.path, text, frontmatter: readFrontmatter(text) };
    const { read, faults } = repaired.frontmatter;
    if (read.newest && !faults.newest && !faults.oldest) return spliceBetween(file.text, text);
  }
  return undefined;
}

/** `\s` takes a byte order mark too. */
function cleanOpening({ text }: MarkdownFile): Splice[] {
  const opening = /^\s*-{3,}(?:ya?ml)?/.exec(text)?.[0];
  return opening === undefined || opening === '---' ? [] : [{ start: 0, end: opening.length, text: '---' }];
}

function untab({ text, frontmatter }: MarkdownFile): Splice[] {
  return frontmatter.fields
    .filter(({ isLoose }) => isLoose)
    .flatMap(({ start, end }) =>
      [...text.slice(start, end).matchAll(/^\t+/gm)].map(({ 0: tabs, index }) => ({
        start: start + index,
        end: start + index + tabs.length,
        text: '  '.repeat(tabs.length),
      })),
    );
}

function dropRepeatedKeys({ text, frontmatter }: MarkdownFile): Splice[] {
  const last = new Map(frontmatter.fields.map((field) => [field.key, field]));
  const sourceOf = ({ start, valueEnd }: Field): string => text.slice(start, valueEnd);
  return frontmatter.fields.flatMap((field) => {
    const winner = last.get(field.key) ?? field;
    return winner !== field && sourceOf(winner) === sourceOf(field)
      ? { start: field.start, end: field.end, text: '' }
      : [];
  });
}

function quoteValues(file: MarkdownFile): Splice[] {
  return file.frontmatter.fields.flatMap((field) => {
    const source = file.text.slice(field.start, field.valueEnd);
    const needsQuotes = (field.isLoose || source.includes('---')) && fieldOf(file, field.key) === field;
    const value = needsQuotes ? textToQuote(file, field, source) : undefined;
    return value === undefined ? [] : setField(file, field.key, yamlText(value));
  });
}

function textToQuote({ text }: MarkdownFile, field: Field, source: string): string | undefined {
  if (typeof field.value !== 'string' || SWALLOWED_KEY.test(source)) return undefined;
  if (!field.isLoose) return field.value;
  if (!PROSE_KEYS.includes(field.key))
    return !source.includes('\n') && WORDS.test(field.value) ? field.value : undefined;
  // From the source, as `field.value` has lost whatever follows a "#".
  const written = text.slice(field.valueStart, field.valueEnd).replace(/^[|>][+-]?\s*\n\s*/, '');
  return written.replace(/\s*\n\s*/g, ' ').replace(/^"([^"]*)"?$|^'([^']*)'?$/, '$1$2');
}
