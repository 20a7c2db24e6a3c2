import { quote, refuse } from '../core/refusal.ts';
import type { Access } from '../files/access.ts';
import { realPath } from '../files/resolve.ts';
import { isInProject, projectFolders } from '../files/worktree.ts';
import { type Argument, literal } from './argument.ts';
import { GIT_READERS } from './git-readers.ts';
import { parseArguments } from './options.ts';
import type { CommandScope } from './scopes.ts';
import { checkFile, type Shell } from './shell.ts';

const OUTPUT_FLAG = /(^|[\s"'(`{,])--output(?![\w-])/;
const PRINTS_HISTORY =
  /^(diff|log|show|blame|shortlog|whatchanged|reflog|rev-list|range-diff|diff-(tree|index|files))$/;
const READ_FOLDER: Access = { verb: 'search', tools: ['Read'] };
/** This placeholder in a format runs the program that checks signatures. */
const SIGNATURE = /%[-+ ]?G/;

/** With `--output`, `git diff` and its kin write any file. A rule covers that only if it names the flag. */
export function namesGitOutput({ written }: CommandScope, args: Argument[]): boolean {
  const writes = args.some(({ text, source }) => OUTPUT_FLAG.test(text) || OUTPUT_FLAG.test(source));
  return !writes || !args.some(({ text }) => PRINTS_HISTORY.test(text)) || written.includes('--output');
}

/** Whether git only reads with these arguments. Refuses if the skill may not see what it would show. */
export function isReadOnlyGit(args: Argument[], shell: Shell): boolean {
  const words = args.map(({ text }) => text);
  const name = [words.slice(0, 2).join(' '), words[0] ?? ''].find((candidate) => GIT_READERS.has(candidate)) ?? '';
  const reader = GIT_READERS.get(name);
  if (!reader || words[0]?.includes(' ') || words.some((word) => SIGNATURE.test(word))) return false;

  const rest = args.slice(name.split(' ').length);
  const { flags, operands } = parseArguments(`git ${name}`, { flags: reader.flags, strict: true }, rest);
  const hasAny = (names: string[] = []) => names.some((flag) => flags.includes(flag));
  if (reader.createsRefs && operands.length > 0 && !hasAny(['-l', '--list'])) return false;
  if (reader.operands?.test(operands.map(({ text }) => text).join(' ')) === false) return false;

  checkRepository(name, shell);
  if (reader.showsContent === true || hasAny(reader.showsContent)) {
    // Given a path outside the repository, `git diff` compares any two files.
    const files = [literal(shell.restriction.locations.project), ...(name === 'diff' ? operands : [])];
    for (const file of files) checkFile(READ_FOLDER, file, shell);
  }
  return true;
}

/** A repository's settings can name programs to run, and `cd` could lead into one that someone else set up. */
function checkRepository(name: string, { restriction: { locations }, folders }: Shell): void {
  const known = [realPath(locations.cwd), ...projectFolders(locations)];
  const isKnown = (real: string) => known.includes(real) && isInProject(real, locations);
  if (!folders?.every((folder) => isKnown(realPath(folder)))) {
    refuse(`no rule covers ${quote(`git ${name}`)} in another folder`);
  }
}
