import { quote, refuse } from '../core/refusal.ts';
import { type Argument, literal, mayBeFlag } from './argument.ts';
import type { CommandScope } from './scopes.ts';
import { checkFile, LIST, type Shell } from './shell.ts';

const ACTION = /^-(exec|execdir|ok|okdir|delete|fls|fprint[0f]?)$/;
const TEST_WITH_VALUE =
  /^-(i?(l?name|path|regex|wholename)|regextype|type|m(ax|in)depth|size|[acm](time|min)|[ac]?newer|newer[acm]t|samefile|links|inum|perm|user|group|printf)$/;
const PLAIN_TERM =
  /^([()!]|-(a|and|o|or|not|true|false|empty|(execut|read|writ)able|nouser|daystart|depth|xdev|mount|prune|print0?|ls|quit))$/;

/** As in Claude Code, `find:*` does not cover what runs, deletes or writes. A rule must name that action. */
export function namesFindActions({ written }: CommandScope, args: Argument[]): boolean {
  const named = written.split(/[\s:]+/);
  return withoutValues(args).every((arg) =>
    arg.kind === 'literal' ? !ACTION.test(arg.text) || named.includes(arg.text) : !mayBeFlag(arg),
  );
}

/** Checks a `find` that no rule covers: it may only list, and only where the skill may. */
export function checkFind(args: Argument[], shell: Shell): void {
  const firstTerm = args.findIndex((arg) => mayBeFlag(arg) || PLAIN_TERM.test(arg.text));
  const starts = firstTerm === -1 ? args : args.slice(0, firstTerm);

  for (const { text, source } of withoutValues(args.slice(starts.length))) {
    const onlyLists = PLAIN_TERM.test(text) || TEST_WITH_VALUE.test(text);
    if (!onlyLists) refuse(`no rule covers \`find\` with ${quote(source)}`);
  }
  for (const start of starts.length > 0 ? starts : [literal('.')]) checkFile(LIST, start, shell);
}

/** Drops the value of each test, such as the pattern after `-name`. An action's name is never taken for one. */
function withoutValues(args: Argument[]): Argument[] {
  return args.filter(({ text, kind }, index) => {
    const [flag = '', before = ''] = [args[index - 1]?.text, args[index - 2]?.text];
    const isValue = TEST_WITH_VALUE.test(flag) && (kind === 'literal' || (kind === 'one' && isComplete(before)));
    return !isValue || ACTION.test(text);
  });
}

/** Whether the word cannot be a test that takes the next word as its value. */
function isComplete(text: string): boolean {
  return PLAIN_TERM.test(text) || !/^-\D/.test(text);
}
