import fs from 'node:fs';
import path from 'node:path';
import { cachedByText, groupBy } from '../base/collections.ts';
import { isSkillFileName, PROJECT_FOLDER } from '../claude/layout.ts';
import { PLUGIN_HOOKS_FILE } from '../claude/plugins.ts';
import type { GuardFile, Place, SettingsFiles, Skill, SupportFile } from '../claude/types.ts';
import { nodeHost } from '../guard/host.ts';
import { CODE_PATHS, HOOK_FILES, MOD_FILES, POLICY_FOLDER } from '../policy/guard-layout.ts';
import { pluginStore, SKILL_FILE } from '../policy/names.ts';
import { isWithin } from '../text/paths.ts';
import { folderEntries, holds, isFolder, isRepository, readSettingsFile, readSupportFile, realPath } from './files.ts';
import { advertisesInstaller } from './installer.ts';
import { linkedParts } from './linked-home.ts';

/** What tells places apart. Only a plugin has `plugin`, and only a collection says where its agents are. */
type Outline = Pick<Place, 'kind' | 'root' | 'plugin'> & { agentsDir?: string };

/** Reads each place once, so that skills which share a place share the object. */
export interface Places {
  at(outline: Outline): Place;
  all(): Place[];
}

/** Whether a real path lies where a place's files may be written. */
export function isInTree({ root, linked }: Place, file: string): boolean {
  return isWithin(root, file) || linked.some((part) => isWithin(part, file));
}

export function openPlaces(home: string, linkedToHome = linkedParts(home)): Places {
  const known = new Map<string, Place>();
  const store = realPath(pluginStore(nodeHost(), home));
  const machine = readMachineSettings(home);
  const isPublished = cachedByText(advertisesInstaller);
  // A marketplace may have a thousand plugins in one root.
  const settingsIn = cachedByText((root) => (root === home ? machine : { ...machine, ...readProjectSettings(root) }));
  const read = (outline: Outline): Place => {
    const { kind, root, plugin } = outline;
    const base = baseOf(outline);
    const inBase = (file: string): string => path.join(base, file);
    const agentsDir = realPath(outline.agentsDir ?? inBase('agents'));
    const settings = settingsIn(root);
    const ownSettings = kind === 'user' ? settings.user : kind === 'project' ? settings.project : undefined;
    const linked = kind === 'user' ? linkedToHome : [];
    // A project's hooks in the home's settings would run in every other project, and not find their guard.
    const isHomes = (file: string): boolean =>
      kind !== 'user' && !plugin && linkedToHome.some((part) => isWithin(part, file));
    const own = (file: SupportFile): SupportFile =>
      isHomes(file.path)
        ? { ...file, problem: 'it belongs to your Claude home, which does not load this skill' }
        : file;
    const support = (file: string): SupportFile => own(readSupportFile(file, root, ...linked));
    const policyFolder = realPath(inBase(POLICY_FOLDER));
    return {
      kind,
      root,
      linked,
      plugin,
      base,
      agentsDir,
      agentsDirEntries: folderEntries(agentsDir).map((name) => name.toLowerCase()),
      guardFiles: readGuardFiles(kind === 'user' || (!plugin && path.basename(base) === PROJECT_FOLDER), (name) => ({
        name,
        ...support(inBase(name)),
      })),
      policyFolder,
      policyFiles: isHomes(policyFolder) ? [] : policyFilesIn(inBase(POLICY_FOLDER)).map(support),
      hookSettings: plugin ? support(inBase(PLUGIN_HOOKS_FILE)) : ownSettings && own(ownSettings),
      isDownloaded: isWithin(store, base),
      isRepository: isRepository(root),
      isPublished: kind !== 'user' && isPublished(root),
      settings,
    };
  };
  const at = (outline: Outline): Place => {
    const { kind, root, plugin, agentsDir } = outline;
    const key = `${kind}\0${agentsDir ?? plugin?.root ?? root}\0${plugin?.name}`;
    const place = known.get(key) ?? read(outline);
    known.set(key, place);
    return place;
  };
  return { at, all: () => [...known.values()] };
}

