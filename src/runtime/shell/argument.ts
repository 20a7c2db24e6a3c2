import path from 'node:path';
import type { Word, WordPart } from 'unbash';
import { quote, refuse } from '../core/refusal.ts';

/** A word of a command, as far as it can be known before the command runs. */
export interface Argument {
  source: string;
  /** Without quotes, and with `UNKNOWN` for each part that the shell computes. */
  text: string;
  /** A `glob` becomes names that fit its text, `one` a single word, and `many` any words at all. */
  kind: 'literal' | 'glob' | 'one' | 'many';
}

/** No command may hold a control character, so nothing but a wildcard matches this. */
export const UNKNOWN = '\u0000';

/** The expansions that always give one number. */
export const NUMBER_VARIABLE = /^\$([?#$]|\{#\w+\})$/;

export function literal(text: string): Argument {
  return { source: text, text, kind: 'literal' };
}

export function mayBeFlag({ text, kind }: Argument): boolean {
  return kind === 'many' || text.startsWith('-') || (kind !== 'literal' && `${UNKNOWN}*?[`.includes(text.charAt(0)));
}

export function maySplit({ kind }: Argument): boolean {
  return kind === 'glob' || kind === 'many';
}

export function toArgument(word: Word, nativeHome: string): Argument {
  const home = nativeHome.replaceAll(path.sep, '/');
  const source = word.text;
  const parts = partsOf(word);
  let text = parts.map((part) => textOf(part, home)).join('');
  if (/^~(\/|$)/.test(source)) text = home + text.slice(1);
  // `~user` and `~+` are folders, and in zsh `=name` is the path of a program.
  else if (/^(~|=[^=])/.test(source)) text = UNKNOWN;

  const unquoted = unquotedText(word);
  if (hasBraces(unquoted)) return { source, text: text.replace(/\{.*/s, UNKNOWN), kind: 'many' };
  if (parts.some((part) => splits(part, home))) return { source, text, kind: 'many' };

  const isGlob = /[*?]|\[.*\]/s.test(unquoted);
  if (text.includes(UNKNOWN)) return { source, text, kind: isGlob ? 'many' : 'one' };
  // Before bash 5.2, `.*` matches `..`.
  if (isGlob) return { source, text: text.replace(/(?<=\/)\.\.?[*?[][^/]*/g, UNKNOWN), kind: 'glob' };
  return { source, text, kind: 'literal' };
}

/** Braces are expanded first, so they can assemble a substitution: `{$,}{x@P}`, or the backtick in `{Z..a}`. */
export function checkBraces(word: Word): void {
  const unquoted = unquotedText(word);
  if (hasBraces(unquoted) && /[$`]|\{\D\.\.\D(\.\.|\})/.test(unquoted)) {
    refuse(`cannot tell what ${quote(word.text)} expands to`);
  }
}

function hasBraces(unquoted: string): boolean {
  const open = unquoted.indexOf('{');
  return open !== -1 && /,|\.\./.test(unquoted.slice(open, unquoted.lastIndexOf('}') + 1));
}

function partsOf({ parts, text, value, pos, end }: Word): readonly WordPart[] {
  return parts ?? [{ type: 'Literal', text, value, pos, end }];
}

function unquotedText(word: Word): string {
  const isBare = ({ type }: WordPart) => type === 'Literal' || type === 'Glob' || type === 'BraceExpansion';
  return partsOf(word)
    .map((part) => (isBare(part) ? part.text.replace(/\\./gs, '_') : '_'))
    .join('');
}

function textOf(part: WordPart, home: string): string {
  switch (part.type) {
    case 'Literal':
    case 'Glob':
    case 'SingleQuoted':
      return part.value;
    case 'BraceExpansion':
      return part.text;
    case 'DoubleQuoted':
      return part.parts.map((child) => textOf(child, home)).join('');
    case 'AnsiCQuoted':
      // Shells differ on the escapes that give a character by its number.
      return /\\[^nt\\']/.test(part.text) ? UNKNOWN : part.value;
    case 'ProcessSubstitution':
      return `/dev/fd/${UNKNOWN}`;
    default:
      return isHome(part) ? home : UNKNOWN;
  }
}

function splits(part: WordPart, home: string): boolean {
  switch (part.type) {
    case 'SimpleExpansion':
    case 'ParameterExpansion':
      return isHome(part) ? /[\s*?[]/.test(home) : !NUMBER_VARIABLE.test(part.text);
    case 'CommandExpansion':
      return true;
    case 'DoubleQuoted':
      // "$@" and "${list[@]}" give several words in spite of their quotes.
      return part.parts.some(({ type, text }) => /^(Simple|Parameter)Expansion$/.test(type) && text.includes('@'));
    default:
      return false;
  }
}

function isHome({ text }: WordPart): boolean {
  return text === '$HOME' || text === '${HOME}';
}
