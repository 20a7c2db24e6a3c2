import path from 'node:path';
import type { Restriction } from '../core/restriction.ts';
import { pathWithin, realPath } from './resolve.ts';

const CONTROL_FILES = String.raw`(agents|hooks|settings[^/]*\.json|skill-migrate\.yaml|\.claude-plugin)(/|$)`;
const IN_ANY_CLAUDE_FOLDER = new RegExp(String.raw`(^|/)\.claude/${CONTROL_FILES}`);
const IN_THIS_FOLDER = new RegExp(`^${CONTROL_FILES}`);

/** A file named `HEAD` can make any folder a repository, with settings of its own. */
const GIT_SETTINGS = /\/(\.git(\/(.+\/)?(config[^/]*|commondir|hooks\/.+))?|\.gitconfig|\.config\/git\/config|head)$/;

/** Any of these may be a link, as in a home that is kept in a dotfiles repository. */
const LINKABLE = ['agents', 'hooks', 'hooks/hooks.json', 'settings.json', 'settings.local.json', 'skill-migrate.yaml'];

/** Whether a change to one of the files could loosen the sandbox. Letter case is ignored, as on Windows and macOS. */
export function includesProtected(files: string[], { locations, protectedPaths }: Restriction): boolean {
  const configFolders = new Set([locations.base, locations.claudeHome, path.join(locations.project, '.claude')]);
  const folders = [...configFolders].map((folder) => realPath(folder));
  const entries = [
    ...protectedPaths.map((entry) => realPath(entry)),
    ...folders.flatMap((folder) => LINKABLE.map((name) => realPath(name, folder))),
  ];

  return files.some((file) => {
    const within = (entry: string) => pathWithin(fold(entry), fold(file));
    return (
      isControlFile(file) ||
      folders.some((folder) => IN_THIS_FOLDER.test(within(folder) ?? '')) ||
      entries.some((entry) => within(entry) !== undefined)
    );
  });
}

/** Settings, hooks and agents, in any `.claude` folder. */
export function isControlFile(file: string): boolean {
  return IN_ANY_CLAUDE_FOLDER.test(fold(file).replaceAll(path.sep, '/'));
}

export function steersGit(file: string): boolean {
  return GIT_SETTINGS.test(fold(file).replaceAll(path.sep, '/'));
}

function fold(file: string): string {
  return file.normalize('NFKC').toLowerCase();
}
