import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { CONTENT_FOLDERS, isSkillFileName, PROJECT_FOLDER } from '../claude/layout.ts';
import { addsComponents, MANIFEST_FOLDER } from '../claude/plugins.ts';
import type { Plugin } from '../claude/types.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { isFolder, realPath } from './files.ts';
import { hasPluginLayout, readPlugins } from './plugins.ts';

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
  const holds = (parent: string, name: string): boolean => fs.existsSync(path.join(parent, name));
  const nearest =
    candidates.find((parent) => holds(parent, '.git')) ??
    candidates.find(
      (parent) => holds(parent, PROJECT_FOLDER) || holds(parent, MANIFEST_FOLDER) || hasPluginLayout(parent),
    );
  if (nearest === undefined) return collectionRoot(target, candidates, cwd);
  // Claude Code looks through a git boundary that lies within what it loads.
  const loader = candidates.slice(candidates.indexOf(nearest) + 1).find((parent) => loads(parent, nearest));
  return loader === undefined ? nearest : rootOf(loader, cwd, home);
}

function isContentOf(base: string, file: string): boolean {
  return CONTENT_FOLDERS.some((name) => isWithin(path.join(base, name), file));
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
  return entries.some(addsComponents) || !fs.existsSync(path.join(root, MANIFEST_FOLDER, 'plugin.json'));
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
