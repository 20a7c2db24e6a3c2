import { stringify } from 'yaml';
import { unicodeEscape } from '../policy/call.ts';
import { clientEntries, listEntries } from '../policy/rules.ts';
import { applySplices, eolAt, insertAt, lineAround, type Splice, spliceBetween, startOfLine } from '../text/edits.ts';
import { parseJson } from '../text/json.ts';
import {
  declaredString,
  declaredValue,
  fieldOf,
  fieldsOf,
  frontmatterPartOf,
  type MarkdownFile,
  withText,
} from './frontmatter.ts';
import { clientRange, type Field } from './frontmatter-parse.ts';

const PLAIN = /^[A-Za-z][\w ,./()@*-]*(?::[\w*][\w ,./()@*-]*)*$/;
const NOT_TEXT = /^(true|false|yes|no|on|off|y|n|null)$/i;

/** YAML for `text` that every client reads back as the same text, and that cannot end the frontmatter. */
export function yamlText(text: string): string {
  const isPlain = PLAIN.test(text) && !NOT_TEXT.test(text) && !text.includes('---') && !text.endsWith(' ');
  return isPlain ? text : escapeForFrontmatter(JSON.stringify(text));
}

/** A nested value as block YAML under `key`, with every string quoted. */
export function yamlBlock(key: string, value: unknown): string {
  const options = {
    defaultStringType: 'QUOTE_DOUBLE',
    defaultKeyType: 'PLAIN',
    doubleQuotedAsJSON: true,
    lineWidth: 0,
  } as const;
  return escapeForFrontmatter(stringify({ [key]: value }, options)).trimEnd();
}

/** Escapes, within double-quoted strings, what would end frontmatter or a line. JSON and YAML share the escapes. */
function escapeForFrontmatter(quoted: string): string {
  // Half a surrogate pair, as from a byte that is not UTF-8, makes the newest client drop the frontmatter.
  return quoted
    .replace(/\\(?:\\|(ud[89a-f][0-9a-f]{2}))/g, (match, half) => (half ? '\uFFFD' : match))
    .replace(/(?<=-)-(?=-)|[\x7f-\x9f\u2028\u2029\uFEFF]/g, unicodeEscape);
}

/** Sets `key` to the YAML source `value`. A comment after the old value stays. */
export function setField(file: MarkdownFile, key: string, value: string): Splice[] {
  const field = fieldOf(file, key);
  if (!field) return [addField(file, `${key}: ${value}`)];
  const colon = file.text.indexOf(':', field.start) + 1;
  // YAML's `? key` needs no colon.
  if (colon === 0 || colon > field.valueEnd) return [...removeField(file, key), addField(file, `${key}: ${value}`)];
  const isOnKeyLine = field.valueStart > colon && !file.text.slice(colon, field.valueStart).includes('\n');
  const [start, text] = isOnKeyLine ? [field.valueStart, value] : [colon, ` ${value}`];
  return [{ start, end: field.valueEnd, text }];
}

/**
 * By default the field that counts goes, with its copies: another with that key is someone else's, as after a merge.
 * A comment after the value stays, on a line of its own.
 */
