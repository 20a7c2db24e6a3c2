import { quote, refuse } from '../core/refusal.ts';
import { type Argument, mayBeFlag, maySplit } from './argument.ts';
import type { Shell } from './shell.ts';
import { checkVariable } from './variables.ts';

/** Programs, each with the form that its arguments must have. A space in an argument, or an empty one, reads as `_`. */
export type Forms = Map<string, RegExp>;

export const ANY = /^/;

/** Commands that touch no file's content, and pass in any script. */
export const HARMLESS: Forms = new Map([
  [':', ANY],
  ['[', ANY],
  ['basename', ANY],
  ['break', /^\d*$/],
  ['cd', ANY],
  ['command', /^-[vV] /],
  ['continue', /^\d*$/],
  ['date', /^(-u|-I[a-z]*|(-u )?\+[^ ]*)?$/],
  ['dirname', ANY],
  ['echo', ANY],
  ['exit', /^\d*$/],
  ['false', ANY],
  ['printf', ANY],
  ['pwd', ANY],
  ['read', ANY],
  ['set', /^([-+](?=\w)[eux]*(o pipefail)?( |$))+$/],
  ['sleep', ANY],
  ['test', ANY],
  ['tr', ANY],
  ['true', ANY],
  ['which', ANY],
]);

export function hasForm(forms: Forms, name: string, args: Argument[]): boolean {
  const form = forms.get(name);
  const line = args.map(({ text, kind }) => (kind === 'many' ? '? ?' : text.replaceAll(' ', '_') || '_')).join(' ');
  return form?.test(line) ?? false;
}

/**
 * Some builtins take the name of a variable. They can set `PATH`, and they run the substitution in a name
 * such as `a[$(…)]`, so these checks hold even where a rule grants the builtin.
 */
export function checkVariableNames(name: string, args: Argument[], shell: Shell): void {
  if (name === 'read') checkRead(args, shell);
  if (name === 'printf') checkPrintf(args);
  if (name === 'test' || name === '[') checkTest(args);
}

function checkRead(args: Argument[], shell: Shell): void {
  for (const { text } of args) {
    if (text === '-r') continue;
    if (text.startsWith('-')) refuse('`read` may have no flag but `-r`');
    checkVariable(text, shell);
  }
}

function checkPrintf([format]: Argument[]): void {
  if (format && (format.kind !== 'literal' || /^-v|%[^a-zA-Z%]*[hjlLtz]*n/.test(format.text))) {
    refuse('`printf` needs a fixed format, and may not set a variable');
  }
}

function checkTest(args: Argument[]): void {
  for (const [index, arg] of args.entries()) {
    if (maySplit(arg)) refuse(`put ${quote(arg.source)} in double quotes`);
    const next = args[index + 1];
    const mayAskForVariable = arg.kind === 'literal' ? arg.text === '-v' : mayBeFlag(arg);
    if (mayAskForVariable && next && (next.kind !== 'literal' || next.text.includes('['))) {
      refuse(`cannot tell what testing ${quote(next.source)} runs`);
    }
  }
}
