// Which files of a plugin Claude Code loads, and under what names. The guard and `audit` must agree on that.

import { isRecord } from './call.ts';
import { frontmatterText } from './formats.ts';
import { expandHome, type Host, readJsonObject } from './host.ts';

/** What a `plugin.json`, or the entry of a marketplace, says about a plugin's skills. */
interface Declarations {
  skills?: unknown;
  commands?: unknown;
}

export interface PluginLayout {
  root: string;
  /** Absent when the plugin has no `plugin.json`. */
  manifest?: Declarations;
  entry: Declarations;
  /** Whether the entry's folder is its whole marketplace, whose other entries may have skills there too. */
  isShared: boolean;
}

export interface PluginSkill {
  kind: 'skill' | 'command';
  /** What follows the plugin's name and the colon. */
  name: string;
  /** Absent for a command whose `content` is written out in a manifest. */
  file?: string;
  content?: string;
  /** What a manifest approves for a command. */
  allowedTools?: unknown;
}

/** Gives the `name` in a file's frontmatter. */
type NameReader = (file: string) => string | undefined;

const MAX_DEPTH = 16;
export const SKILL_FILE = 'SKILL.md';

/**
 * What follows `plugin:` when a skill is invoked. The `name` in its frontmatter counts only where its folder is the
 * plugin's root or a declared path. A command keeps its name as it is.
 */
function pluginSkillName(folderName: string, declaredName?: string): string {
  return (declaredName || folderName).replace(/[^\w-]/g, '-');
}

/** Of two with one name, Claude Code runs the first. Of the disk it asks only `exists` and `list`. */
export function skillsOfPlugin(host: Host, layout: PluginLayout, nameIn: NameReader): PluginSkill[] {
  const all = [...commandsOf(host, layout), ...skillFolders(host, layout).flatMap((at) => skillsAt(host, at, nameIn))];
  return [...new Map(all.map((skill) => [`${skill.name}\0${skill.file}`, skill])).values()];
}

function skillFolders(host: Host, { root, manifest, entry, isShared }: PluginLayout): string[] {
  const { disk, path } = host;
  const declared = pathsIn(host, root, [manifest?.skills, entry.skills]);
  const usual = path.join(root, 'skills');
  if (declared.length === 0 && !disk.exists(usual)) return disk.exists(path.join(root, SKILL_FILE)) ? [root] : [];
  return isShared && entry.skills !== undefined ? declared : [usual, ...declared];
}

/** The folder is one skill, which its `name` names, or else it holds skills, which their folders name. */
function skillsAt({ disk, path }: Host, folder: string, nameIn: NameReader): PluginSkill[] {
  const own = path.join(folder, SKILL_FILE);
  if (disk.exists(own))
    return [{ kind: 'skill', name: pluginSkillName(path.basename(folder), nameIn(own)), file: own }];
  return (disk.list(folder) ?? []).flatMap((name) => {
    const file = path.join(folder, name, SKILL_FILE);
    return disk.exists(file) ? { kind: 'skill', name: pluginSkillName(name), file } : [];
  });
}

function commandsOf(host: Host, { root, manifest, entry }: PluginLayout): PluginSkill[] {
  const declared = [(manifest ?? entry).commands ?? './commands', manifest && entry.commands];
  const named = declared.flatMap((map) => (isRecord(map) ? Object.entries(map) : []));
  return [
    ...pathsIn(host, root, declared).flatMap((file) => commandsAt(host, file, [])),
    ...named.flatMap(([name, command]): PluginSkill[] => {
      const { source, content, allowedTools } = isRecord(command) ? command : {};
      const [file] = pathsIn(host, root, [source]);
      if (file !== undefined) return host.disk.exists(file) ? [{ kind: 'command', name, file, allowedTools }] : [];
      return typeof content === 'string' ? [{ kind: 'command', name, content, allowedTools }] : [];
    }),
  ];
}

/** `segments` lead from the declared path to `file`. A folder with a `SKILL.md` is one command. */
function commandsAt(host: Host, file: string, segments: string[]): PluginSkill[] {
  const { disk, path } = host;
  const name = segments.join(':') || path.basename(file);
  const own = /\.md$/i.test(file) ? file : path.join(file, SKILL_FILE);
  if (disk.exists(own)) return [{ kind: 'command', name: name.replace(/\.md$/, ''), file: own }];
  if (segments.length > MAX_DEPTH) return [];
  return (disk.list(file) ?? []).flatMap((entry) => commandsAt(host, path.join(file, entry), [...segments, entry]));
}

function pathsIn({ path }: Host, root: string, declared: unknown[]): string[] {
  return declared.flat().flatMap((entry) => (typeof entry === 'string' ? path.resolve(root, entry) : []));
}

// Finds an installed plugin's skills as they are now, since an update moves, adds and renames them.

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
  isLocal?: boolean;
  /** It is installed, but Claude Code loads another copy here. */
  isIdle?: boolean;
}

export type InstalledSkill = PluginSkill & Pick<Copy, 'root' | 'isIdle'> & { plugin: string };
type Installations = Record<string, { installPath: string; projectPath?: string; entryDeclarations?: Declarations }[]>;

