import fs from 'node:fs';
import path from 'node:path';
import { CONTENT_FOLDERS, PROJECT_FOLDER } from '../claude/layout.ts';
import { definePlugins, MANIFEST_FOLDER, PLUGIN_HOOKS_FILE, pluginWithoutManifest } from '../claude/plugins.ts';
import type { Plugin, SupportFile } from '../claude/types.ts';
import { isFolder, readSupportFile } from './files.ts';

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
  const defined = definePlugins(read('plugin.json'), read('marketplace.json'));
  const definedRoots = new Set(defined.map((plugin) => plugin.root));
  const others = folders.filter((folder) => !definedRoots.has(folder) && hasPluginLayout(folder));
  return [...defined, ...others.map((folder) => pluginWithoutManifest(folder, fileIn(folder, 'plugin.json')))];
}

/** `skills/` and `agents/` alone may as well be a collection, whose files are copied elsewhere. */
export function hasPluginLayout(folder: string): boolean {
  return (
    path.basename(folder) !== PROJECT_FOLDER &&
    fs.existsSync(path.join(folder, PLUGIN_HOOKS_FILE)) &&
    CONTENT_FOLDERS.some((name) => isFolder(path.join(folder, name)))
  );
}
