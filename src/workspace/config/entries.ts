import { isMap, isScalar, isSeq } from 'yaml';
import { listEntries } from '../../claude/permissions.ts';
import { didYouMean } from '../../text/nearest.ts';
import { listed } from '../../text/words.ts';
import { offsetOf } from '../../text/yaml.ts';

/** A YAML node with the key that it stands under, for messages. */
export interface Entry {
  key: string;
  keyNode: unknown;
  node: unknown;
}

export type Readers = Record<string, (entry: Entry) => unknown>;

export class ConfigError extends Error {
  readonly offset: number;

  constructor(node: unknown, message: string) {
    super(message);
    this.offset = offsetOf(node);
  }
}

export function readKeys(parent: Entry, readers: Readers): void {
  for (const entry of entriesOf(parent)) {
    const keys = Object.keys(readers);
    if (!keys.includes(entry.key)) {
      const hint = didYouMean(entry.key, keys) || ` The keys here are ${listed(keys)}.`;
      throw new ConfigError(entry.keyNode, `Unknown key "${entry.key}".${hint}`);
    }
    readers[entry.key]?.(entry);
  }
}

export function entriesOf({ key, keyNode, node }: Entry): Entry[] {
  if (node === null || scalarOf(node) === null) return [];
  if (!isMap(node)) throw new ConfigError(keyNode, `Expected keys and values in ${key}.`);
  return node.items.map((pair) => ({ key: String(scalarOf(pair.key)), keyNode: pair.key, node: pair.value }));
}

export function scalarOf(node: unknown): unknown {
  return isScalar(node) ? node.value : undefined;
}

export function textOf({ key, keyNode, node }: Entry): string {
  const value = scalarOf(node);
  if (value === undefined || value === null) throw new ConfigError(keyNode, `"${key}" needs one value.`);
  return String(value);
}

export function listOf(entry: Entry): string[] {
  return listEntries(isSeq(entry.node) ? entry.node.items.map((node) => textOf({ ...entry, node })) : textOf(entry));
}

export function oneOf<Word extends string>(entry: Entry, words: readonly Word[]): Word {
  const text = textOf(entry);
  const word = words.find((candidate) => candidate === text);
  if (word !== undefined) return word;
  throw new ConfigError(
    entry.node,
    `"${entry.key}" must be ${listed(words, 'or')}, not "${text}".${didYouMean(text, words)}`,
  );
}

export function checked<Value>({ node }: Entry, value: Value, problem: string | undefined): Value {
  if (problem) throw new ConfigError(node, problem);
  return value;
}