export const MANIFEST_FOLDER = '.claude-plugin';

export function pluginStore({ path, environment }: Host, claudeHome: string): string {
  return path.resolve(environment.CLAUDE_CODE_PLUGIN_CACHE_DIR || path.join(claudeHome, 'plugins'));
}

/** Nothing if the plugin has none. */
export function pluginManifest(host: Host, root: string): Partial<Manifest> | undefined {
  const file = host.path.join(root, MANIFEST_FOLDER, 'plugin.json');
  return host.disk.exists(file) ? readJsonObject<Manifest>(host, file) : undefined;
}

/** There may be several copies, by scope, and in a marketplace that is a local folder. Any of them may be the one. */
export function installedSkills(
  host: Host,
  claudeHome: string,
  isWanted: (plugin: string) => boolean,
): InstalledSkill[] {
  const nameIn = (file: string) => frontmatterText(host.disk.read(file) ?? '', 'name');
  return [...looseCopies(host, claudeHome), ...copiesIn(host, pluginStore(host, claudeHome))].flatMap((copy) => {
    const { root, listedAs, isIdle } = copy;
    const manifest = pluginManifest(host, root);
    const plugin = String(manifest?.name ?? listedAs);
    if (!isWanted(plugin)) return [];
    return skillsOfPlugin(host, { ...copy, manifest }, nameIn).map((skill) => ({ ...skill, plugin, root, isIdle }));
  });
}

/** The plugins that no marketplace installs: those that a variable names, those among skills, and those of claude.ai. */
function looseCopies(host: Host, claudeHome: string): Copy[] {
  const { disk, path, environment } = host;
  const inside = (folder: string) => (disk.list(folder) ?? []).map((name) => path.join(folder, name));
  const isPlugin = (folder: string) => pluginManifest(host, folder) !== undefined;
  const project = environment.CLAUDE_PROJECT_DIR ?? '.';
  const named = (environment.CLAUDE_CODE_PLUGIN_DIRS?.split(path.isWindows ? ';' : ':') ?? [])
    .filter(Boolean)
    .map((folder) => path.resolve(project, expandHome(host, folder.trim())));
  const holders = [...named, path.join(claudeHome, 'skills'), path.resolve(project, '.claude', 'skills')];
  const synced = inside(path.join(pluginStore(host, claudeHome), 'synced')).flatMap(inside);
  return [...named, ...holders.flatMap(inside).filter(isPlugin), ...synced].map((root) => ({
    root,
    entry: {},
    isShared: false,
    listedAs: path.basename(root).replace(/~g\d+$/, ''),
  }));
}

/** A local marketplace's plugins load where they lie, with or without a record. */
function copiesIn(host: Host, store: string): Copy[] {
  const read = <Value>(name: string) => readJsonObject<Value>(host, host.path.join(store, name));
  const { plugins } = read<{ plugins: Installations }>('installed_plugins.json');
  const known = read<Record<string, Marketplace>>('known_marketplaces.json');
  const listed = new Map(Object.entries(known).flatMap(([name, marketplace]) => entriesOf(host, name, marketplace)));
  const inPlace = [...listed.values()].filter(({ isLocal }) => isLocal);
  const cached = Object.entries(plugins ?? {}).flatMap(([id, records]) =>
    [records].flat().map((record): Copy => {
      const { entry = {}, isShared = false, isLocal } = listed.get(id) ?? {};
      const { installPath, projectPath = '', entryDeclarations = entry } = record ?? {};
      const isIdle = isLocal || !(host.environment.CLAUDE_PROJECT_DIR ?? projectPath).startsWith(projectPath);
      const listedAs = id.replace(/@[^@]*$/, '');
      return { root: String(installPath), entry: entryDeclarations, isShared, listedAs, isIdle };
    }),
  );
  return [...inPlace, ...cached];
}

function entriesOf(host: Host, name: string, marketplace: Marketplace | undefined): [string, Copy][] {
  const { path } = host;
  const { installLocation: folder = '', source = {} } = marketplace ?? {};
  const file = source.source === 'file' ? String(source.path) : path.join(folder, MANIFEST_FOLDER, 'marketplace.json');
  const { plugins, metadata } = readJsonObject<{ plugins: Manifest[]; metadata: { pluginRoot?: string } }>(host, file);
  return (Array.isArray(plugins) ? plugins.filter(Boolean) : []).map((entry) => {
    const relative = typeof entry.source === 'string' ? entry.source : undefined;
    const prefix = relative?.startsWith('.') ? '' : String(metadata?.pluginRoot ?? '');
    const root = path.resolve(folder, prefix, relative ?? '');
    const isLocal = relative !== undefined && (source.source === 'directory' || source.source === 'file');
    const isShared = relative !== undefined && root === path.resolve(folder);
    return [`${entry.name}@${name}`, { root, entry, isShared, isLocal, listedAs: entry.name }];
  });
}

export function pluginSkillText({ disk }: Host, { file, content }: PluginSkill): string | undefined {
  return file === undefined ? content : disk.read(file);
}
