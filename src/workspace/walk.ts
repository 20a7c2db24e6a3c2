import fs from 'node:fs';
import path from 'node:path';
import { causeOf, errorCode } from '../base/errors.ts';
import { CONTENT_FOLDERS, PROJECT_FOLDER, TEMPLATE_ENDING } from '../claude/layout.ts';
import { MOD_FOLDER } from '../policy/guard-layout.ts';
import { MANIFEST_FOLDER } from '../policy/names.ts';
import { type Gitignore, parseGitignore } from '../text/gitignore.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import { isFolder, readSupportFile, realPath, whyMissing } from './files.ts';

/** A file by the path that led to it, and by its real one. */
export interface FoundFile {
  path: string;
  real: string;
}

export interface Walk {
  markdown: FoundFile[];
  templates: FoundFile[];
  /** The folders that may be a plugin or a marketplace. */
  pluginFolders: string[];
  /** Repositories nested in the root. */
  repositories: string[];
  unreadable: { path: string; cause: string }[];
}

interface Folder extends FoundFile {
  ignores: Gitignore[];
  /** The real folders that links on the way here lead to. */
  links: string[];
  /** How much deeper to go: without a limit, a link to `/` would walk the whole disk. */
  depthLeft: number;
}

const MAX_LINKS_IN_A_PATH = 3;
/** Folders that all link to one another have more paths than could be walked. */
const MAX_VISITS_BY_LINK_AFTER_LINK = 8;
const DEPTH_OUTSIDE_ROOT = 3;
const LOADED_PATH = /(^|\/)\.claude(\/(skills|commands|agents)(\/.*)?)?$/;
const MAY_HOLD_SKILLS = /(^|\/)(\.claude|skills|commands|agents|plugins)(\/|$)/;

/** Lists what matters below `root`, in a stable order. `wanted` paths are read even if git ignores them. */
export function walk(root: string, { home, wanted }: { home: string; wanted: readonly string[] }): Walk {
  const found: Walk = { markdown: [], templates: [], pluginFolders: [], repositories: [], unreadable: [] };
  const visits = new Map<string, number>();

  const isIgnored = (file: string, isDirectory: boolean, { ignores }: Folder): boolean => {
    if (ignores.length === 0 || LOADED_PATH.test(relativePath(root, file)) || isWithin(home, file)) return false;
    if (wanted.some((target) => isWithin(file, target))) return false;
    return ignores.map((ruleFor) => ruleFor(file, isDirectory)).findLast(Boolean)?.isNegated === false;
  };

  const enter = (parent: Folder, file: FoundFile, isLink: boolean): void => {
    const folder = { ...parent, ...file, depthLeft: parent.depthLeft - 1 };
    if (isLink) {
      const isLoop = isWithin(file.real, parent.real) || parent.links.includes(file.real);
      const isOnTheWay =
        MAY_HOLD_SKILLS.test(relativePath(path.dirname(root), file.path)) ||
        wanted.some((target) => isWithin(file.path, target));
      if (isLoop || !isOnTheWay || parent.links.length === MAX_LINKS_IN_A_PATH) return;
      if (parent.links.length > 0) {
        const earlier = visits.get(file.real) ?? 0;
        if (earlier === MAX_VISITS_BY_LINK_AFTER_LINK) return;
        visits.set(file.real, earlier + 1);
      }
      folder.links = [...parent.links, file.real];
      if (!isWithin(root, file.real)) folder.depthLeft = Math.min(folder.depthLeft, DEPTH_OUTSIDE_ROOT);
    }
    if (folder.depthLeft >= 0) visit(folder);
  };

  const visit = (current: Folder): void => {
    const entries = list(current.path, found);
    const folder = entries.some(({ name }) => name === '.gitignore') ? withGitignore(current) : current;
    const mayBePlugin = entries.some(({ name }) => name === MANIFEST_FOLDER || name === 'hooks');
    if (mayBePlugin && folder.path === folder.real && folder.real !== home) found.pluginFolders.push(folder.path);
    for (const entry of entries) {
      const { name } = entry;
      if (name === '.git' && folder.path !== root) found.repositories.push(folder.path);
      if (isSkipped(folder, name, home)) continue;
      const isLink = entry.isSymbolicLink();
      const file = folder.path + path.sep + name;
      const isDirectory = isLink ? isFolder(file) : entry.isDirectory();
      const kind = /\.md$/i.test(name) ? found.markdown : TEMPLATE_ENDING.test(name) ? found.templates : undefined;
      if ((!isDirectory && !kind) || isIgnored(file, isDirectory, folder)) continue;
      const real = isLink ? realPath(file) : folder.path === folder.real ? file : path.join(folder.real, name);
      if (isDirectory) enter(folder, { path: file, real }, isLink);
      else kind?.push({ path: file, real });
    }
  };

  if (isFolder(root))
    visit({ path: root, real: realPath(root), ignores: [], links: [], depthLeft: Number.POSITIVE_INFINITY });
  return found;
}

function isSkipped(folder: Folder, name: string, home: string): boolean {
  // The rest of the Claude home is history, caches and downloaded plugins.
  if (folder.real === home) return !CONTENT_FOLDERS.includes(name);
  // The guard's mod is a plugin, but no place for skills.
  if (name === path.basename(MOD_FOLDER)) return path.basename(folder.path) === 'skills';
  if (name === 'worktrees') return path.basename(folder.path) === PROJECT_FOLDER;
  return name === '.git' || name === 'node_modules';
}

function list(folder: string, found: Walk): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    found.unreadable.push({ path: folder, cause: errorCode(error) === 'ENOENT' ? whyMissing(folder) : causeOf(error) });
    return [];
  }
}

function withGitignore(folder: Folder): Folder {
  const { text = '' } = readSupportFile(path.join(folder.path, '.gitignore'), folder.real);
  return { ...folder, ignores: [...folder.ignores, parseGitignore(text, folder.path)] };
}
