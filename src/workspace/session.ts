import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import type { StoreFault } from '../claude/plugin-store.ts';
import type { Place, SettingsFiles, Skill } from '../claude/types.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { isFolder, realPath } from './files.ts';
import { type InstalledPlugins, readInstalledPlugins, type Start } from './installed.ts';
import { loadedSkills, pluginLoads } from './loading.ts';
import { claudeHome } from './roots.ts';
import { readMachineSettings, readProjectSettings } from './settings.ts';
import { homeOf, readWorkspace, type Workspace, type WorkspaceOptions } from './workspace.ts';

/** What Claude Code loads when it starts in a folder. */
export interface Session {
  /** It has only the skills and agents that load. */
  workspace: Workspace;
  settings: SettingsFiles;
  /** The places of the plugins that load. */
  plugins: Place[];
  /** The skills of this tree that do not load here, such as the source of a plugin. */
  unloaded: Skill[];
  faults: StoreFault[];
}

/** With `user`, what loads in any folder. */
export function readSession({ cwd = '.', user }: { cwd?: string; user?: boolean }): Session {
  const start = startIn(user ? undefined : cwd);
  const { settings, folder } = start;
  const read = readWorkspace({ cwd, user: true, paths: folder === undefined ? [] : projectsAround(folder) });
  const installed = readInstalledPlugins(start, 'enabled');
  // A project's settings can turn off the hooks of the Claude home too.
  const personal = { ...homeOf(read), settings };
  const here = (place: Place): Place => (place.kind === 'user' ? personal : place);
  const skills = loadedSkills(read.skills, start).map((skill) => ({ ...skill, place: here(skill.place) }));
  const places = read.places.filter(({ plugin }) => !plugin || pluginLoads(plugin, start)).map(here);
  const agents = read.agents.filter(({ plugin }) => !plugin || pluginLoads(plugin, start));
  const workspace = withInstalled({ ...read, places, agents, skills }, installed);
  const loaded = new Set(workspace.skills.map((skill) => skill.path));
  return {
    workspace,
    settings,
    plugins: workspace.places.filter(({ plugin }) => plugin),
    unloaded: read.skills.filter((skill) => !loaded.has(skill.path)),
    faults: installed.faults,
  };
}

/** With `user`, it also reads the installed plugins, whether or not they are on in this folder. */
export function readWorkspaceAndPlugins(options: WorkspaceOptions): Workspace {
  const workspace = readWorkspace(options);
  return options.user ? { ...workspace, installed: readInstalledPlugins(startIn(workspace.cwd), 'all') } : workspace;
}

/** Puts their skills, agents and places among the others, as `analyse` needs them. */
export function withInstalled(workspace: Workspace, { skills, agents, places }: InstalledPlugins): Workspace {
  return {
    ...workspace,
    skills: [...workspace.skills, ...skills],
    agents: [...workspace.agents, ...agents],
    places: [...workspace.places, ...places],
  };
}

/** Shared settings count only in the folder where Claude Code starts, and local ones in all of a repository. */
export function startIn(cwd: string | undefined): Start {
  const home = claudeHome();
  const settings = readMachineSettings(home);
  const folder = cwd && realPath(path.resolve(cwd));
  if (!folder || isWithin(folder, realPath(os.homedir())) || isWithin(home, folder)) return { home, settings };
  const { local, project } = readProjectSettings(folder);
  const repository = ancestors(folder).find(isRepository) ?? folder;
  const nearest = local?.text === undefined ? readProjectSettings(repository).local : local;
  return { home, folder, settings: { ...settings, project, local: nearest } };
}

/** The folder, and its parents that have a `.claude`, up to the root of its repository. */
function projectsAround(folder: string): string[] {
  const parents = ancestors(folder).filter((parent) => !isWithin(parent, realPath(os.homedir())));
  const searched = parents.slice(0, parents.findIndex(isRepository) + 1 || undefined);
  return searched.filter((parent) => parent === folder || isFolder(path.join(parent, PROJECT_FOLDER)));
}

function isRepository(folder: string): boolean {
  return fs.existsSync(path.join(folder, '.git'));
}
