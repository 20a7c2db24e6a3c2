// Chooses the files that Claude Code could load, by their names alone. Our own idea of what it does load plays no
// part, since that is what is under test.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { cachedByText } from '../../../base/collections.ts';
import { CONTENT_FOLDERS, isSkillFileName, PROJECT_FOLDER } from '../../../claude/layout.ts';
import {
  INSTALLED_FILE,
  type Listing,
  listingsIn,
  MANIFEST,
  MARKETPLACE,
  MARKETPLACES_FILE,
} from '../../../claude/plugins.ts';
import type { Plugin } from '../../../claude/types.ts';
import { MANIFEST_FOLDER, SKILL_FILE } from '../../../policy/names.ts';
import { parseJson } from '../../../text/json.ts';
import { ancestors, isWithin } from '../../../text/paths.ts';
import { isRecord, type Values } from '../../../text/yaml.ts';
import { folderEntries, isFolder, linkTarget, readSupportFile, realPath } from '../../../workspace/files.ts';
import { fileKindOf } from './inert-file.ts';
import { inertJson, inertJsonText, inertMarketplace, inertSwitches, inertValue } from './inert-json.ts';
import { type Locate, Snapshot } from './snapshot.ts';

export const SETTINGS_FILES = ['settings.json', 'settings.local.json'];
const HOME_CONTENT = [...CONTENT_FOLDERS, 'hooks'];
const BASE_CONTENT = [...HOME_CONTENT, ...SETTINGS_FILES, MANIFEST_FOLDER, SKILL_FILE];
const NEVER_LOADED = ['.git', 'node_modules', 'package.json', 'package-lock.json'];
/** Without a limit, a link to `/` would copy the whole disk. */
const DEPTH_BEHIND_LINK = 4;
/** The keys under which the client's records of its plugins name folders. */
const FOLDER_KEYS = ['installPath', 'installLocation', 'projectPath', 'path'];

/** A snapshot that is given whole homes, projects and plugins. */
export class Copy extends Snapshot {
  readonly #listingsIn = cachedByText(readListings);
  readonly #bases = new Set<string>();
  readonly #walked = new Set<string>();

  /** Personal agents answer to any skill, and some settings turn every hook off, so those always count. */
  addClaudeHome(isWhole: boolean): void {
    const { claudeHome } = this;
    this.#bases.add(claudeHome);
    for (const name of isWhole ? HOME_CONTENT : ['agents', 'hooks']) this.#add(path.join(claudeHome, name));
    const settings = path.join(claudeHome, 'settings.json');
    // Never a link: the client writes to this file, and each client has its own.
    this.put(settings, Buffer.from('{}'));
    this.putCopy(settings, settings, isWhole ? inertJson : inertSwitches);
    if (isWhole) for (const name of [INSTALLED_FILE, MARKETPLACES_FILE]) this.#addRecord(name);
  }