export function removeField(
  file: MarkdownFile,
  key: string,
  goes = (field: Field) => isAsInForce(file, field),
): Splice[] {
  return fieldsOf(file, key)
    .filter(goes)
    .map(({ start, valueEnd, end }) => {
      const comment = /^[ \t]+(#.*)/s.exec(file.text.slice(valueEnd, end))?.[1];
      return { start, end, text: comment ?? '' };
    });
}

function isAsInForce(file: MarkdownFile, { key, start, valueEnd }: Field): boolean {
  return file.text.slice(start, valueEnd) === sourceOf(file, key);
}

/** New keys go last, or first when a `---` or YAML's `...` cuts the frontmatter short. */
export function addField({ text, frontmatter }: MarkdownFile, line: string): Splice {
  const { range, fields } = frontmatter;
  if (!range) throw new Error('A file with no frontmatter cannot take a key.');
  const isWhole = range.isClosed && (clientRange(text)?.end ?? range.end) >= range.end;
  const offset = isWhole && !/^\.\.\.\s/m.test(text.slice(range.start, range.end)) ? range.end : range.start;
  const indent = fields[0] ? (/^ */.exec(text.slice(fields[0].start, fields[0].valueStart))?.[0] ?? '') : '';
  return insertAt(offset, indent + line + eolAt(text, offset - 1));
}

/** In backticks, since Biome formats frontmatter as Markdown. */
const REPLACED = /^[ \t]*# skill-migrate replaced `(".*")` \(format 1\)[ \t]*\r?\n/gm;

/** The field as it is written, from its key to the end of its value. */
export function sourceOf(file: MarkdownFile, key: string): string | undefined {
  const field = fieldOf(file, key);
  return field && file.text.slice(field.start, field.valueEnd);
}

/** A comment that keeps the `source` of a field which we replace, unless an earlier one keeps the author's. */
export function noteOriginal(file: MarkdownFile, key: string, source: string | undefined): Splice[] {
  if (source === undefined || originalOf(file, key)) return [];
  return [addField(file, `# skill-migrate replaced \`${escapeForFrontmatter(JSON.stringify(source))}\` (format 1)`)];
}

/** What such a comment keeps: the value, also as text, the edits that put it back, and the one that drops the comment. */
export function originalOf(
  file: MarkdownFile,
  key: string,
): { value: unknown; text?: string; restore: Splice[]; forget: Splice } | undefined {
  for (const { 0: line, 1: json = '', index } of frontmatterPartOf(file).matchAll(REPLACED)) {
    const source = String(parseJson(json).value);
    const alone = withText(file, `---\n${source}\n---\n`);
    if (source.includes('\n---') || alone.frontmatter.fields.map((field) => field.key).join() !== key) continue;
    const field = fieldOf(file, key);
    const restore = field ? [{ start: field.start, end: field.valueEnd, text: source }] : [];
    const forget = { start: index, end: index + line.length, text: '' };
    return { value: declaredValue(alone, key), text: declaredString(alone, key), restore, forget };
  }
  return undefined;
}

/** Makes `entries` the list under `key`, in the style that the list has. What stays is not rewritten. */
export function setList(file: MarkdownFile, key: string, entries: readonly string[]): Splice[] {
  const field = fieldOf(file, key);
  const present = listEntries(field?.value);
  if (field && present.join('\n') === entries.join('\n')) return [];
  const joined = entries.length > 0 ? yamlText(entries.join(', ')) : '[]';
  const kept = present.findIndex((entry, index) => entry !== entries[index]);
  const keep = kept === -1 ? present.length : kept;
  // A list that Claude Code cuts in other places than its author meant cannot be continued.
  const isRead = clientEntries(field?.value).join() === present.join();
  const splice = field && keep > 0 && isRead && replaceTail(file.text, field, present.slice(keep), entries.slice(keep));
  return splice ? [splice] : setField(file, key, joined);
}

/** As `setList`, for an author's list that will not be put back. */
export function rewriteList(file: MarkdownFile, key: string, entries: readonly string[]): Splice[] {
  return keepingComments(file, key, setList(file, key, entries));
}

/** The comments among a list's items that `splices` would take away go above its key. */
export function keepingComments(file: MarkdownFile, key: string, splices: Splice[]): Splice[] {
  const field = fieldOf(file, key);
  if (!field || !Array.isArray(field.value)) return splices;
  const tokens = splices.flatMap(({ start, end }) => file.text.slice(start, end).match(QUOTED_OR_COMMENT) ?? []);
  const comments = tokens.filter((token) => token.startsWith('#'));
  return [...comments.map((comment) => insertAt(field.start, comment + eolAt(file.text, field.start))), ...splices];
}

const QUOTED_OR_COMMENT = /"(?:[^"\\]|\\.)*"|'[^']*'|(?<=\s)#.*/g;
const SIMPLE_ENTRY = /^[A-Za-z][\w.*-]*$/;

/** Swaps the last entries of a list for others, where its style is one that can be continued. */
function replaceTail(text: string, field: Field, dropped: string[], added: string[]): Splice | undefined {
  if (![...dropped, ...added].every((entry) => SIMPLE_ENTRY.test(entry))) return undefined;
  const source = text.slice(field.valueStart, field.valueEnd);
  if (source.startsWith('- ')) return replaceItems(text, field, dropped, added);
  if (/^[*&!]/.test(source) || (field.isLoose && /^["'[]|#/.test(source))) return undefined;
  const head = source.startsWith('[') ? upToLastItem(source) : /^["']/.test(source) ? source.slice(0, -1) : source;
  const joined = (entries: string[]): string => entries.map((entry) => `, ${entry}`).join('');
  const end = field.valueStart + head.length;
  return head.endsWith(joined(dropped)) ? { start: end - joined(dropped).length, end, text: joined(added) } : undefined;
}

/** A list in brackets, without the comma, comments and bracket that follow its last item. */
function upToLastItem(source: string): string {
  const masked = source.replace(QUOTED_OR_COMMENT, (token) =>
    token.startsWith('#') ? ' '.repeat(token.length) : token,
  );
  return source.slice(0, masked.slice(0, -1).trimEnd().replace(/,$/, '').trimEnd().length);
}

function replaceItems(text: string, field: Field, dropped: string[], added: string[]): Splice | undefined {
  const lineStart = eolAt(text, field.start) + text.slice(startOfLine(text, field.valueStart), field.valueStart);
  const lines = (entries: string[]): string => entries.map((entry) => `${lineStart}- ${entry}`).join('');
  // Before the last line end, so that the items stay ahead of keys that are added after it.
  const end = startOfLine(text, field.valueEnd) + lineAround(text, field.valueEnd).length;
  const tail = lines(dropped);
  return text.slice(0, end).endsWith(tail) ? { start: end - tail.length, end, text: lines(added) } : undefined;
}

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
    repaired = withText(file, text);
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

function dropRepeatedKeys(file: MarkdownFile): Splice[] {
  const keys = new Set(file.frontmatter.fields.map(({ key }) => key));
  return [...keys].flatMap((key) => removeField(file, key, (it) => it !== fieldOf(file, key) && isAsInForce(file, it)));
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
