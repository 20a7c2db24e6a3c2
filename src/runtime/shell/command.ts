import type { Assignment, Command, CommandArgument } from 'unbash';
import { quote, Refusal, refuse } from '../core/refusal.ts';
import { type Argument, literal, toArgument, UNKNOWN } from './argument.ts';
import { checkVariableNames, HARMLESS, hasForm } from './builtins.ts';
import { checkFind, namesFindActions } from './find.ts';
import { isReadOnlyGit, namesGitOutput } from './git.ts';
import { checkProtectedOperands } from './protected-operands.ts';
import { PLAIN_READERS, READERS } from './readers.ts';
import { checkReader } from './reading.ts';
import { CONTAINER_REPORTS, REPORTS } from './reports.ts';
import { covers } from './scopes.ts';
import { eitherOf, foldersAfterCd, keptToProject, type Shell } from './shell.ts';
import { checkVariable, isHarmlessSetting } from './variables.ts';
import { unwrap } from './wrappers.ts';

/** The programs that Claude Code lets `xargs` start without a rule. */
const XARGS_READERS = /^([ef]?grep|head|tail|wc)$/;

/** A program that only a rule of its own can let pass. */
export class UncoveredCommand extends Refusal {
  readonly words: string[];

  constructor(words: Argument[]) {
    const sources = words.map(({ source }) => source);
    super(`no rule covers ${quote(sources.join(' '))}`);
    this.words = sources;
  }
}

/** Checks what a simple command runs. Its substitutions and redirects are checked on their own. */
export function checkCommand(command: Command, shell: Shell): void {
  const assignments = command.prefix.filter((node) => node.type === 'Assignment');
  const words = wordsOf(command, shell);
  if (words.length === 0) {
    for (const { name } of assignments) checkVariable(name, shell);
    return;
  }

  const isHarmlessHere = ({ name }: Assignment) =>
    isHarmlessSetting(name) || (name === 'IFS' && command.name?.text === 'read');
  const setting = assignments.find((assignment) => !isHarmlessHere(assignment));
  if (!setting) {
    checkProgram(words, shell);
  } else if (!isCoveredWithSettings(assignments, words, shell)) {
    refuse(`no rule covers running a command with ${quote(setting.name)} set`);
  }
  followFolder(words, shell);
}

export function wordsOf({ name, args }: Command, shell: Shell): Argument[] {
  return name ? [name, ...args].map((node) => argumentOf(node, shell)) : [];
}

export function isCovered(words: Argument[], { scopes }: Shell): boolean {
  const [name, ...args] = words;
  const program = name?.text.split('/').at(-1);
  const namesWrites = program === 'find' ? namesFindActions : program === 'git' ? namesGitOutput : () => true;
  return scopes.some((scope) => covers(scope, words) && namesWrites(scope, args));
}

function checkProgram(words: Argument[], shell: Shell): void {
  const [first, ...args] = words;
  const name = first?.kind === 'literal' ? first.text : UNKNOWN;
  checkVariableNames(name, args, shell);
  checkProtectedOperands(words, shell);
  if (isCovered(words, shell) || hasForm(HARMLESS, name, args) || isReadOnly(name, args, shell)) return;

  const inner = unwrap(words);
  const reader = READERS.get(name);
  const plainReader = shell.isPlain && PLAIN_READERS.get(name);
  const staysPlain = name !== 'xargs' || XARGS_READERS.test(inner?.[0]?.text ?? '');
  if (inner) checkProgram(inner, staysPlain ? shell : { ...shell, isPlain: false });
  else if (reader) checkReader(name, reader, args, shell);
  else if (plainReader) checkReader(name, plainReader, args, keptToProject(shell));
  else if (name === 'find') checkFind(args, shell);
  else throw new UncoveredCommand(words);
}

/** These do more than read the files that they are given, so a list without any Bash rule does not bring them. */
function isReadOnly(name: string, args: Argument[], shell: Shell): boolean {
  if (!shell.isPlain || shell.scopes.length === 0) return false;
  if (args.some(({ kind }) => kind !== 'literal')) return false;
  if (hasForm(REPORTS, name, args)) return true;
  if (shell.restriction.isConfined) return false;
  return name === 'git' ? isReadOnlyGit(args, keptToProject(shell)) : hasForm(CONTAINER_REPORTS, name, args);
}

/** The rule must spell out each variable and then the program, or `pod*` would cover `pod=1 rm`. */
function isCoveredWithSettings(assignments: Assignment[], words: Argument[], shell: Shell): boolean {
  const settings = assignments.map((assignment) => argumentOf(assignment, shell));
  return shell.scopes.some((scope) => {
    const patterns = scope.pattern.split(' ');
    const command = { ...scope, pattern: patterns.slice(settings.length).join(' ') };
    const isSpelledOut = ({ text }: Argument, index: number) => {
      const pattern = patterns[index] ?? '';
      return /^\w+=/.test(pattern) && covers({ written: '', pattern }, [literal(text)]);
    };
    return settings.every(isSpelledOut) && isCovered(words, { ...shell, scopes: [command] });
  });
}

function followFolder(words: Argument[], shell: Shell): void {
  const [name, ...args] = words;
  const inner = unwrap(words);
  if (inner) followFolder(inner, shell);
  else if (name?.text === 'cd') shell.folders = eitherOf(shell.folders, foldersAfterCd(args, shell));
  else if (/^(pushd|popd|source|\.|eval)$/.test(name?.text ?? '')) shell.folders = undefined;
}

function argumentOf(node: CommandArgument, shell: Shell): Argument {
  const { home } = shell.restriction.locations;
  if (node.type === 'Word') return toArgument(node, home);
  const value = node.value.type === 'Word' ? toArgument(node.value, home).text : UNKNOWN;
  const text = `${node.name}${node.append ? '+' : ''}=${value}`;
  return { source: node.text, text, kind: value.includes(UNKNOWN) ? 'one' : 'literal' };
}
