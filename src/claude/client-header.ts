import { LIMITS } from '../limits.ts';
import { bomLength } from '../text/bytes.ts';
import { isValues, type ParsedYaml, parseYaml, type Values } from '../text/yaml.ts';
import type { Client } from './versions.ts';

/** The header's values on each client. `undefined` means that the client drops the header, with no error. */
export type ClientValues = Record<Client, Values | undefined>;

type Parse = (source: string) => Pick<ParsedYaml, 'value' | 'error' | 'duplicateAt'>;

/** Claude Code ends a header at the first `---`, wherever in a line it stands. */
export function clientRange(text: string): { start: number; end: number } | undefined {
  const start = /^\uFEFF?---\s*\n/.exec(text)?.[0].length;
  const end = start === undefined ? -1 : text.indexOf('---', start);
  return start === undefined || end === -1 ? undefined : { start, end };
}

export function readAsClients(text: string, parse: Parse = parseYaml): ClientValues {
  const range = clientRange(text);
  if (!range || range.end - range.start > LIMITS.headerCharacters) return { oldest: undefined, newest: undefined };
  const source = text.slice(range.start, range.end);
  const strict = parse(source);
  const read = (client: Client): Values | undefined => valuesOn(client, strict) ?? readRepaired(client, source);
  return {
    oldest: bomLength(text) ? undefined : read('oldest'),
    newest: /\0|\r(?!\n)/.test(source) ? undefined : read('newest'),
  };
}

function valuesOn(client: Client, { value, error, duplicateAt }: ReturnType<Parse>): Values | undefined {
  if (error || (client === 'oldest' && duplicateAt !== undefined)) return undefined;
  return isValues(value) ? value : {};
}

/** When YAML rejects a header, Claude Code quotes the values that look troublesome and tries once more. */
export function readRepaired(client: Client, source: string): Values | undefined {
  const lines = source.split('\n').map(client === 'oldest' ? repairOnOldest : repairOnNewest);
  return valuesOn(client, parseYaml(lines.join('\n')));
}

const SIMPLE_ENTRY = /^([a-zA-Z_-]+):\s+(.+)$/;
const TROUBLESOME = /[{}[\]*&#!|>%@`]/;

function repairOnOldest(line: string): string {
  return quoteValue(line, (value) => TROUBLESOME.test(value));
}

function repairOnNewest(line: string): string {
  const untabbed = line.replace(/^\t+/, (tabs) => '  '.repeat(tabs.length));
  const isCrlf = untabbed.endsWith('\r');
  const needsQuotes = (value: string): boolean =>
    (TROUBLESOME.test(value) || /: |^,/.test(value)) && !isFlowList(value) && !(isCrlf && isBeyondCrlfRepair(value));
  // A block scalar with tabs for indentation survives in a CRLF file, as its `|` is not quoted.
  return quoteValue(isCrlf ? untabbed.slice(0, -1) : untabbed, needsQuotes);
}

function isFlowList(value: string): boolean {
  return value.startsWith('[') && value.endsWith(']') && Array.isArray(parseYaml(value).value);
}

function isBeyondCrlfRepair(value: string): boolean {
  return /^["'|>&!]|^\*\S|\s#|^[[{].*\||^\[[^\]]*$|^\{[^}]*$/.test(value);
}

function quoteValue(line: string, needsQuotes: (value: string) => boolean): string {
  const [, key, value] = SIMPLE_ENTRY.exec(line) ?? [];
  if (value === undefined || /^(["']).*\1$/.test(value) || !needsQuotes(value)) return line;
  return `${key}: "${value.replace(/["\\]/g, '\\$&')}"`;
}
