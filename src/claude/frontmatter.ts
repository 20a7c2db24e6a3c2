import { LIMITS } from '../base/errors.ts';
import { clientEntries, listEntries } from '../policy/rules.ts';
import type { ClientVersion } from '../policy/versions.ts';
import { bomLength } from '../text/bytes.ts';
import { CONFLICT, conflictAt, lineAt } from '../text/edits.ts';
import { type ParsedFields, parseFields, withMerges } from '../text/yaml.ts';
import {
  type ClientValues,
  clientRange,
  FATAL_ON_NEWEST,
  type Field,
  type FrontmatterRange,
  findFrontmatter,
  readAsClients,
  readFields,
  readRepaired,
} from './frontmatter-parse.ts';

/** Frontmatter read two ways: as its author meant it (`fields`), and as each client takes it (`read`). */
interface Frontmatter {
  /** Absent when the file has no frontmatter. */
  range?: FrontmatterRange;
  fields: Field[];
  read: ClientValues;
  faults: Partial<Record<ClientVersion, FrontmatterFault>>;
}

/** A skill, a command or an agent. */
export interface MarkdownFile {
  /** Absolute, with links resolved. */
  path: string;
  /** Empty when the file cannot be read; `frontmatter.faults` then says why. */
  text: string;
  frontmatter: Frontmatter;
}

const UNREAD: ClientValues = { oldest: undefined, newest: undefined };

export function readFrontmatter(text: string): Frontmatter {
  if (/^\uFEFF?---[ \t]*\r(?!\n)/.test(text)) return refusedFrontmatter('its lines end in a carriage return alone');
  const range = findFrontmatter(text);
  if (!range) return { fields: [], read: UNREAD, faults: {} };
  const source = text.slice(range.start, range.end);
  if (source.length > LIMITS.frontmatterCharacters) {
    return refusedFrontmatter(`the frontmatter is longer than ${LIMITS.frontmatterCharacters} characters`);
  }
  const strict = parseFields(source);
  const fields = strict.error?.isLimit ? [] : readFields(source, range.start, strict);
  const read = readAsClients(text, (part) => (part === source ? strict : parseFields(part)));
  const reading = { text, range, strict, fields, read };
  const oldest = findFault('oldest', reading);
  // What the oldest client reads as it was meant, and the newest reads the same, has no fault there either.
  const newest = oldest || read.newest !== read.oldest ? findFault('newest', reading) : undefined;
  return { range, fields, read, faults: { oldest, newest } };
}

export function withText<File extends MarkdownFile>(file: File, text: string): File {
  return text === file.text ? file : { ...file, text, frontmatter: readFrontmatter(text) };
}

/** The frontmatter of a file that cannot be read at all. */
export function refusedFrontmatter(cause: string): Frontmatter {
  const fault: FrontmatterFault = { kind: 'limit', line: 1, cause };
  return { fields: [], read: UNREAD, faults: { oldest: fault, newest: fault } };
}

export function isRefused({ frontmatter }: MarkdownFile): boolean {
  return frontmatter.faults.newest?.kind === 'limit';
}

/** Of two fields with one key the last counts, as on the newest client. */
export function fieldOf({ frontmatter }: MarkdownFile, key: string): Field | undefined {
  const { fields } = frontmatter;
  for (let at = fields.length - 1; at >= 0; at--) if (fields[at]?.key === key) return fields[at];
  return undefined;
}

export function fieldsOf({ frontmatter }: MarkdownFile, key: string): Field[] {
  return frontmatter.fields.filter((field) => field.key === key);
}

export function declaredValue(file: MarkdownFile, key: string): unknown {
  const field = fieldOf(file, key);
  if (field) return field.value;
  const merged = fieldOf(file, '<<');
  return merged && withMerges({ '<<': merged.value })[key];
}

/** A scalar value as text, or nothing if it is absent or empty. */
export function declaredString(file: MarkdownFile, key: string): string | undefined {
  const value = declaredValue(file, key);
  if (value === undefined || value === null || value === '') return undefined;
  if (typeof value !== 'object') return String(value);
  const isTexts = Array.isArray(value) && value.every((item) => typeof item === 'string');
  return isTexts ? value.join() : JSON.stringify(value);
}

export function declaredFlag(file: MarkdownFile, key: string): boolean | undefined {
  const word = declaredString(file, key) ?? '';
  if (/^(true|yes|on|1)$/i.test(word)) return true;
  return /^(false|no|off|0)$/i.test(word) ? false : undefined;
}

/** The line of a key, or the first line if the key is absent. */
export function lineOf(file: MarkdownFile, key: string): number {
  return lineAt(file.text, fieldOf(file, key)?.start ?? 0);
}

/** The text up to the frontmatter's closing line, so that an offset in it is one in the file. */
export function frontmatterPartOf({ text, frontmatter }: MarkdownFile): string {
  return text.slice(0, frontmatter.range?.end ?? 0);
}

export function bodyStartOf({ frontmatter }: MarkdownFile): number {
  return frontmatter.range?.bodyStart ?? 0;
}

/** Why a client does not read frontmatter as it was meant. */
export interface FrontmatterFault {
  kind:
    | 'limit'
    | 'conflict'
    | 'not-first'
    | 'bom'
    | 'unclosed'
    | 'cut'
    | 'syntax'
    | 'duplicate'
    | 'misread'
    | 'newer-syntax';
  line: number;
  /** A clause, with no capital and no full stop. */
  cause: string;
  /** The field at fault, if it is one field. */
  key?: string;
}

