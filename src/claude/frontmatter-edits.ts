import { stringify } from 'yaml';
import { unicodeEscape } from '../text/escape.ts';
import { eolAt, lineAround, startOfLine } from '../text/lines.ts';
import { insertAt, type Splice } from '../text/splice.ts';
import { fieldOf, type MarkdownFile } from './frontmatter.ts';
import type { Field } from './frontmatter-fields.ts';
import { clientRange } from './frontmatter-parsers.ts';
import { clientEntries, listEntries } from './permissions.ts';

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
export function escapeForFrontmatter(quoted: string): string {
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

export function removeField(file: MarkdownFile, key: string): Splice[] {
  return file.frontmatter.fields
    .filter((field) => field.key === key)
    .map(({ start, end }) => ({ start, end, text: '' }));
}

/** New keys go last, or first when a `---` cuts the frontmatter short. */
export function addField({ text, frontmatter }: MarkdownFile, line: string): Splice {
  const { range, fields } = frontmatter;
  if (!range) throw new Error('A file with no frontmatter cannot take a key.');
  const isWhole = range.isClosed && (clientRange(text)?.end ?? range.end) >= range.end;
  const offset = isWhole ? range.end : range.start;
  const indent = fields[0] ? (/^ */.exec(text.slice(fields[0].start, fields[0].valueStart))?.[0] ?? '') : '';
  return insertAt(offset, indent + line + eolAt(text, offset - 1));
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
  const masked = source.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|(?<=\s)#.*/g, (token) =>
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
