export const FORMAT = 2;

export const OUTSIDE = ['ask', 'refuse'] as const;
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
}

export type PolicyFault =
  { kind: 'not-json' } | { kind: 'other-format'; format: unknown } | { kind: 'bad-value'; key: string };

export type Parsed<Value> = { value: Value; fault?: undefined } | { value?: undefined; fault: PolicyFault };

/** For each key, whether a value will do. */
export type Shape<Value> = Record<keyof Value, (value: unknown) => boolean>;

export const isText = (value: unknown): value is string => typeof value === 'string';
const isTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const isFlag = (value: unknown): boolean => typeof value === 'boolean';
const oneOf = (choices: readonly unknown[]) => (value: unknown) => choices.includes(value);
export const optional = (test: (value: unknown) => boolean) => (value: unknown) => value === undefined || test(value);

export const TERMS: Shape<Terms> = {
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
