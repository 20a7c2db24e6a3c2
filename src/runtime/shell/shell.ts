import path from 'node:path';
import { quote, refuse } from '../core/refusal.ts';
import type { Restriction } from '../core/restriction.ts';
import { type Access, checkAccess, mayAccessAll, scopesFor } from '../files/access.ts';
import { destinations, isFolder } from '../files/resolve.ts';
import { isInProject } from '../files/worktree.ts';
import { type Argument, UNKNOWN } from './argument.ts';
import type { CommandScope } from './scopes.ts';

/** What is known about the shell at one point of a script. */
export interface Shell {
  restriction: Restriction;
  scopes: CommandScope[];
  folders: Folders;
  /** The script is in a form in which Claude Code runs its read-only programs without a rule. */
  isPlain: boolean;
}

/** Every folder that the shell may be in, since a `cd` can fail or be skipped; nothing if it could be anywhere. */
export type Folders = string[] | undefined;

export const READ: Access = { verb: 'read', tools: ['Read'] };
export const SEARCH: Access = { verb: 'search', tools: ['Read', 'Grep'] };
export const LIST: Access = { verb: 'list', tools: ['Read', 'Grep', 'Glob'] };
export const WRITE: Access = { verb: 'write', tools: ['Write', 'Edit'] };

const MAX_FOLDERS = 16;

/** Under a scoped Bash, Claude Code lets its read-only programs read the project. So do we, unless told otherwise. */
export function mayReadProject(access: Access, { restriction, scopes, isPlain }: Shell): boolean {
  const isLimited = restriction.isConfined || scopesFor(access, restriction).length > 0;
  return access !== WRITE && isPlain && scopes.length > 0 && !isLimited;
}

/** A bare `Read` does not make Claude Code run its read-only programs on files outside the project. */
export function keptToProject(shell: Shell): Shell {
  const { restriction } = shell;
  if (!mayReadProject(LIST, shell)) return shell;
  const rules = restriction.rules.filter(({ tool }) => !LIST.tools.includes(tool));
  return { ...shell, restriction: { ...restriction, rules } };
}

export function checkFile(access: Access, file: Argument, shell: Shell): void {
  const { restriction, folders } = shell;
  if (file.kind === 'literal' && /^\/dev\/(null|stdout|stderr)$/.test(file.text)) return;
  if (access !== WRITE && mayAccessAll(access, restriction)) return;
  if (mayReadProject(access, shell) && staysInProject(file, shell)) return;
  if (file.kind !== 'literal') refuse(`cannot tell which file ${quote(file.source)} is; write out its path`);

  const starts = path.isAbsolute(file.text) ? [restriction.locations.project] : folders;
  for (const folder of starts ??
    refuse(`cannot tell where ${quote(file.source)} is after \`cd\`; give its full path`)) {
    checkAccess(access, file.text, folder, restriction);
    // `diff` follows the links in a folder, wherever they lead.
    if (access === READ && destinations(file.text, folder).some(isFolder)) refuse(`${quote(file.source)} is a folder`);
  }
}

function staysInProject({ text, kind }: Argument, { restriction, folders }: Shell): boolean {
  if (text.includes(UNKNOWN) || kind === 'many' || (kind === 'glob' && /(^|\/)\.[.*?[]/.test(text))) return false;
  const reached = folders?.flatMap((folder) => destinations(text, folder));
  return reached?.every((real) => isInProject(real, restriction.locations)) ?? false;
}

/** Where a `cd` with these arguments leads if it succeeds. */
export function foldersAfterCd([target, ...others]: Argument[], { restriction, folders }: Shell): Folders {
  if (!target) return [restriction.locations.home];
  if (others.length > 0 || target.kind !== 'literal' || /^[-+]/.test(target.text)) return undefined;
  if (restriction.locations.environment.CDPATH && !/^\.{0,2}\//.test(target.text)) return undefined;
  if (process.platform === 'win32' && target.text.startsWith('/')) {
    return /^\/[a-z]\//i.test(target.text) ? destinations(target.text, restriction.locations.project) : undefined;
  }
  const starts = path.isAbsolute(target.text) ? [restriction.locations.project] : folders;
  // The path as written is kept too: a later `cd ..` goes back along it, not along its links.
  const reach = (folder: string) => [path.resolve(folder, target.text), ...destinations(target.text, folder)];
  return eitherOf([], starts?.flatMap(reach));
}

export function eitherOf(some: Folders, others: Folders): Folders {
  const all = some && others && [...new Set([...some, ...others])];
  return all && all.length <= MAX_FOLDERS ? all : undefined;
}
