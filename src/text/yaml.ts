import { isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, Lexer, Parser, parseDocument } from 'yaml';
import { cachedByText } from '../base/collections.ts';
import { LIMITS } from '../base/errors.ts';
import { isRecord } from '../policy/call.ts';
import { parsePlainYaml, withoutQuoted } from './plain-yaml.ts';

export { isRecord };

export type Values = Record<string, unknown>;

interface ParsedYaml {
  /** The top node of the syntax tree. */
  root?: unknown;
  value: unknown;
  error?: { offset: number; message: string; isLimit: boolean };
  /** Where a key first occurs a second time. The last value wins in `value`. */
  duplicateAt?: number;
}

const UNRESOLVED_ALIAS = 'Unresolved alias';
const TOO_DEEP = `it is nested more than ${LIMITS.yamlDepth} levels deep`;
/** Each level takes one of `[{:?-`, so a source with few of them cannot be nested deeply enough to fill the stack. */
const MAY_BE_DEEP = /^(?:[^[{:?-]*[[{:?-]){200}/;

/** Parses within the stated limits, and never throws. */
export function parseYaml(source: string): ParsedYaml {
  const deepAt = MAY_BE_DEEP.test(source) ? farTooDeepAt(source) : undefined;
  if (deepAt !== undefined) return refused(TOO_DEEP, deepAt, true);
  // The library's own search for duplicate keys takes quadratic time.
  const document = parseDocument(source, { uniqueKeys: false, prettyErrors: false, logLevel: 'error' });
  const { tooDeepAt, duplicateAt } = inspect(document.contents);
  if (tooDeepAt !== undefined) return refused(TOO_DEEP, tooDeepAt, true);
  const [error] = document.errors;
  if (error) return refused(error.message, error.pos[0], false);
  try {
    return { root: document.contents, value: document.toJS({ maxAliasCount: LIMITS.yamlAliases }), duplicateAt };
  } catch (thrown) {
    const { message } = thrown as Error;
    const isLimit = !message.startsWith(UNRESOLVED_ALIAS);
    return refused(isLimit ? `its aliases expand more than ${LIMITS.yamlAliases} times` : message, 0, isLimit);
  }
}

function refused(message: string, offset: number, isLimit: boolean): ParsedYaml {
  return { value: undefined, error: { offset, message, isLimit } };
}

/** Building a document recurses, and Node may abort at the end of its stack. The syntax alone is read in a loop. */
function farTooDeepAt(source: string): number | undefined {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > 2 * LIMITS.yamlDepth) return parser.offset;
  }
  return undefined;
}

function inspect(root: unknown): { tooDeepAt?: number; duplicateAt?: number } {
  const found: ReturnType<typeof inspect> = {};
  const visit = (node: unknown, openAnchors: unknown[]): void => {
    // An alias inside its own anchor is nested without end.
    const isTooDeep = isAlias(node) ? openAnchors.includes(node.source) : openAnchors.length >= LIMITS.yamlDepth;
    if (isTooDeep && (isAlias(node) || isCollection(node))) found.tooDeepAt ??= offsetOf(node);
    if (isTooDeep || !isCollection(node)) return;
    const keys = new Set<unknown>();
    for (const item of node.items) {
      for (const child of isPair(item) ? [item.key, item.value] : [item]) visit(child, [...openAnchors, node.anchor]);
      if (!isMap(node) || !isPair(item) || !isScalar(item.key)) continue;
      if (keys.has(item.key.value)) found.duplicateAt ??= offsetOf(item.key);
      keys.add(item.key.value);
    }
  };
  visit(root, []);
  return found;
}

/** Applies YAML's merge key, `<<`, at every level. A map's own keys win, then those of the first map merged. */
export function withMerges(values: Values): Values {
  const resolve = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(resolve) : isRecord(value) ? withMerges(value) : value;
  const { '<<': merged, ...own } = Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, resolve(value)]),
  );
  return Object.assign({}, ...[merged].flat().filter(isRecord).reverse(), own);
}

export function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

/** The value of a node as it is written: an alias stands for nothing, and a `Map` keeps keys such as `2024` in order. */
export function writtenValue(node: unknown): unknown {
  if (isMap(node)) return new Map(node.items.map(({ key, value }) => [String(writtenValue(key)), writtenValue(value)]));
  if (isSeq(node)) return node.items.map(writtenValue);
  return isScalar(node) ? node.value : node === null ? null : undefined;
}

/** The nodes of the key and the value that `keys` lead to. */
export function pairAt(root: unknown, keys: readonly string[]): { key: unknown; value: unknown } {
  const step = (pair: ReturnType<typeof pairAt>, name: string): typeof pair =>
    (isMap(pair.value) && pair.value.items.find(({ key }) => String(writtenValue(key)) === name)) || pair;
  return keys.reduce(step, { key: root, value: root });
}

