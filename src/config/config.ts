import path from 'node:path';
import { isMap, isScalar, isSeq } from 'yaml';
import type { SupportFile } from '../claude/model.ts';
import { modelProblem } from '../claude/models.ts';
import { listEntries } from '../claude/permissions.ts';
import { UsageError } from '../errors.ts';
import { LIMITS } from '../limits.ts';
import { toolsProblem } from '../sandbox/tool-choice.ts';
import { lineAt } from '../text/lines.ts';
import { didYouMean } from '../text/nearest.ts';
import { relativePath } from '../text/paths.ts';
import { listed } from '../text/words.ts';
import { offsetOf, parseYaml } from '../text/yaml.ts';

export const CONFIG_FILE = 'skill-migrate.yaml';
export const CONFIG_FORMAT = 1;
const STRATEGIES = ['auto', 'fork', 'deny'] as const;
const LEVELS = ['error', 'warning', 'info', 'off'] as const;

export type Strategy = (typeof STRATEGIES)[number];

/** What the user has decided about a skill. */
export interface Choice {
  strategy?: Strategy;
  model?: string;
  /** Rules that the sandbox grants beyond `allowed-tools`. They are not pre-approved. */
  addTools?: string[];
  skip?: boolean;
  /** For a skill that loads both ways: the one to fork it for. */
  loadsAs?: 'project' | 'plugin';
  /** Whether scopes are enforced by the guard. The default is true. */
  guard?: boolean;
}

export interface Config {
  file: SupportFile;
  root: string;
  defaults: Choice;
  /** By name, path or glob. An exact entry beats a glob; otherwise the later one wins. */
  skills: { pattern: string; choice: Choice }[];
  agentsDir?: string;
  /** Severities of `check` rules, for all paths or those that match a glob. Later entries win. */
  rules: { rule: string; line: number; pattern?: string; level: (typeof LEVELS)[number] }[];
  /** Names or globs of agents that live in a user's home or in another plugin. */
  externalAgents: string[];
}

/** A YAML node with the key that it stands under, for messages. */
interface Entry {
  key: string;
  keyNode: unknown;
  node: unknown;
}

class ConfigError extends Error {
  readonly offset: number;

  constructor(node: unknown, message: string) {
    super(message);
    this.offset = offsetOf(node);
  }
}

export function parseConfig(file: SupportFile, root: string, cwd: string): Config {
  const config: Config = { file, root, defaults: {}, skills: [], rules: [], externalAgents: [] };
  const { text } = file;
  const fail = (offset: number, message: string): never => {
    throw new UsageError(`${relativePath(cwd, file.path)}:${lineAt(text ?? '', offset)}: ${message}`);
  };
  if (text === undefined) return file.problem ? fail(0, `The config cannot be read: ${file.problem}.`) : config;
  if (text.length > LIMITS.configCharacters)
    fail(0, `The config is longer than ${LIMITS.configCharacters} characters.`);
  const loneReturn = text.search(/\r(?!\n)/);
  if (loneReturn !== -1) fail(loneReturn, 'This line ends in a carriage return alone. Save it with LF or CRLF.');
  const { root: top, error, duplicateAt } = parseYaml(text);
  if (error) fail(error.offset, `The config is not valid YAML: ${error.message}.`);
  if (duplicateAt !== undefined) fail(duplicateAt, 'This key occurs twice.');
  try {
    readKeys({ key: 'the config', keyNode: top, node: top }, topLevelReaders(config, text));
    return config;
  } catch (thrown) {
    if (thrown instanceof ConfigError) return fail(thrown.offset, thrown.message);
    throw thrown;
  }
}

type Readers = Record<string, (entry: Entry) => unknown>;

