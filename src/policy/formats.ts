import { unicodeEscape } from './call.ts';

/** Of a policy. The guard's own files have a number of their own. */
const FORMAT = 2;

export const OUTSIDE = ['ask', 'refuse', 'log'] as const;
export const LASTS = ['turn', 'dialogue', 'session'] as const;
export const CHILDREN = ['free', 'list'] as const;

/** What every policy says, of a skill or of an agent. */
export interface Terms {
  /** The rules, with current tool names and one scope to a rule. */
  allow: string[];
  outside: (typeof OUTSIDE)[number];
  children: (typeof CHILDREN)[number];
  /** Chosen with `sandbox`: no other skill's list adds to it, and it reads only what it lists. */
  confined?: boolean;
}

/** What the guard holds a skill to from its invocation on. */
export interface SkillTerms extends Terms {
  lasts: (typeof LASTS)[number];
  /** The skill's file, from the folder that holds `hooks`, with forward slashes. An installed plugin's is looked up. */
  file?: string;
  /** A guide: it binds when the user types it, and not when Claude loads it. */
  typedOnly?: boolean;
  /** The agent that it forks to; `general-purpose` if it names none. */
  forksTo?: string;
  /** For a confined skill: the fingerprints of what may run outside the guard, by the skill's name without its plugin. */
  accepted?: Record<string, string[]>;
  /** The skill's own `allowed-tools` is read when it starts, and `allow` holds only what the user added. */
  listed?: boolean;
  /** For a policy that many skills share: one that declares itself background knowledge binds as under `typedOnly`. */
  sparesKnowledge?: boolean;
  /** The plugin that was confined as a whole, whose skills may call each other. */
  siblings?: string;
}

export type PolicyFault =
  { kind: 'not-json' } | { kind: 'other-format'; format: unknown } | { kind: 'bad-value'; key: string };

export type Parsed<Value> = { value: Value; fault?: undefined } | { value?: undefined; fault: PolicyFault };

/** For each key, whether a value will do. */
type Shape<Value> = Record<keyof Value, (value: unknown) => boolean>;

const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const oneOf = (choices: readonly unknown[]) => (value: unknown) => choices.includes(value);
const optional = (test: (value: unknown) => boolean) => (value: unknown) => value === undefined || test(value);

const TERMS: Shape<Terms> = {
  allow: isTexts,
  outside: oneOf(OUTSIDE),
  children: oneOf(CHILDREN),
  confined: optional(isFlag),
};

export const SKILL_TERMS: Shape<SkillTerms> = {
  ...TERMS,
  lasts: oneOf(LASTS),
  file: optional(isText),
  typedOnly: optional(isFlag),
  forksTo: optional(isText),
  accepted: optional((value) => value instanceof Object && Object.values(value).every(isTexts)),
  listed: optional(isFlag),
  sparesKnowledge: optional(isFlag),
  siblings: optional(isText),
};

/** What an alias's file holds. */
export const ALIAS: Shape<{ skill: string }> = { skill: isText };

/** An unknown key is a fault too, since a misspelt `confined` would loosen the policy. */
export function parseStored<Value>(json: string, shape: Shape<Value>, expected = FORMAT): Parsed<Value> {
  let stored: Record<string, unknown>;
  try {
    stored = { ...JSON.parse(json.trim()) };
  } catch {
    return { fault: { kind: 'not-json' } };
  }
  const { format, ...value } = stored;
  if (format !== expected) return { fault: { kind: 'other-format', format } };
  const tests = new Map<string, (value: unknown) => boolean>(Object.entries(shape));
  const key = [...tests.keys(), ...Object.keys(value)].find((name) => !tests.get(name)?.(value[name]));
  return key === undefined ? { value: value as Value } : { fault: { kind: 'bad-value', key } };
}

/** One line, with the keys in the order of the shape and without those that say nothing. */
export function formatStored<Value>(value: Value, shape: Shape<Value>): string {
  const entries = (Object.keys(shape) as (keyof Value)[]).map((key) => [key, value[key] || undefined]);
  return JSON.stringify({ format: FORMAT, ...Object.fromEntries(entries) });
}

