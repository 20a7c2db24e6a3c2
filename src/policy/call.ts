export type Fields = Record<string, unknown>;

/** One use of a tool, as Claude Code describes it to a PreToolUse hook. */
export interface Call {
  tool: string;
  input: Fields;
  isPlanning?: boolean;
}

export function requiredText(fields: Fields, key: string): string {
  return optionalText(fields, key) || refuse(`\`${key}\` is missing`);
}

export function optionalText(fields: Fields, key: string): string | undefined {
  const value = fields[key] ?? undefined;
  return value === undefined || typeof value === 'string' ? value : refuse(`\`${key}\` is not text`);
}

export function isRecord(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** What a caller can learn from a refusal, apart from its words. */
export interface Grounds {
  /** The first command that lacks a rule, word by word, unless a file or the syntax is the cause. */
  uncovered?: string[];
  /** What a further rule would have to cover. It may hold a secret, which `ruleFor` leaves out. */
  lacks?: Lack;
  /** The call would change what the sandbox rests on, such as settings or an agent. No wider list would let it pass. */
  isProtected?: boolean;
  /** What is protected is the guard's state or log, which not even the user's yes lets a skill change. */
  isSealed?: boolean;
}

/** A command with the variables that are set for it, a real file, or the scope itself. */
export type Lack = { words: string[]; settings: string[] } | { tool: string; file: string } | { scope: string };

/**
 * Ends the check of a call. The message is written for the model that made the call.
 * It is no `Error`: most of the model's questions end in one, and a stack trace costs more than the check.
 */
export class Refusal {
  message = '';
  grounds?: Grounds;
}

export function refuse(message: string, grounds?: Grounds): never {
  throw Object.assign(new Refusal(), { message, grounds });
}

/** Runs a check, and gives its refusal instead of throwing it. */
export function refusalOf(check: () => void): Refusal | undefined {
  try {
    return void check();
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** Shortens a piece of the call so that it fits in a reason. */
export function cite(text: string): string {
  return `\`${shorten(text.replace(/\s+/g, ' ').trim(), 100)}\``;
}

/** One word for a POSIX shell, which expands nothing in it. */
export function singleQuoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A character as JSON and YAML escape it within double quotes. */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** It never leaves half of a surrogate pair, which is not valid text. */
export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text;
}
