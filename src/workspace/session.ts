import os from 'node:os';
import path from 'node:path';
import { fieldOf } from '../claude/frontmatter.ts';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import { effectiveSetting, pluginSwitches } from '../claude/settings.ts';
import type { Place, Plugin, SettingsFiles, Skill, SupportFile } from '../claude/types.ts';
import type { JsonPath } from '../text/json.ts';
import { ancestors, folderAbove, isWithin } from '../text/paths.ts';
import { isFolder, isRepository, readSettingsFile, realPath } from './files.ts';
import {
  type Fence,
  type InstalledPlugins,
  readInstalledPlugins,
  readLoadedPlugins,
  type Start,
  type StoreFault,
} from './installed.ts';
import { readMachineSettings, readProjectSettings } from './places.ts';
import { claudeHome } from './roots.ts';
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
  scopes: Scope[];
  /** Only for a folder that is read on its own, outside which nothing is read. */
  fence?: { folder: string; admits: Fence };
}

/** Whose settings add hooks, servers and rules of their own. */
export interface Scope {
  name: 'project' | 'user' | 'managed';
  /** The folder from which its commands name files. */
  root: string;
  settings: SupportFile[];
  /** Where its MCP servers stand. */
  servers: [file: SupportFile, at: JsonPath][];
  /** In a marketplace, the entries whose plugins are fetched from elsewhere. */
  remote?: { name: string; source: unknown }[];
}

/** With `user`, what loads in any folder. */
export function readSession({ cwd = '.', user }: { cwd?: string; user?: boolean }): Session {
  const start = startIn(user ? undefined : cwd);
  const { settings, folder } = start;
  const read = readWorkspace({ cwd, user: true, paths: folder === undefined ? [] : projectsAround(folder) });
  const installed = readLoadedPlugins(
    start,
    read.places.flatMap(({ plugin }) => (plugin && pluginLoads(plugin, start) ? plugin.root : [])),
  );
  // A project's settings can turn off the hooks of the Claude home too.
  const personal = { ...homeOf(read), settings };
  const here = (place: Place): Place => (place.kind === 'user' ? personal : place);
  const skills = loadedSkills(read.skills, start).map((skill) => ({ ...skill, place: here(skill.place) }));
  const places = read.places.filter(({ plugin }) => !plugin || pluginLoads(plugin, start)).map(here);
  const agents = read.agents.filter(({ plugin }) => !plugin || pluginLoads(plugin, start));
  const workspace = withInstalled({ ...read, places, agents, skills }, installed);
  const loaded = new Set(workspace.skills.map((skill) => skill.path));
  const plugins = workspace.places.filter(({ plugin }) => plugin);
  const unloaded = read.skills.filter((skill) => !loaded.has(skill.path));
  return { workspace, settings, plugins, unloaded, faults: installed.faults, scopes: scopesOf(start) };
}

function scopesOf({ home, folder, settings: { project, local, user, managed } }: Start): Scope[] {
  // Claude Code keeps the servers that `claude mcp add` adds here.
  const state = readSettingsFile(path.join(process.env.CLAUDE_CONFIG_DIR ? home : os.homedir(), '.claude.json'));
  const added = [[], ...(folder ? ancestors(folder) : []).map((parent) => ['projects', parent])];
  const personal: Scope[] = [
    { name: 'user', root: home, settings: [user], servers: added.map((at) => [state, [...at, 'mcpServers']]) },
    { name: 'managed', root: path.dirname(managed[0]?.path ?? user.path), settings: managed, servers: [] },
  ];
  if (!folder) return personal;
  const servers: Scope['servers'] = ancestors(folder).map((parent) => [
    readSettingsFile(path.join(parent, '.mcp.json')),
    [],
  ]);
  return [{ name: 'project', root: folder, settings: [project ?? [], local ?? []].flat(), servers }, ...personal];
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

/** Which of a tree's own skills Claude Code loads when it starts in a folder. */
export function loadedSkills(skills: readonly Skill[], start: Start): Skill[] {
  // Newer clients load a skill with `paths` too late to take a name, so either namesake may run.
  const late = new Set(
    skills.flatMap((skill) => (skill.place.kind === 'user' && fieldOf(skill, 'paths') ? skill.path : [])),
  );
  const loaded = skills.filter(({ place, loadedAt, id, neverLoaded, shadowedBy }) => {
    const isHidden = shadowedBy && !(place.kind === 'project' && late.has(shadowedBy));
    if (neverLoaded || isHidden || place.kind === 'collection') return false;
    if (place.plugin) return pluginLoads(place.plugin, start);
    return isInReach(loadedAt, start) && effectiveSetting(start.settings, 'skillOverrides', id)?.value !== 'off';
  });
  // A project's skill wins over a personal command of its name.
  const ofProject = loaded.filter(({ kind, place }) => kind === 'skill' && place.kind === 'project');
  const taken = new Set(ofProject.map(({ id }) => id));
  return loaded.filter(({ kind, place, id }) => !(kind === 'command' && place.kind === 'user' && taken.has(id)));
}

/** A plugin that is not installed loads only from a `skills` folder. */
function pluginLoads({ root, name }: Plugin, start: Start): boolean {
  const parent = path.dirname(root);
  const isAmongSkills =
    parent === path.join(start.home, 'skills') || parent.endsWith(path.join(path.sep, PROJECT_FOLDER, 'skills'));
  return (
    isAmongSkills && isInReach(root, start) && pluginSwitches(start.settings).get(`${name}@skills-dir`)?.isOn !== false
  );
}

/** A `.claude` folder below the start loads once a file there is touched. */
function isInReach(file: string, { home, folder }: Start): boolean {
  if (isWithin(home, file)) return true;
  const project = folderAbove(PROJECT_FOLDER, file);
  return !!project && !!folder && (isWithin(project, folder) || isWithin(folder, project));
}
