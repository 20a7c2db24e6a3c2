// Finds an installed plugin's skills as they are now, since an update moves, adds and renames them.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { readRecord, readText } from './disk.ts';
import { frontmatterText } from './frontmatter.ts';
import { type Declarations, listPluginSkills, type PluginLayout, type PluginSkill } from './plugin-layout.ts';

interface Manifest extends Declarations {
  name: string;
  source: unknown;
}

interface Marketplace {
  installLocation: string;
  source?: { source?: string; path?: string };
}

interface Copy extends PluginLayout {
  /** The name of its entry, which is the plugin's too unless a manifest gives another. */
  listedAs: string;
}

export interface InstalledSkill extends PluginSkill {
  root: string;
}

const MANIFEST_FOLDER = '.claude-plugin';

export function pluginStore(claudeHome: string): string {
  return path.resolve(process.env.CLAUDE_CODE_PLUGIN_CACHE_DIR || path.join(claudeHome, 'plugins'));
}

export function manifestOf(root: string): Partial<Manifest> {
  return readRecord<Manifest>(path.join(root, MANIFEST_FOLDER, 'plugin.json'));
}

/** There may be several copies, by scope, and in a marketplace that is a local folder. Any of them may be the one. */
export function installedSkills(claudeHome: string, plugin: string): InstalledSkill[] {
  const nameIn = (file: string) => frontmatterText(readText(file) ?? '', 'name');
  return copiesIn(pluginStore(claudeHome)).flatMap((copy) => {
    const { root, listedAs } = copy;
    const manifest = existsSync(path.join(root, MANIFEST_FOLDER, 'plugin.json')) ? manifestOf(root) : undefined;
    if ((manifest?.name ?? listedAs) !== plugin) return [];
    return listPluginSkills({ ...copy, manifest }, nameIn).map((skill) => ({ ...skill, root }));
  });
}

/** A local marketplace's plugins load where they lie, with or without a record. */
function copiesIn(store: string): Copy[] {
  const { plugins } = readRecord<{
    plugins: Record<string, { installPath: string; entryDeclarations?: Declarations }[]>;
  }>(path.join(store, 'installed_plugins.json'));
  const known = readRecord<Record<string, Marketplace>>(path.join(store, 'known_marketplaces.json'));
  const listed = new Map(Object.entries(known).flatMap(([name, marketplace]) => entriesOf(name, marketplace)));
  const inPlace = [...listed.values()].filter(({ isLocal }) => isLocal);
  const cached = Object.entries(plugins ?? {}).flatMap(([id, records]) =>
    [records].flat().map((record): Copy => {
      const { entry = {}, isShared = false } = listed.get(id) ?? {};
      const listedAs = id.replace(/@[^@]*$/, '');
      return { root: String(record?.installPath), entry: record?.entryDeclarations ?? entry, isShared, listedAs };
    }),
  );
  return [...inPlace, ...cached];
}

function entriesOf(name: string, marketplace: Marketplace | undefined): [string, Copy & { isLocal: boolean }][] {
  const { installLocation: folder = '', source = {} } = marketplace ?? {};
  const file = source.source === 'file' ? String(source.path) : path.join(folder, MANIFEST_FOLDER, 'marketplace.json');
  const { plugins, metadata } = readRecord<{ plugins: Manifest[]; metadata: { pluginRoot?: string } }>(file);
  return (Array.isArray(plugins) ? plugins.filter(Boolean) : []).map((entry) => {
    const relative = typeof entry.source === 'string' ? entry.source : undefined;
    const prefix = relative?.startsWith('.') ? '' : String(metadata?.pluginRoot ?? '');
    const root = path.resolve(folder, prefix, relative ?? '');
    const isLocal = relative !== undefined && (source.source === 'directory' || source.source === 'file');
    const isShared = relative !== undefined && root === path.resolve(folder);
    return [`${entry.name}@${name}`, { root, entry, isShared, isLocal, listedAs: entry.name }];
  });
}

export function textOf({ file, content }: PluginSkill): string | undefined {
  return file === undefined ? content : readText(file);
}
