import fs from 'node:fs';
import path from 'node:path';
import { CONTENT_FOLDERS, PROJECT_FOLDER } from '../claude/layout.ts';
import { definePlugins, MANIFEST_FOLDER, PLUGIN_HOOKS_FILE, pluginWithoutManifest } from '../claude/plugins.ts';
import type { Plugin, SupportFile } from '../claude/types.ts';
import { ancestors } from '../text/paths.ts';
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
export function hasPluginLayout(folder: string): boolean {
  return (
    path.basename(folder) !== PROJECT_FOLDER &&
    fs.existsSync(path.join(folder, PLUGIN_HOOKS_FILE)) &&
    CONTENT_FOLDERS.some((name) => isFolder(path.join(folder, name)))
  );
}