/** In the order in which they are written. Where the mod's folder cannot be used, the hook serves alone. */
function readGuardFiles(loadsMods: boolean, read: (name: string) => GuardFile): GuardFile[] {
  const besideHooks = read(CODE_PATHS[0]);
  const ofMod = loadsMods && besideHooks.text === undefined ? MOD_FILES.map(read) : [];
  return [
    ...(ofMod.length > 0 && !ofMod.some(({ problem }) => problem) ? ofMod : [besideHooks]),
    ...HOOK_FILES.map(read),
  ];
}

/** Agents of nested `.claude` folders are not found from the root, so a project has only the root's. */
function baseOf({ kind, root, plugin, agentsDir }: Outline): string {
  if (agentsDir) return path.dirname(agentsDir);
  return plugin?.root ?? (kind === 'user' ? root : path.join(root, PROJECT_FOLDER));
}

function policyFilesIn(folder: string): string[] {
  const names = isFolder(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => path.join(folder, name));
}

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** The settings that hold wherever this user starts Claude Code. */
export function readMachineSettings(home: string): SettingsFiles {
  const user = readSettingsFile(path.join(home, 'settings.json'), home, ...linkedParts(home));
  return { managed: readManagedSettings(), user };
}

export function readProjectSettings(root: string): Pick<SettingsFiles, 'local' | 'project'> {
  const read = (name: string): SupportFile => readSettingsFile(path.join(root, PROJECT_FOLDER, name), root);
  return { local: read('settings.local.json'), project: read('settings.json') };
}

/** Those that come from a server, a registry or a device profile are not files, and cannot be read. */
function readManagedSettings(): SupportFile[] {
  const folder = path.resolve(
    process.env.SKILL_MIGRATE_MANAGED_SETTINGS || (MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code'),
  );
  const dropIns = folderEntries(path.join(folder, 'managed-settings.d'))
    .filter((name) => name.endsWith('.json') && !name.startsWith('.'))
    .map((name) => path.join('managed-settings.d', name));
  return ['managed-settings.json', ...dropIns.sort()]
    .map((name) => readSettingsFile(path.join(folder, name), folder))
    .filter((file) => file.text !== undefined);
}

/**
 * Of two with one name, Claude Code runs a skill before a command, and then a personal one before a project's. In a
 * plugin, the command comes first.
 */
export function markShadowed(skills: Skill[], home: string): Skill[] {
  const personal = new Set(folderEntries(path.join(home, 'skills')));
  const inHome = (file: string): string | undefined =>
    holds(home, file) ? realPath(path.join(home, file)) : undefined;
  const commands = skills.filter(({ kind }) => kind === 'command');
  const namesakes = groupBy(commands.length > 0 ? skills : [], ({ id }) => id);
  const isBeside = (skill: Skill, command: Skill): boolean =>
    path.join(skill.loadedAt, '../../..') === path.join(command.loadedAt, '../..');
  const winnerOver = (skill: Skill): string | undefined => {
    const { kind, id, place } = skill;
    const { plugin } = place;
    const beats = (other: Skill): boolean =>
      plugin
        ? other.kind === 'command' && other.place === place
        : other.kind === 'skill' && !other.neverLoaded && other.place.kind !== 'collection' && isBeside(other, skill);
    const sibling = kind === (plugin ? 'skill' : 'command') ? namesakes.get(id)?.findLast(beats)?.path : undefined;
    if (place.kind !== 'project') return sibling;
    const twin = personal.has(id) ? inHome(`skills/${id}/${SKILL_FILE}`) : undefined;
    return twin ?? sibling ?? (kind === 'command' ? inHome(`commands/${id.replaceAll(':', '/')}.md`) : undefined);
  };
  const commandFolders = new Set(
    commands.filter(({ loadedAt }) => isSkillFileName(loadedAt)).map(({ loadedAt }) => path.dirname(loadedAt)),
  );
  return skills.map((skill) => {
    if (commandFolders.has(path.dirname(skill.loadedAt)) && !isSkillFileName(skill.loadedAt))
      return { ...skill, neverLoaded: `its folder has a ${SKILL_FILE}, which is the only command there` };
    const winner = winnerOver(skill);
    return winner === undefined || winner === skill.path ? skill : { ...skill, shadowedBy: winner };
  });
}
