import type { Argument } from './argument.ts';
import type { CommandScope } from './scopes.ts';

const OUTPUT_FLAG = /(^|[\s"'(`{,])--output(?![\w-])/;
const PRINTS_HISTORY =
  /^(diff|log|show|blame|shortlog|whatchanged|reflog|rev-list|range-diff|diff-(tree|index|files))$/;

/** With `--output`, `git diff` and its kin write any file. A rule covers that only if it names the flag. */
export function namesGitOutput({ written }: CommandScope, args: Argument[]): boolean {
  const writes = args.some(({ text, source }) => OUTPUT_FLAG.test(text) || OUTPUT_FLAG.test(source));
  return !writes || !args.some(({ text }) => PRINTS_HISTORY.test(text)) || written.includes('--output');
}
