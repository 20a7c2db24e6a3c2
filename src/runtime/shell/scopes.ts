import path from 'node:path';
import { commandMatches } from '../core/command-rule.ts';
import { FOLDER_VARIABLE, folderOf, type Restriction } from '../core/restriction.ts';
import { realPath } from '../files/resolve.ts';
import { type Argument, UNKNOWN } from './argument.ts';

/** The scope of a command rule, as written and in the form that commands are brought into for comparing. */
export interface CommandScope {
  written: string;
  pattern: string;
}

/** Stands for a space inside a word, so that the program `"git diff"` is not taken for `git` with `diff`. */
const INNER_SPACE = '\u0001';
/** Stands for a variable that has no value, and is found in no command. */
const NO_FOLDER = '\u0002';

export function prepareScopes(scopes: string[], restriction: Restriction): CommandScope[] {
  const slashed = (folder: string) => folder.replaceAll(path.sep, '/');
  // A folder behind a link has two names, and the skill's text may hold either.
  const spellings = [slashed, (folder: string) => slashed(realPath(folder))];

  return scopes.flatMap((written) => {
    const patterns = spellings.map((spell) => {
      const inWord = (folder?: string) => (folder ? glue(spell(folder)) : NO_FOLDER);
      const expanded = unquote(written)
        .replace(FOLDER_VARIABLE, (_, variable) => inWord(folderOf(restriction, variable)))
        .replace(/(?<=^| )~(?=\/)|\$HOME\b|\$\{HOME\}/g, () => inWord(restriction.locations.home));
      return expanded.replace(/\s+/g, ' ');
    });
    return [...new Set(patterns)].map((pattern) => ({ written, pattern }));
  });
}

/** Whether the scope covers the command, whatever its unknown parts turn out to be. */
export function covers({ pattern, written }: CommandScope, words: Argument[]): boolean {
  // Only the command's own text can show that it uses the same variable as the rule.
  if (/[$`]/.test(pattern) && commandMatches(written, words.map(({ source }) => source).join(' '))) return true;
  if (words[0]?.kind !== 'literal') return false;

  const command = words.map(comparable).join(' ');
  return commandMatches(pattern, command) && commandMatches(collapseDots(pattern), collapseDots(command));
}

function comparable({ text }: Argument): string {
  // An unknown part of a path may be `../..`, which cancels all that stands before it.
  const slash = text.indexOf('/');
  const last = text.lastIndexOf(UNKNOWN);
  return glue(slash !== -1 && slash < last ? text.slice(last) : text);
}

/** Keeps `scripts/*` from covering `scripts/../../bin/sh`. */
function collapseDots(line: string): string {
  const collapse = (word: string) => (word.includes('/..') ? path.posix.normalize(word) : word);
  return line.split(' ').map(collapse).join(' ');
}

function unquote(scope: string): string {
  return scope.replace(/"([^"]*)"|'([^']*)'|\\(.)/g, (_, double, single, escaped) => glue(double ?? single ?? escaped));
}

function glue(word: string): string {
  return word.replaceAll(' ', INNER_SPACE);
}
