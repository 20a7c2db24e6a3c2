import fs from 'node:fs';
import path from 'node:path';
import { cachedByText } from '../base/cached.ts';
import { errorCode } from '../base/errors.ts';
import type { SupportFile } from '../claude/types.ts';
import { Gitignore, type IgnoreRule } from '../text/gitignore.ts';
import { ancestors, isWithin, relativePath } from '../text/paths.ts';
import { folderEntries, isFolder, linkTarget, readSupportFile } from './files.ts';
import { infoFile, readIndex, repositoryAround } from './git.ts';

/** The rule by which git leaves a file out of commits. */
export interface Exclusion {
  file: SupportFile;
  line: number;
  /** The line that takes the file in again, when it is added at the end of `file`. */
  lineToAdd: string;
}

/** Why a file that was not read may exist all the same, here or for others. */
export type Concealment = 'sparse-checkout' | 'empty-submodule' | 'ignored' | 'unreadable';

/** What version control makes of the files in a workspace. */
export interface Checkout {
  exclusionOf(file: string): Exclusion | undefined;
  /** Nothing means that the file is gone. `companion` is a file that is here, and would be committed with it. */
  concealmentOf(file: string, companion: string): Concealment | undefined;
}

interface IgnoreFile {
  file: SupportFile;
  folder: string;
  rules: Gitignore;
}

/** Reads only when asked, as most runs have nothing to ask, and git is started only for what looks amiss. */
export function openCheckout(roots: readonly string[]): Checkout {
  const indexOf = cachedByText(readIndex);
  const topOfFolder = cachedByText(
    (folder) => repositoryAround(path.join(folder, 'any')) ?? roots.find((root) => isWithin(root, folder)) ?? folder,
  );
  const topOf = (file: string): string => topOfFolder(path.dirname(file));

  const ignoreFilesIn = cachedByText((folder: string): IgnoreFile[] => {
    const own = [path.join(folder, '.gitignore')];
    const isTop = topOfFolder(folder) === folder;
    const files = (isTop ? [infoFile(folder, 'exclude'), ...own] : own).map((file) => readSupportFile(file, folder));
    const read = files.flatMap((file) => (file.text ? { file, folder, rules: new Gitignore(file.text) } : []));
    return isTop ? read : [...ignoreFilesIn(path.dirname(folder)), ...read];
  });

  const ruleAgainst = (target: string, isDirectory: boolean): Exclusion | undefined => {
    const verdicts = ignoreFilesIn(path.dirname(target)).flatMap((source): (IgnoreFile & IgnoreRule)[] => {
      const rule = source.rules.ruleFor(relativePath(source.folder, target), isDirectory);
      return rule ? [{ ...source, ...rule }] : [];
    });
    const verdict = verdicts.at(-1);
    if (!verdict || verdict.isNegated) return undefined;
    const literal = relativePath(verdict.folder, target).replace(/[\\*?[]/g, '\\$&');
    return { file: verdict.file, line: verdict.line, lineToAdd: `!/${literal}${isDirectory ? '/' : ''}` };
  };
  // Git does not look into a folder that it ignores, so the outermost verdict stands.
  const ruleAgainstFolder = cachedByText((folder: string): Exclusion | undefined =>
    topOfFolder(folder) === folder ? undefined : (ruleAgainstFolder(path.dirname(folder)) ?? ruleAgainst(folder, true)),
  );

  const exclusionOf = (file: string): Exclusion | undefined => {
    const exclusion = ruleAgainstFolder(path.dirname(file)) ?? ruleAgainst(file, false);
    return exclusion && !indexOf(topOf(file))?.has(file) ? exclusion : undefined;
  };

  const concealmentOf = (file: string, companion: string): Concealment | undefined => {
    const top = topOf(file);
    const onTheWay = ancestors(file).filter((entry) => entry !== top && isWithin(top, entry));
    if (onTheWay.some(isUnreadable)) return 'unreadable';
    if (fs.existsSync(file)) return exclusionOf(file) ? 'ignored' : 'unreadable';
    const index = indexOf(top);
    const isLeftOut = index ? index.get(file) === 'absent' : fs.existsSync(infoFile(top, 'sparse-checkout'));
    if (isLeftOut) return 'sparse-checkout';
    const declared = declaredSubmodules(top);
    const isSubmodule = (folder: string): boolean => index?.get(folder) === 'submodule' || declared.includes(folder);
    if (onTheWay.some((folder) => isSubmodule(folder) && folderEntries(folder).length === 0)) return 'empty-submodule';
    return exclusionOf(file) && !exclusionOf(companion) ? 'ignored' : undefined;
  };

  return { exclusionOf, concealmentOf };
}

/** A link to nothing, as to a folder that is not mounted, or a path that may not be looked at. */
function isUnreadable(entry: string): boolean {
  try {
    fs.accessSync(entry, isFolder(entry) ? fs.constants.R_OK : fs.constants.F_OK);
    return false;
  } catch (error) {
    return errorCode(error) === 'EACCES' || linkTarget(entry) !== undefined;
  }
}

/** A download of a repository has no index, but it has this file. */
function declaredSubmodules(top: string): string[] {
  const { text = '' } = readSupportFile(path.join(top, '.gitmodules'), top);
  return [...text.matchAll(/^[ \t]*path[ \t]*=[ \t]*"?(.+?)"?\s*$/gm)].map(([, name = '']) => path.resolve(top, name));
}
