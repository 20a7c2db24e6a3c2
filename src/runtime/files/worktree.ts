import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { Locations } from '../core/locations.ts';
import { contains, realPath } from './resolve.ts';

interface Checkout {
  root: string;
  /** The `.git` folder that all worktrees of one repository share. */
  repository: string;
}

/** The real folders that stand for the project: itself, and the worktree of it in which the session now works. */
export function projectFolders({ project, cwd }: Locations): string[] {
  const real = realPath(project);
  if (cwd === project) return [real];

  const [start, current] = [checkoutOf(real), checkoutOf(realPath(cwd))];
  if (!start || current?.repository !== start.repository || current.root === start.root) return [real];
  return [real, current.root, path.join(current.root, path.relative(start.root, real))];
}

export function isInProject(real: string, locations: Locations): boolean {
  return projectFolders(locations).some((folder) => contains(folder, real));
}

function checkoutOf(folder: string): Checkout | undefined {
  const dotGit = path.join(folder, '.git');
  if (!existsSync(dotGit)) return folder === path.dirname(folder) ? undefined : checkoutOf(path.dirname(folder));

  // A worktree and its entry in the repository point at each other, so a stray `.git` file does not make one.
  const entry = followPointer(dotGit);
  const isLinked = entry !== undefined && followPointer(path.join(entry, 'gitdir')) === dotGit;
  return { root: folder, repository: isLinked ? path.resolve(entry, '..', '..') : dotGit };
}

function followPointer(file: string): string | undefined {
  try {
    const target = readFileSync(file, 'utf8').replace('gitdir: ', '').trim();
    return realPath(target, path.dirname(file));
  } catch {
    return undefined;
  }
}
