import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ancestors } from '../text/paths.ts';

/** The working tree that holds a file, which need not exist. */
export function repositoryAround(file: string): string | undefined {
  return ancestors(path.dirname(file)).find((folder) => fs.existsSync(path.join(folder, '.git')));
}

/** How git's index holds a path. `absent` is a file that a sparse checkout leaves out. */
export type IndexEntry = 'file' | 'absent' | 'submodule';

/** The index by absolute path, or nothing if git cannot say. */
export function readIndex(repository: string): Map<string, IndexEntry> | undefined {
  const listing = git(repository, ['ls-files', '-z', '-t', '--stage']);
  if (listing === undefined) return undefined;
  const entries = [...listing.matchAll(/(.) (\d+) [^\t]*\t([^\0]*)\0/g)];
  return new Map(
    entries.map(([, tag, mode, name = '']) => [
      path.join(repository, name),
      mode === '160000' ? 'submodule' : tag === 'S' ? 'absent' : 'file',
    ]),
  );
}

/** A file in the repository's `info` folder. In a submodule or a linked worktree, `.git` only points to it. */
export function infoFile(repository: string, name: 'exclude' | 'sparse-checkout'): string {
  const usual = path.join(repository, '.git', 'info', name);
  if (!fs.statSync(path.join(repository, '.git'), { throwIfNoEntry: false })?.isFile()) return usual;
  return path.resolve(repository, git(repository, ['rev-parse', '--git-path', `info/${name}`])?.trimEnd() ?? usual);
}

function git(repository: string, args: string[]): string | undefined {
  // A repository's own config must not start a program or a download, and a git hook's variables name another one.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'));
  const { status, stdout } = spawnSync('git', ['-C', repository, '-c', 'core.fsmonitor=', ...args], {
    env: { ...Object.fromEntries(inherited), GIT_ALLOW_PROTOCOL: '', GIT_NO_LAZY_FETCH: '1' },
    // Windows would look for the program in the current folder first.
    cwd: path.dirname(process.execPath),
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    timeout: 20_000,
  });
  return status === 0 ? stdout : undefined;
}
