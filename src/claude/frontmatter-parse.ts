import { LIMITS } from '../base/errors.ts';
import { TOOL_LIST_KEYS } from '../policy/rules.ts';
import type { ClientVersion } from '../policy/versions.ts';
import { bomLength } from '../text/bytes.ts';
import { startOfLine, startOfNextLine } from '../text/edits.ts';
import { isRecord, type ParsedFields, parseFields, type Values, withMerges } from '../text/yaml.ts';

/** Where frontmatter stands, as its author sees it. */
export interface FrontmatterRange {
  /** The YAML runs from `start` up to `end`. */
  start: number;
  end: number;
  bodyStart: number;
  isClosed: boolean;
}

// What comes before the opening line hides frontmatter from Claude Code, but not from us.
const OPENING = /^(?:\s|<!--(?:[^-]|-(?!->)){0,2000}-->){0,2000}-{3,}(?:ya?ml)?[ \t]*\r?\n/;

export function findFrontmatter(text: string): FrontmatterRange | undefined {
  const start = OPENING.exec(text)?.[0].length;
  if (start === undefined) return undefined;
  const closing = search(text, /^---[ \t]*\r?$/gm, start) ?? search(text, /^[ \t]*---/gm, start);
  if (closing !== undefined) return { start, end: closing, bodyStart: startOfNextLine(text, closing), isClosed: true };
  const end = search(text, /^(?:\.\.\.)?\r?\n|---/gm, start) ?? text.length;
  return { start, end, bodyStart: end, isClosed: false };
}

function search(text: string, pattern: RegExp, from: number): number | undefined {
  pattern.lastIndex = from;
  return pattern.exec(text)?.index;
}

/** One top-level key of frontmatter. Offsets count from the start of the file. */
export interface Field {
  key: string;
  /** The value as its author meant it. What YAML rejects is taken as text. */
  value: unknown;
  /** The field's whole lines, with the last line end. */
  start: number;
  end: number;
  /** The value alone, without a comment after it. */
  valueStart: number;
  valueEnd: number;
  /** Whether strict YAML rejects the field. */
  isLoose: boolean;
}

/** The fields of `source`, which stands at `offset` in its file. */
export function readFields(source: string, offset: number, parsed: ParsedFields): Field[] {
  if (!parsed.error && isRecord(parsed.value)) {
    const fields = strictFields(source, offset, parsed);
    return parsed.duplicateAt === undefined ? fields : withOverriddenValues(fields, source, offset);
  }
  // Each field is read alone, so that one loose line does not hide the others.
  const keyLines = [...source.matchAll(KEY_LINE)].map(({ index, 1: indent = '' }) => ({ index, depth: indent.length }));
  // The whole frontmatter may be indented. A key is nested only if it stands deeper than one before it.
  let outermost = Number.POSITIVE_INFINITY;
  const starts = keyLines.flatMap(({ index, depth }) => {
    outermost = Math.min(outermost, depth);
    return depth === outermost ? index : [];
  });
  return starts.flatMap((start, index) => {
    const part = source.slice(start, starts[index + 1]);
    const fields = strictFields(part, offset + start, parseFields(part));
    return fields.length > 0 ? fields : [looseField(part, offset + start)];
  });
}

/** Read as a whole, every field of a repeated key has the last one's value. */
function withOverriddenValues(fields: Field[], source: string, offset: number): Field[] {
  const inForce = new Map(fields.map((field) => [field.key, field]));
  return fields.map((field) => {
    if (inForce.get(field.key) === field) return field;
    const { value } = parseFields(source.slice(field.start - offset, field.end - offset));
    return { ...field, value: isRecord(value) ? value[field.key] : undefined };
  });
}

