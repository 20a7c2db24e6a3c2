import { isMap, isNode, isScalar } from 'yaml';
import { cachedByText } from '../base/cached.ts';
import { isRecord, offsetOf, type ParsedYaml, parseYaml, type Values } from './yaml.ts';

/** Where a top-level key and its value stand in the source. */
export interface Position {
  key: string;
  keyStart: number;
  keyEnd: number;
  /** Empty for a key with no value. */
  valueRange: readonly [from: number, to: number];
}

export interface ParsedFields extends Omit<ParsedYaml, 'root'> {
  positions: Position[];
}

const KEY = /^(?!(?:true|false|null):)[a-z][\w-]{0,99}:(?=\s)/i;
const STARTS_A_FIELD = /\n(?=[^\s#-])/;
/** Anchors, directives and document markers reach beyond one field, and odd white space is judged by its surroundings. */
const REACHES_FAR = /(?:^|[\s[{,])&\S|^---|[^\S \r\n]|\r(?!\n)/m;
/** One line of text that holds none of YAML's syntax. */
const PLAIN_FIELD =
  /^([\w-]+): (?!(?:true|false|null)\r?\n)([a-z](?:[^\0-\x20:\x7f-\x9f\ufeff]|:(?=\S)| +(?=[^\s#]))*)\r?\n$/i;

/**
 * The same result as `parseWhole`, several times faster over many files. They share most of their fields, which
 * are parsed once, and the rest is mostly plain text. Values are shared, so they must not be changed.
 */
export function parseFields(source: string): ParsedFields {
  if (!source.endsWith('\n') || REACHES_FAR.test(source)) return parseWhole(source);
  const lines = source.slice(0, -1).split(STARTS_A_FIELD);
  if (!lines.every((line) => KEY.test(`${line}\n`))) return parseWhole(source);

  const result: ParsedFields & { value: Values } = { value: {}, positions: [] };
  let offset = 0;
  for (const line of lines) {
    const { value, error, duplicateAt, positions } = parseField(`${line}\n`);
    if (error) return { value: undefined, positions: [], error: { ...error, offset: offset + error.offset } };
    const [position] = positions;
    if (!position || positions.length > 1) return parseWhole(source);
    const { key, keyEnd, valueRange } = position;
    if (Object.hasOwn(result.value, key)) result.duplicateAt ??= offset;
    result.value[key] = (value as Values)[key];
    result.positions.push({
      key,
      keyStart: offset,
      keyEnd: offset + keyEnd,
      valueRange: [offset + valueRange[0], offset + valueRange[1]],
    });
    if (duplicateAt !== undefined) result.duplicateAt ??= offset + duplicateAt;
    offset += line.length + 1;
  }
  return result;
}

const parseField = cachedByText((source): ParsedFields => {
  const [, key, text] = PLAIN_FIELD.exec(source) ?? [];
  if (key === undefined || text === undefined) return parseWhole(source);
  const from = key.length + ': '.length;
  return {
    value: { [key]: text },
    positions: [{ key, keyStart: 0, keyEnd: key.length, valueRange: [from, from + text.length] }],
  };
});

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