  /** Adds the plugins that the user has installed, with the client's own record of them, which then leads into the copy. */
  #addRecord(name: string): void {
    const file = path.join(this.claudeHome, 'plugins', name);
    const record = readObject(file);
    if (Object.keys(record).length === 0) return;
    this.put(file, (locate) => inertJsonText(relocated(record, locate)));
    for (const [key, folder] of stringsIn(record).filter(([, text]) => path.isAbsolute(text))) {
      if (key === 'installPath') this.addBase(folder);
      if (key === 'installLocation') this.#add(path.join(folder, MANIFEST_FOLDER));
    }
  }

  /**
   * Adds the nearest marketplace from which a user would install the plugin, if there is one, with the plugins that the
   * client installs along with it. Gives the plugin's entry.
   */
  addMarketplaceOf({ root, name }: Plugin): Listing | undefined {
    const listings = foldersBelowHome(root).flatMap(this.#listingsIn);
    const own = listings.filter((listing) => listing.root === root);
    const listing = own.find(({ entry }) => entry.name === name) ?? own[0];
    if (!listing) return undefined;
    const file = this.addFolderOf(listing.file.path);
    if (!this.#walked.has(file)) this.putCopy(listing.file.path, file, inertMarketplace);
    this.#walked.add(file);
    const siblings = listings.filter(({ file }) => file.path === listing.file.path);
    const installed = new Set([listing]);
    for (const { root, values } of installed) {
      this.addEntry(root, values);
      const names = [values, manifestIn(root)]
        .flatMap(({ dependencies }) => dependencies)
        .map((dependency) => String(isRecord(dependency) ? dependency.name : dependency).split('@')[0]);
      for (const sibling of siblings) if (names.includes(sibling.entry.name)) installed.add(sibling);
    }
    return listing;
  }

  /** A plugin as a marketplace's entry defines it. */
  addEntry(root: string, { source: _, ...components }: Values): void {
    this.addBase(root);
    this.#addNamedPaths(root, components);
  }

  /** What a client that is started in `folder` could meet there and above. Gives the main checkout of each worktree. */
  addProject(folder: string): string[] {
    this.addFolder(folder);
    const parents = foldersBelowHome(folder);
    const mainCheckouts = parents.flatMap((parent) => this.addGitBoundary(parent) ?? []);
    for (const project of [...parents, ...mainCheckouts]) this.addBase(path.join(project, PROJECT_FOLDER));
    return mainCheckouts;
  }

  /** A `.claude` folder or the root of a plugin. */
  addBase(base: string): void {
    if (this.#bases.has(realPath(base)) || !isFolder(base)) return;
    this.#bases.add(this.addFolder(base));
    this.addGitBoundary(base);
    for (const name of BASE_CONTENT) this.#add(path.join(base, name));
    this.#addNamedPaths(base, manifestIn(base));
  }

  /** Whatever a manifest or a marketplace's entry names inside its plugin. */
  #addNamedPaths(root: string, values: Values): void {
    for (const [, text] of stringsIn(values)) {
      if (/^\.(\/|$)/.test(text) && isWithin(root, path.resolve(root, text))) this.#add(path.resolve(root, text));
    }
  }

  #add(file: string, depthLeft = Number.POSITIVE_INFINITY): void {
    if (isFolder(file)) this.#walk(file, depthLeft);
    else if (fs.existsSync(file)) this.addFile(file);
  }

  #walk(folder: string, depthLeft: number): void {
    const real = this.addFolder(folder);
    if (this.#walked.has(real) || depthLeft < 0) return;
    this.#walked.add(real);
    const names = folderEntries(real);
    if (names.includes('.git')) this.addGitBoundary(real);
    if (names.includes(MANIFEST_FOLDER)) this.addBase(real);
    const skillFiles = names.filter(isSkillFileName);
    // The rest of a skill's folder is read by the model, not by the client.
    const isSkill = skillFiles.length > 0 && path.basename(path.dirname(folder)) === 'skills';
    for (const name of isSkill ? skillFiles : names) {
      const child = path.join(real, name);
      if (NEVER_LOADED.includes(name) || (fileKindOf(child) === 'other' && !isFolder(child))) continue;
      this.#add(child, Math.min(depthLeft - 1, linkTarget(child) ? DEPTH_BEHIND_LINK : depthLeft));
    }
  }
}

/** The folder and its parents. The user's own folder holds the Claude home, and is no project. */
export function foldersBelowHome(folder: string): string[] {
  const home = realPath(os.homedir());
  return ancestors(folder).filter((parent) => parent === folder || !isWithin(parent, home));
}

function readObject(file: string): Values {
  const { value } = parseJson(readSupportFile(file, path.dirname(file)).text ?? '');
  return isRecord(value) ? value : {};
}

function manifestIn(root: string): Values {
  return readObject(path.join(root, MANIFEST));
}

/** The entries whose source is a folder. */
function readListings(folder: string): Listing[] {
  const file = path.join(folder, MARKETPLACE);
  const listings = listingsIn(folder, { ...readSupportFile(file, folder), path: file });
  return listings.filter(({ values }) => typeof values.source === 'string');
}

/** Every string in a JSON value, at whatever depth, with its key. */
function stringsIn(value: unknown, key = ''): [key: string, text: string][] {
  if (typeof value === 'string') return [[key, value]];
  return Object.entries(value ?? {}).flatMap(([name, item]) => stringsIn(item, name));
}

function relocated(value: unknown, locate: Locate, key = ''): unknown {
  if (Array.isArray(value)) return value.map((item) => relocated(item, locate, key));
  if (isRecord(value) && key !== 'env') {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, relocated(item, locate, name)]));
  }
  if (typeof value === 'string' && FOLDER_KEYS.includes(key) && path.isAbsolute(value)) return locate(realPath(value));
  // The client trusts some marketplaces' names only with their real repository. It cannot fetch one here.
  return key === 'repo' ? value : inertValue(value, [key], []);
}
