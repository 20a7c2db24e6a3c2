// Chooses the files that Claude Code could load, by their names alone. Our own idea of what it does load plays no
// part, since that is what is under test.
import fs from 'node:fs';
import path from 'node:path';
import { CONTENT_FOLDERS, isSkillFileName, PROJECT_FOLDER, SKILL_FILE } from '../../../claude/layout.ts';
import { MANIFEST_FOLDER } from '../../../claude/plugins.ts';
import { isWithin } from '../../../text/paths.ts';
import { isFolder, realPath } from '../../../workspace/files.ts';
import { inertFileBy, kindOf } from './file.ts';
import { inertJson, inertMarketplace, inertSwitches } from './json.ts';
import { foldersBelowHome, type Listing, listingFinder, readObject } from './listing.ts';
import type { Snapshot } from './snapshot.ts';

export const SETTINGS_FILES = ['settings.json', 'settings.local.json'];
const HOME_CONTENT = [...CONTENT_FOLDERS, 'hooks'];

const BASE_CONTENT = [...HOME_CONTENT, ...SETTINGS_FILES, MANIFEST_FOLDER, SKILL_FILE];
const NEVER_LOADED = ['.git', 'node_modules', 'package.json', 'package-lock.json'];
/** Without a limit, a link to `/` would copy the whole disk. */
const DEPTH_BEHIND_LINK = 4;

export class Collector {
  readonly snapshot: Snapshot;
  readonly claudeHome: string;
  readonly listingOf = listingFinder();
  readonly #bases = new Set<string>();
  readonly #marketplaces = new Set<string>();
  readonly #walked = new Set<string>();

  constructor(snapshot: Snapshot, claudeHome: string) {
    this.snapshot = snapshot;
    this.claudeHome = claudeHome;
  }

  /** Personal agents answer to any skill, and some settings turn every hook off, so those always count. */
  addClaudeHome(extent: 'all' | 'switches'): void {
    const { snapshot, claudeHome } = this;
    this.#bases.add(claudeHome);
    for (const name of extent === 'all' ? HOME_CONTENT : ['agents', 'hooks']) this.add(path.join(claudeHome, name));
    const settings = path.join(claudeHome, 'settings.json');
    // Never a link: the client writes to this file, and each client has its own.
    snapshot.put(settings, snapshot.inertCopyOf(settings, inertFileBy(extent === 'all' ? inertJson : inertSwitches)));
  }

  /** For a marketplace that is to be added in the copy. */
  addMarketplace(file: string): void {
    const copy = path.join(this.snapshot.addFolder(path.dirname(file)), path.basename(file));
    if (this.#marketplaces.has(copy)) return;
    this.#marketplaces.add(copy);
    this.snapshot.put(copy, this.snapshot.inertCopyOf(file, inertFileBy(inertMarketplace)));
  }

  addEntry({ root, entry }: Pick<Listing, 'root' | 'entry'>): void {
    this.addBase(root);
    const { source: _, ...components } = entry;
    this.#addNamedPaths(root, components);
  }

  /** What a client that is started in `folder` could meet there and above. Gives the main checkout of each worktree. */
  addProject(folder: string): string[] {
    this.snapshot.addFolder(folder);
    const parents = foldersBelowHome(folder);
    const mainCheckouts = parents.flatMap((parent) => this.snapshot.addGitBoundary(parent) ?? []);
    for (const project of [...parents, ...mainCheckouts]) this.addBase(path.join(project, PROJECT_FOLDER));
    return mainCheckouts;
  }

  /** A `.claude` folder or the root of a plugin. */
  addBase(base: string): void {
    if (this.#bases.has(realPath(base)) || !isFolder(base)) return;
    this.#bases.add(this.snapshot.addFolder(base));
    this.snapshot.addGitBoundary(base);
    for (const name of BASE_CONTENT) this.add(path.join(base, name));
    this.#addNamedPaths(base, readObject(path.join(base, MANIFEST_FOLDER, 'plugin.json')));
  }

  /** Whatever a manifest or a marketplace's entry names inside its plugin. */
  #addNamedPaths(root: string, value: unknown): void {
    if (typeof value === 'object' && value !== null) {
      for (const item of Object.values(value)) this.#addNamedPaths(root, item);
    } else if (typeof value === 'string' && /^\.(\/|$)/.test(value) && isWithin(root, path.resolve(root, value))) {
      this.add(path.resolve(root, value));
    }
  }

  add(file: string, depthLeft = Number.POSITIVE_INFINITY): void {
    if (isFolder(file)) this.#walk(file, depthLeft);
    else if (fs.existsSync(file)) this.snapshot.addFile(file);
  }

  #walk(folder: string, depthLeft: number): void {
    const real = this.snapshot.addFolder(folder);
    if (this.#walked.has(real) || depthLeft < 0) return;
    this.#walked.add(real);
    const entries = list(real);
    if (entries.some(({ name }) => name === '.git')) this.snapshot.addGitBoundary(real);
    if (entries.some(({ name }) => name === MANIFEST_FOLDER)) this.addBase(real);
    const skillFiles = entries.filter(({ name }) => isSkillFileName(name));
    // The rest of a skill's folder is read by the model, not by the client.
    const isSkill = skillFiles.length > 0 && path.basename(path.dirname(folder)) === 'skills';
    for (const entry of isSkill ? skillFiles : entries) {
      const child = path.join(real, entry.name);
      if (NEVER_LOADED.includes(entry.name) || (kindOf(child) === 'other' && !isFolder(child))) continue;
      this.add(child, Math.min(depthLeft - 1, entry.isSymbolicLink() ? DEPTH_BEHIND_LINK : depthLeft));
    }
  }
}

function list(folder: string): fs.Dirent[] {
  try {
    return fs.readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