const KEY_LINE = /^([ \t]*)["']?[\p{L}\p{N}_][\p{L}\p{N}_.-]*["']?[ \t]*:(?!\/\/)/gmu;

function strictFields(source: string, offset: number, { positions, value: values }: ParsedFields): Field[] {
  if (!isRecord(values)) return [];
  return positions.map(({ key, keyStart, keyEnd: nameEnd, valueRange: [from, to] }) => {
    const written = source.slice(from, to);
    const colonLength = (): number => /^\s*:/.exec(source.slice(nameEnd))?.[0].length ?? 0;
    const valueEnd = from === to ? nameEnd + colonLength() : from + written.trimEnd().length;
    return {
      key,
      value: unfoldedList(key, written) ?? values[key],
      start: offset + startOfLine(source, keyStart),
      end: offset + startOfNextLine(source, valueEnd),
      valueStart: offset + Math.min(from, valueEnd),
      valueEnd: offset + valueEnd,
      isLoose: false,
    };
  });
}

/** Folding joins the lines of a value, and so hides where a remark in a list of tools ends. */
function unfoldedList(key: string, source: string): string | undefined {
  if (!TOOL_LIST_KEYS.includes(key) || !source.startsWith('>') || !/\s(#|\/\/)/.test(source)) return undefined;
  return source.slice(startOfNextLine(source, 0));
}

function looseField(source: string, offset: number): Field {
  const keyEnd = source.indexOf(':') + 1;
  const rest = source.slice(keyEnd);
  const lines = rest.split('\n');
  while (lines.length > 1 && /^\s*(#|$)/.test(lines.at(-1) ?? '')) lines.pop();
  const valueEnd = keyEnd + lines.join('\n').trimEnd().length;
  const content = lines.map((line) => line.replace(/(^|\s)#.*/s, '').trim()).filter(Boolean);
  const isBlockList = lines[0]?.trim() === '' && content.every((line) => line.startsWith('- '));
  return {
    key: source.slice(0, keyEnd - 1).replace(/["'\s]/g, ''),
    value: isBlockList ? content.map((line) => line.slice(2).trim()) : content.join(' '),
    start: offset,
    end: offset + startOfNextLine(source, valueEnd),
    valueStart: offset + Math.min(valueEnd, source.length - rest.trimStart().length),
    valueEnd: offset + valueEnd,
    isLoose: true,
  };
}

/** The frontmatter's values on each client. `undefined` means that the client drops the frontmatter, with no error. */
export type ClientValues = Record<ClientVersion, Values | undefined>;

/** Claude Code ends frontmatter at the first `---`, wherever in a line it stands. */
export function clientRange(text: string): { start: number; end: number } | undefined {
  const start = /^\uFEFF?---\s*\n/.exec(text)?.[0].length;
  const end = start === undefined ? -1 : text.indexOf('---', start);
  return start === undefined || end === -1 ? undefined : { start, end };
}

/** A NUL, a carriage return alone, an indented line that begins with a colon, or half an escaped surrogate pair. */
export const FATAL_ON_NEWEST =
  /\0|\r(?!\n)|^[ \t]+:(?:\s|$)|\\ud[89ab]\w\w(?!\\ud[c-f])|(?<!\\ud[89ab]\w\w)\\ud[c-f]\w\w/im;

export function readAsClients(text: string, parse = parseFields): ClientValues {
  const range = clientRange(text);
  if (!range || range.end - range.start > LIMITS.frontmatterCharacters) return { oldest: undefined, newest: undefined };
  const source = text.slice(range.start, range.end);
  const strict = parse(source);
  const read = (client: ClientVersion): Values | undefined => valuesOn(client, strict) ?? readRepaired(client, source);
  const newest = FATAL_ON_NEWEST.test(source) ? undefined : read('newest');
  return {
    oldest: bomLength(text) ? undefined : read('oldest'),
    newest: newest && source.includes('<<') ? withMerges(newest) : newest,
  };
}

function valuesOn(client: ClientVersion, { value, error, duplicateAt }: ParsedFields): Values | undefined {
  if (error || (client === 'oldest' && duplicateAt !== undefined)) return undefined;
  return isRecord(value) ? value : {};
}

/** When YAML rejects frontmatter, Claude Code quotes the values that look troublesome and tries again. */
export function readRepaired(client: ClientVersion, source: string): Values | undefined {
  const read = (lines: string[], needsQuotes: (value: string) => boolean): Values | undefined =>
    valuesOn(client, parseFields(lines.map((line) => quoteValue(line, needsQuotes)).join('\n')));
  if (client === 'oldest') return read(source.split('\n'), (value) => TROUBLESOME.test(value));

  const untabbed = source.replace(/^\t+/gm, (tabs) => '  '.repeat(tabs.length));
  const repaired = read(untabbed.split('\n'), needsQuotesOnNewest);
  if (repaired || !source.includes('\r')) return repaired;
  // That repair passes over lines that end in CRLF. A last, more wary one takes them too.
  const lines = untabbed.split(/\r?\n/);
  const values = lines.flatMap((line) => SIMPLE_ENTRY.exec(line)?.[2] ?? []);
  const isAmbiguous = (value: string): boolean =>
    !QUOTED.test(value) && needsQuotesOnNewest(value) && AMBIGUOUS.test(value);
  return values.some(isAmbiguous) ? undefined : read(lines, needsQuotesOnNewest);
}

const SIMPLE_ENTRY = /^([a-zA-Z_-]+):\s+(\S.*)$/;
const QUOTED = /^(["']).*\1$/;
const TROUBLESOME = /[{}[\]*&#!|>%@`]/;
/** Values that could be YAML's own syntax: all but `[a] [b]` and `{{a}} b` of those that begin like it. */
const AMBIGUOUS = /^["'|>&!#]|^\*\S|\s#|^\[(?![^[\]']*\](?:\s+\[[^[\]']*\])*\s*$)|^\{(?!\{\w+\}\} [\w ]+$)/;

function needsQuotesOnNewest(value: string): boolean {
  const isFlowList = value.startsWith('[') && value.endsWith(']') && !parseFields(`list: ${value}\n`).error;
  return !isFlowList && (TROUBLESOME.test(value) || /: |^,[^:]*$/.test(value));
}

function quoteValue(line: string, needsQuotes: (value: string) => boolean): string {
  const [, key, value] = SIMPLE_ENTRY.exec(line) ?? [];
  if (value === undefined || QUOTED.test(value) || !needsQuotes(value)) return line;
  return `${key}: "${value.replace(/["\\]/g, '\\$&')}"`;
}
