import path from 'node:path';
import { isFolder, readSupportFile, realPath } from '../../../workspace/files.ts';
import type { Entry } from './entries.ts';

/**
 * The entries, by their original paths, of an empty repository where `folder` has one. A submodule and a worktree
 * keep the pointers that tell them apart. No configuration is copied, as git's can name commands.
 */
export function gitBoundary(folder: string): { entries: [string, Entry][]; mainCheckout?: string } {
  const dotGit = path.join(folder, '.git');
  if (isFolder(dotGit)) return { entries: emptyRepository(dotGit) };
  const gitDir = pointerIn(dotGit, 'gitdir: ');
  if (gitDir === undefined) return { entries: [] };
  const entries: [string, Entry][] = [[dotGit, pointerTo(gitDir, 'gitdir: ')]];
  if (isFolder(gitDir)) entries.push(...emptyRepository(gitDir));
  const commonDir = pointerIn(path.join(gitDir, 'commondir'));
  if (commonDir === undefined) return { entries };
  entries.push(
    ...emptyRepository(commonDir),
    [path.join(gitDir, 'commondir'), pointerTo(commonDir)],
    [path.join(gitDir, 'gitdir'), pointerTo(dotGit)],
  );
  return { entries, mainCheckout: path.dirname(commonDir) };
}

function pointerTo(target: string, prefix = ''): Entry {
  return { kind: 'template', render: (locate) => `${prefix}${locate(target)}\n` };
}

function pointerIn(file: string, prefix = ''): string | undefined {
  const folder = path.dirname(file);
  const { text } = readSupportFile(file, folder);
  return text?.startsWith(prefix) ? realPath(path.resolve(folder, text.slice(prefix.length).trim())) : undefined;
}

function emptyRepository(gitDir: string): [string, Entry][] {
  return [
    [path.join(gitDir, 'HEAD'), { kind: 'file', bytes: Buffer.from('ref: refs/heads/main\n') }],
    [path.join(gitDir, 'objects'), { kind: 'folder' }],
    [path.join(gitDir, 'refs'), { kind: 'folder' }],
  ];
}