interface Reading {
  text: string;
  range: FrontmatterRange;
  strict: ParsedFields;
  fields: Field[];
  read: ClientValues;
}

/** The keys that decide where a skill runs and with which tools. */
const BOUNDARY_KEYS = ['name', 'context', 'agent', 'tools', 'disallowed-tools', 'disallowedTools'];

function findFault(client: ClientVersion, reading: Reading): FrontmatterFault | undefined {
  const { text, range, strict, read } = reading;
  const at = (offset: number, kind: FrontmatterFault['kind'], cause: string): FrontmatterFault => ({
    kind,
    line: lineAt(text, offset),
    cause,
  });
  const { error } = strict;
  if (error?.isLimit)
    return at(range.start + error.offset, 'limit', `the frontmatter is past a limit: ${error.message}`);
  const conflict = read[client] ? undefined : conflictAt(text.slice(0, range.end));
  if (conflict !== undefined) return at(conflict, 'conflict', CONFLICT);
  if (!/^\uFEFF?---\s*\n/.test(text)) return at(0, 'not-first', 'the file does not begin with a line of exactly "---"');
  const end = clientRange(text)?.end;
  if (end === undefined) return at(0, 'unclosed', 'the frontmatter is never closed by a line of "---"');
  const hasOnlyBom = client === 'oldest' && bomLength(text) > 0 && readAsClients(text.slice(1)).oldest;
  if (hasOnlyBom) return at(0, 'bom', 'the file begins with a byte order mark');
  if (end < range.end) return at(end, 'cut', 'this "---" ends the frontmatter early, so all that follows it is lost');
  if (read[client]) return misreadField(client, reading) ?? (client === 'oldest' ? newerSyntax(reading) : undefined);
  const loose = rejectedField(client, reading);
  if (loose) return loose;
  if (error) return at(range.start + error.offset, 'syntax', `the frontmatter is not YAML (${error.message})`);
  if (strict.duplicateAt !== undefined) return at(range.start + strict.duplicateAt, 'duplicate', 'a key occurs twice');
  const fatal = Math.max(text.slice(0, range.end).search(FATAL_ON_NEWEST), 0);
  return at(fatal, 'syntax', 'this line holds a NUL, a lone carriage return, a stray colon or half a surrogate pair');
}

function misreadField(client: ClientVersion, { text, strict, fields, read }: Reading): FrontmatterFault | undefined {
  if (!strict.error) return undefined;
  const isMisread = ({ key, value }: Field): boolean => {
    const taken = read[client]?.[key];
    return taken !== value && clientEntries(taken).join() !== listEntries(value).join();
  };
  const field = BOUNDARY_KEYS.flatMap((key) => fields.findLast((other) => other.key === key) ?? []).find(isMisread);
  if (!field) return undefined;
  const taken = JSON.stringify(read[client]?.[field.key]);
  const cause = `another line is not strict YAML, so "${field.key}" is read as ${taken}`;
  return { kind: 'misread', line: lineAt(text, field.start), cause, key: field.key };
}

/** Valid YAML that the newest client reads as it was meant, and the oldest does not. */
function newerSyntax({ text, fields, read: { oldest = {}, newest = {} } }: Reading): FrontmatterFault | undefined {
  const misread = (key: string, cause: string): FrontmatterFault => {
    const line = lineAt(text, fields.findLast((field) => field.key === key)?.start ?? 0);
    return { kind: 'newer-syntax', line, cause, key };
  };
  const merged = '<<' in oldest && BOUNDARY_KEYS.find((key) => key in newest && !(key in oldest));
  if (merged) return misread('<<', `"${merged}" comes from a merge key`);
  const isPadded = typeof oldest.context === 'string' && /^(\s+fork\s*|fork\s+)$/.test(oldest.context);
  return isPadded ? misread('context', '"fork" has white space around it') : undefined;
}

/** The loose field that the client cannot repair, or else the one whose repair breaks another. */
function rejectedField(client: ClientVersion, { text, fields }: Reading): FrontmatterFault | undefined {
  const loose = fields.filter((field) => field.isLoose);
  const field = loose.find(({ start, end }) => !readRepaired(client, text.slice(start, end))) ?? loose[0];
  if (!field) return undefined;
  const source = text.slice(field.start, field.end);
  const unindented = source.search(/(?<=\n)[^\s#-]/);
  const line = lineAt(text, field.start + Math.max(unindented, 0));
  if (/^\.\.\.\s/.test(source.slice(unindented)))
    return { kind: 'unclosed', line, cause: 'a line of "..." does not close the frontmatter' };
  const cause =
    unindented === -1
      ? describeLoose(source, text.slice(field.valueStart, field.valueEnd))
      : 'goes on in a line that is not indented';
  return { kind: 'syntax', line, cause: `the value of "${field.key}" ${cause}`, key: field.key };
}

function describeLoose(source: string, value: string): string {
  if (/^("[^"]*|'[^']*)$/.test(value)) return 'has a quote that is never closed';
  if (/^[^:]*:\S/.test(source)) return 'needs a space after the colon';
  if (/\n *\t/.test(source)) return 'is indented with a tab';
  if (/^[^"'[{|>-].*?:(\s|$)/s.test(value)) return 'holds a colon and is not in quotes';
  return `is not YAML and needs quotes (${parseFields(source).error?.message ?? 'it is no plain value'})`;
}