function topLevelReaders(config: Config, text: string): Readers {
  const { strategy, model, guard } = choiceReaders(config.defaults);
  return {
    version: ({ keyNode, node }) => {
      if (String(scalarOf(node)) === String(CONFIG_FORMAT)) return;
      throw new ConfigError(keyNode, `This release reads "version: ${CONFIG_FORMAT}" only. Upgrade skill-migrate.`);
    },
    strategy,
    model,
    guard,
    'agents-dir': (entry) => Object.assign(config, { agentsDir: path.resolve(config.root, textOf(entry)) }),
    skills: (entry) => {
      for (const skill of entriesOf(entry)) {
        const choice: Choice = {};
        readKeys(skill, choiceReaders(choice));
        config.skills.push({ pattern: skill.key, choice });
      }
    },
    rules: (entry) => {
      for (const rule of entriesOf(entry)) {
        const common = { rule: rule.key, line: lineAt(text, offsetOf(rule.keyNode)) };
        if (!isMap(rule.node)) config.rules.push({ ...common, level: oneOf(rule, LEVELS) });
        else
          config.rules.push(...entriesOf(rule).map((at) => ({ ...common, pattern: at.key, level: oneOf(at, LEVELS) })));
      }
    },
    'external-agents': (entry) => config.externalAgents.push(...listOf(entry)),
  };
}

function choiceReaders(choice: Choice) {
  const set = (values: Choice): Choice => Object.assign(choice, values);
  return {
    strategy: (entry) => set({ strategy: oneOf(entry, STRATEGIES) }),
    model: (entry) => set({ model: modelOf(entry) }),
    'add-tools': (entry) => set({ addTools: toolsOf(entry) }),
    skip: (entry) => set({ skip: oneOf(entry, ['true', 'false']) === 'true' }),
    'loads-as': (entry) => set({ loadsAs: oneOf(entry, ['project', 'plugin']) }),
    guard: (entry) => set({ guard: oneOf(entry, ['true', 'false']) === 'true' }),
  } satisfies Readers;
}

function readKeys(parent: Entry, readers: Readers): void {
  for (const entry of entriesOf(parent)) {
    const keys = Object.keys(readers);
    if (!keys.includes(entry.key)) {
      const hint = didYouMean(entry.key, keys) || ` The keys here are ${listed(keys)}.`;
      throw new ConfigError(entry.keyNode, `Unknown key "${entry.key}".${hint}`);
    }
    readers[entry.key]?.(entry);
  }
}

function entriesOf({ key, keyNode, node }: Entry): Entry[] {
  if (node === null || scalarOf(node) === null) return [];
  if (!isMap(node)) throw new ConfigError(keyNode, `Expected keys and values in ${key}.`);
  return node.items.map((pair) => ({ key: String(scalarOf(pair.key)), keyNode: pair.key, node: pair.value }));
}

function scalarOf(node: unknown): unknown {
  return isScalar(node) ? node.value : undefined;
}

function textOf({ key, keyNode, node }: Entry): string {
  const value = scalarOf(node);
  if (value === undefined || value === null) throw new ConfigError(keyNode, `"${key}" needs one value.`);
  return String(value);
}

function listOf(entry: Entry): string[] {
  return listEntries(isSeq(entry.node) ? entry.node.items.map((node) => textOf({ ...entry, node })) : textOf(entry));
}

function oneOf<Word extends string>(entry: Entry, words: readonly Word[]): Word {
  const text = textOf(entry);
  const word = words.find((candidate) => candidate === text);
  if (word !== undefined) return word;
  throw new ConfigError(
    entry.node,
    `"${entry.key}" must be ${listed(words, 'or')}, not "${text}".${didYouMean(text, words)}`,
  );
}

function toolsOf(entry: Entry): string[] {
  const tools = listOf(entry);
  return checked(entry, tools, tools.length > 0 ? toolsProblem(tools.join(', ')) : undefined);
}

function modelOf(entry: Entry): string {
  return checked(entry, textOf(entry), modelProblem(textOf(entry)));
}

function checked<Value>({ node }: Entry, value: Value, problem: string | undefined): Value {
  if (problem) throw new ConfigError(node, problem);
  return value;
}
