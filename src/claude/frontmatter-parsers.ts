import { LIMITS } from '../base/limits.ts';
import { bomLength } from '../text/bytes.ts';
import { isRecord, type Values, withMerges } from '../text/yaml.ts';
import { type ParsedFields, parseFields } from '../text/yaml-fields.ts';
import type { ClientVersion } from './versions.ts';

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
