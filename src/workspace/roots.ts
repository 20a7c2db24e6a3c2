import os from 'node:os';
import path from 'node:path';
import { CONTENT_FOLDERS, isSkillFileName, PROJECT_FOLDER } from '../claude/layout.ts';
import {
  addsComponents,
  definePlugins,
  MANIFEST,
  PLUGIN_HOOKS_FILE,
  pluginWithoutManifest,
} from '../claude/plugins.ts';
import type { Plugin, SupportFile } from '../claude/types.ts';
import { MANIFEST_FOLDER } from '../policy/names.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { holds, isFolder, isRepository, readSupportFile, realPath } from './files.ts';

export function claudeHome(): string {
  return realPath(path.resolve(process.env.CLAUDE_CONFIG_DIR || path.join(os.homedir(), PROJECT_FOLDER)));
}

/** The Claude home, repository, plugin or project that encloses `target`. Nothing is written outside it. */
export function rootOf(target: string, cwd: string, home: string): string {
  const folder = isFolder(target) ? target : path.dirname(target);
  if (target === home || isContentOf(home, target)) return home;
  // The user's own folder holds the Claude home, and perhaps a repository of dotfiles, but it is no project.
  const userFolder = realPath(os.homedir());
  const candidates = ancestors(folder).filter((parent) => parent === folder || !isWithin(parent, userFolder));
  const nearest =
    candidates.find(isRepository) ??
    candidates.find(
      (parent) => holds(parent, PROJECT_FOLDER) || holds(parent, MANIFEST_FOLDER) || hasPluginLayout(parent),
    );
  if (nearest === undefined) return collectionRoot(target, candidates, cwd);
  // Claude Code looks through a git boundary that lies within what it loads.
  const loader = candidates.slice(candidates.indexOf(nearest) + 1).find((parent) => loads(parent, nearest));
  return loader === undefined ? nearest : rootOf(loader, cwd, home);
}

export function isContentOf(base: string, file: string): boolean {
  return isWithin(base, file) && CONTENT_FOLDERS.some((name) => isWithin(path.join(base, name), file));
}

/** Whether `parent` is a project, plugin or marketplace that decides how the files in `folder` are loaded. */
function loads(parent: string, folder: string): boolean {
  const base = path.join(parent, PROJECT_FOLDER);
  if ([base, realPath(base)].some((each) => folder === each || isContentOf(each, folder))) return true;
  return readPlugins([parent], parent).some((plugin) =>
    plugin.root === folder ? dependsOnEntry(plugin) : isPartOf(plugin, folder),
  );
}

function dependsOnEntry({ root, entries }: Plugin): boolean {
  return entries.some(addsComponents) || !holds(root, MANIFEST);
}

function isPartOf({ root, skillPaths, commandPaths }: Plugin, folder: string): boolean {
  const isSkillFolder = (entry: string): boolean => entry === folder || entry === path.dirname(folder);
  return isContentOf(root, folder) || skillPaths.some(isSkillFolder) || commandPaths.includes(folder);
}

function collectionRoot(target: string, parents: string[], cwd: string): string {
  if (parents.includes(cwd) && target !== cwd && !isFolder(target)) return cwd;
  const content = parents.slice(0, 3).find((parent) => ['skills', 'commands'].includes(path.basename(parent)));
  if (content) return path.dirname(content);
  const [folder = target] = parents;
  return isSkillFileName(target) && parents.includes(cwd) ? cwd : folder;
}

/** The plugins that the manifests and marketplaces in `folders` define, and those among `folders` that need neither. */
export function readPlugins(folders: readonly string[], root: string): Plugin[] {
  const fileIn = (folder: string, name: string): SupportFile =>
    readSupportFile(path.join(folder, MANIFEST_FOLDER, name), root);
  const read = (name: string): Map<string, SupportFile> =>
    new Map(
      folders
        .map((folder) => [folder, fileIn(folder, name)] as const)
        .filter(([, file]) => file.text !== undefined || file.problem !== undefined),
    );
  const marketplaces = read('marketplace.json');
  const defined = definePlugins(read('plugin.json'), marketplaces);
  const definedRoots = new Set(defined.map((plugin) => plugin.root));
  // What a marketplace holds and does not offer is a source tree, from which plugins of other names are built.
  const isUnlisted = (folder: string): boolean => ancestors(folder).some((parent) => marketplaces.has(parent));
  const others = folders.filter(
    (folder) => !definedRoots.has(folder) && hasPluginLayout(folder) && !isUnlisted(folder),
  );
  return [...defined, ...others.map((folder) => pluginWithoutManifest(folder, fileIn(folder, 'plugin.json')))];
}

/** `skills/` and `agents/` alone may as well be a collection, whose files are copied elsewhere. */
function hasPluginLayout(folder: string): boolean {
  return (
    path.basename(folder) !== PROJECT_FOLDER &&
    holds(folder, PLUGIN_HOOKS_FILE) &&
    CONTENT_FOLDERS.some((name) => isFolder(path.join(folder, name)))
  );
}