/** Where a top-level key and its value stand in the source. */
interface Position {
  key: string;
  keyStart: number;
  keyEnd: number;
  /** Empty for a key with no value. */
  valueRange: readonly [from: number, to: number];
}

export interface ParsedFields extends Omit<ParsedYaml, 'root'> {
  positions: Position[];
}

const KEY = /^(?!(?:true|false|null):)("?)[a-z][\w-]{0,99}\1:(?=\s)/i;
const STARTS_A_FIELD = /\n(?=[^\s#-])/;
/** Document markers reach beyond one field, and odd white space is judged by its surroundings. */
const REACHES_FAR = /^---|[^\S \r\n]|\r(?!\n)/m;

/**
 * The same result as `parseWhole`, several times faster over many files. They share most of their fields, which
 * are parsed once, and the rest is mostly plain YAML. Values are shared, so they must not be changed.
 */
export function parseFields(source: string): ParsedFields {
  const parts = source.endsWith('\n') ? source.slice(0, -1).split(STARTS_A_FIELD) : [];
  const fields = parts
    .map((part) => (UNSHARED.test(part) ? parseField : parseSharedField)(part))
    .filter((field) => field !== undefined);
  if (parts.length === 0 || fields.length < parts.length) return parseWhole(source);

  const result: ParsedFields & { value: Values } = { value: {}, positions: [] };
  let offset = 0;
  for (const { parsed, length } of fields) {
    const { value, error, duplicateAt, positions } = parsed;
    // The anchor may stand in another field.
    if (error?.message.startsWith(UNRESOLVED_ALIAS)) return parseWhole(source);
    if (error) return { value: undefined, positions: [], error: { ...error, offset: offset + error.offset } };
    const [position] = positions;
    if (!position || positions.length > 1) return parseWhole(source);
    const { key, keyEnd, valueRange } = position;
    if (Object.hasOwn(result.value, key)) result.duplicateAt ??= offset;
    result.value[key] = (value as Values)[key];
    const [from, to] = valueRange;
    result.positions.push({ key, keyStart: offset, keyEnd: offset + keyEnd, valueRange: [offset + from, offset + to] });
    if (duplicateAt !== undefined) result.duplicateAt ??= offset + duplicateAt;
    offset += length;
  }
  return result;
}

/** `argument-hint: [a] [b]` is the one error that is common, as Claude Code's manual has it. */
const HINT = /^[\w-]+: \[[a-z][\w-]*\](?: \[[a-z][\w-]*\])+\r?\n$/;
const TWO_LISTS = 'Unexpected flow-seq-start at node end';

/** Nothing, for a field that cannot be read apart from the others. */
function parseField(part: string): { parsed: ParsedFields; length: number } | undefined {
  const source = `${part}\n`;
  return KEY.test(source) && !REACHES_FAR.test(source)
    ? { parsed: parseAlone(source), length: source.length }
    : undefined;
}

/** Each file has its own of these, which would only push the shared fields out of the cache. */
const UNSHARED = /^(?:name|description|agent):/;
const parseSharedField = cachedByText(parseField);

const COMMENTS_BELOW = /^(.*\n)(?:#.*\n)+$/;

function parseAlone(field: string): ParsedFields {
  const source = COMMENTS_BELOW.exec(field)?.[1] ?? field;
  const keyEnd = source.indexOf(':');
  const [key, written] = [source.slice(0, keyEnd).replaceAll('"', ''), source.slice(keyEnd + 1).trim()];
  if (HINT.test(source)) return { ...refused(TWO_LISTS, source.indexOf('] [') + 2, false), positions: [] };
  // Only the library knows where a value ends that has a comment in or after it.
  const hasComment = /\s#/.test(written.startsWith('{') ? withoutQuoted(source) : source);
  const value = written === '' || hasComment ? undefined : parsePlainYaml(source);
  if (!value) return parseWhole(field);
  const to = source.trimEnd().length;
  return { value, positions: [{ key, keyStart: 0, keyEnd, valueRange: [to - written.length, to] }] };
}

export function parseWhole(source: string): ParsedFields {
  const { root, ...parsed } = parseYaml(source);
  const pairs = isMap(root) && isRecord(parsed.value) ? root.items : [];
  const positions = pairs.flatMap(({ key, value }): Position[] => {
    if (!isScalar(key)) return [];
    const keyEnd = key.range?.[1] ?? 0;
    const [from = keyEnd, to = keyEnd] = (isNode(value) && value.range) || [];
    return [{ key: String(key.value), keyStart: offsetOf(key), keyEnd, valueRange: [from, to] }];
  });
  return { ...parsed, positions };
}