/** As a clause that follows the file's name. */
export function describeFault(fault: PolicyFault): string {
  if (fault.kind === 'not-json') return 'is not JSON';
  if (fault.kind === 'bad-value') return `has a wrong, missing or unknown "${fault.key}"`;
  return `has format ${JSON.stringify(fault.format)}, where this release reads ${FORMAT}`;
}

/** What the guard holds an agent to. It is a comment in the agent's frontmatter, so neither travels without the other. */
export interface AgentTerms extends Terms {
  /** The folder of the agent's skill, from the folder that holds `agents`, with forward slashes. */
  skillDir?: string;
}

interface AgentPolicy extends AgentTerms {
  /** Format 1 has only `allow` and `skillDir`. It refuses, and leaves tools that take no scope to the agent's `tools`. */
  format: 1 | 2;
}

export const AGENT_POLICY_PREFIX = '# skill-migrate guard: ';

const FORMAT_1 = { allow: TERMS.allow, skillDir: optional(isText) };
const FORMAT_2: Shape<AgentTerms> = { ...TERMS, ...FORMAT_1 };

/** The backticks keep a formatter that takes frontmatter for Markdown, as Biome does, from rewriting `*` and `_`. */
export function agentPolicyLine(terms: AgentTerms): string {
  const json = formatStored(terms, FORMAT_2).replace(
    /[`\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]|(?<=-)-(?=-)/g,
    unicodeEscape,
  );
  return `${AGENT_POLICY_PREFIX}\`${json}\``;
}

/** Returns nothing for an agent that has no policy. */
export function parseAgentPolicy(agentText: string): Parsed<AgentPolicy> | undefined {
  const lines = frontmatterLines(agentText).filter((line) => line.startsWith(AGENT_POLICY_PREFIX));
  if (lines.length === 0) return undefined;
  // Two lines are not JSON.
  const stored = lines.map((line) => line.slice(AGENT_POLICY_PREFIX.length).trim()).join('\n');
  if (stored.startsWith('`')) {
    const { value, fault } = parseStored(stored.slice(1, -1), FORMAT_2);
    return fault ? { fault } : { value: { ...value, format: 2 } };
  }
  const { value, fault } = parseStored<Pick<AgentTerms, 'allow' | 'skillDir'>>(stored, FORMAT_1, 1);
  return fault ? { fault } : { value: { ...value, outside: 'refuse', children: 'free', format: 1 } };
}

/** The policy of an agent, if it has one that can be read. */
export function agentPolicyIn(agentText: string): AgentPolicy | undefined {
  return parseAgentPolicy(agentText)?.value;
}

/** The lines between the fences. The guard has no YAML parser, and needs none for what it looks up. */
export function frontmatterLines(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  const isFence = (line = '') => line.trimEnd() === '---';
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  return isFence(lines[0]) && end > 0 ? lines.slice(1, end) : [];
}

/** The value of a top-level key that holds one line of text. */
export function frontmatterText(text: string, key: string): string | undefined {
  const pattern = new RegExp(`^["']?${key}["']?\\s*:\\s*(?:[>|][+-]?\\s)?\\s*(["']?)(.*?)\\1[ \\t]*(?: #.*)?$`, 'm');
  return pattern.exec(frontmatterLines(text).join('\n'))?.[2];
}

/** One of these ends each prompt and refusal, for programs. They do not change between releases. */
export const MARKERS = {
  /** The call is outside the list. */
  outside: '[skill-migrate:outside]',
  /** The guard could not check the call: no Node, a broken policy, a crash, a client that is too old. */
  failed: '[skill-migrate:failed]',
  /** The model starts a skill that will bind the session. */
  start: '[skill-migrate:start]',
  /** A confined skill has a `!` line or a hook that the user has not accepted. */
  unaccepted: '[skill-migrate:unaccepted]',
} as const;

export type Marker = keyof typeof MARKERS;

export function markerIn(text: string): Marker | undefined {
  return (Object.keys(MARKERS) as Marker[]).find((marker) => text.includes(MARKERS[marker]));
}

/** The user's message that ends every restriction of the session. */
export const RELEASE = 'release skill';
