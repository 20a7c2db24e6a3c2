import path from 'node:path';
import { isMap } from 'yaml';
import { UsageError } from '../../base/errors.ts';
import { LIMITS } from '../../base/limits.ts';
import { modelProblem } from '../../claude/models.ts';
import type { SupportFile } from '../../claude/types.ts';
import { CHILDREN, LASTS, OUTSIDE, type SkillTerms } from '../../runtime/policy/format.ts';
import { lineAt } from '../../text/lines.ts';
import { relativePath } from '../../text/paths.ts';
import { offsetOf, parseYaml } from '../../text/yaml.ts';
import {
  ConfigError,
  checked,
  type Entry,
  entriesOf,
  listOf,
  oneOf,
  type Readers,
  readKeys,
  scalarOf,
  textOf,
} from './entries.ts';
import { limitProblem } from './tool-list.ts';

export const CONFIG_FILE = 'skill-migrate.yaml';
export const CONFIG_FORMAT = 1;
export const STRATEGIES = ['auto', 'fork', 'guard', 'deny'] as const;
const LEVELS = ['error', 'warning', 'info', 'off'] as const;

export type Strategy = (typeof STRATEGIES)[number];

/** What the user has decided about a skill. */
export interface Choice {
  strategy?: Strategy;
  model?: string;
  /** Whether `model` is written into the skill itself where an agent's model would have no effect. */
  forceModel?: boolean;
  /** Rules that the sandbox grants beyond `allowed-tools`. They are not pre-approved. */
  addTools?: string[];
  /** The skill's limit, whatever it lists. Unlike `allowed-tools`, it approves nothing. */
  tools?: string[];
  /** What the guard does with a call outside the list, how long it binds, and whether it binds agents that the skill starts. */
  outside?: SkillTerms['outside'];
  lasts?: SkillTerms['lasts'];
  children?: SkillTerms['children'];
  skip?: boolean;
  /** For a skill that loads both ways: the one to fork it for. */
  loadsAs?: 'project' | 'plugin';
  /** Whether the guard may be used. The default is true. */
  guard?: boolean;
}

export interface Config {
  file: SupportFile;
  root: string;
  defaults: Choice;
  /** By name, path or glob. An exact entry beats a glob; otherwise the later one wins. */
  skills: { pattern: string; line: number; choice: Choice }[];
  agentsDir?: string;
  /** Severities of `check` rules, for all paths or those that match a glob. Later entries win. */
  rules: { rule: string; line: number; pattern?: string; level: (typeof LEVELS)[number] }[];
  /** Names or globs of agents that live in a user's home or in another plugin. */
  externalAgents: string[];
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

export function topLevelReaders(config: Config, text: string): Readers {
  const {
    strategy,
    model,
    'force-model': forceModel,
    outside,
    lasts,
    children,
    guard,
  } = choiceReaders(config.defaults);
  return {
    version: ({ keyNode, node }) => {
      if (String(scalarOf(node)) === String(CONFIG_FORMAT)) return;
      throw new ConfigError(keyNode, `This release reads "version: ${CONFIG_FORMAT}" only. Upgrade skill-migrate.`);
    },
    strategy,
    model,
    'force-model': forceModel,
    outside,
    lasts,
    children,
    guard,
    'agents-dir': (entry) => Object.assign(config, { agentsDir: path.resolve(config.root, textOf(entry)) }),
    skills: (entry) => {
      for (const skill of entriesOf(entry)) {
        const choice: Choice = {};
        readKeys(skill, choiceReaders(choice));
        config.skills.push({ pattern: skill.key, line: lineAt(text, offsetOf(skill.keyNode)), choice });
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

export function choiceReaders(choice: Choice) {
  const set = (values: Choice): Choice => Object.assign(choice, values);
  return {
    strategy: (entry) => set({ strategy: oneOf(entry, STRATEGIES) }),
    model: (entry) => set({ model: modelOf(entry) }),
    'force-model': (entry) => set({ forceModel: flagOf(entry) }),
    'add-tools': (entry) => set({ addTools: toolsOf(entry) }),
    tools: (entry) => set({ tools: toolsOf(entry) }),
    outside: (entry) => set({ outside: oneOf(entry, OUTSIDE) }),
    lasts: (entry) => set({ lasts: oneOf(entry, LASTS) }),
    children: (entry) => set({ children: oneOf(entry, CHILDREN) }),
    skip: (entry) => set({ skip: flagOf(entry) }),
    'loads-as': (entry) => set({ loadsAs: oneOf(entry, ['project', 'plugin']) }),
    guard: (entry) => set({ guard: flagOf(entry) }),
  } satisfies Readers;
}

function flagOf(entry: Entry): boolean {
  return oneOf(entry, ['true', 'false']) === 'true';
}

function toolsOf(entry: Entry): string[] {
  const tools = listOf(entry);
  return checked(entry, tools, tools.length > 0 ? limitProblem(tools.join(', ')) : undefined);
}

function modelOf(entry: Entry): string {
  return checked(entry, textOf(entry), modelProblem(textOf(entry)));
}
