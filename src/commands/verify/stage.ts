// Where a skill is tried: the files that its trials need in the copy, and the folders in which the client starts.
import path from 'node:path';
import { PROJECT_FOLDER } from '../../claude/layout.ts';
import { type Listing, MANIFEST, PLUGIN_HOOKS_FILE } from '../../claude/plugins.ts';
import type { Plugin, Skill } from '../../claude/types.ts';
import { gapsOfKind } from '../../model/analyse.ts';
import { isGuardCode } from '../../model/mechanisms/guard-files.ts';
import { MOD_FOLDER } from '../../policy/guard-layout.ts';
import { SKILL_FILE } from '../../policy/names.ts';
import { compareVersions, SINCE } from '../../policy/versions.ts';
import { folderAbove, isWithin } from '../../text/paths.ts';
import { realPath } from '../../workspace/files.ts';
import { type Copy, foldersBelowHome, SETTINGS_FILES } from './copy/collect.ts';
import type { Omission } from './copy/inert-json.ts';
import { hasOwnServers, restsOnGuard, type Subject } from './subject.ts';

/** Paths are those of the original; some exist only in the copy. */
export interface Stage {
  project: string;
  /** If the project is a worktree. The client keeps its trust under this folder. */
  mainCheckouts: string[];
  skillFile: string;
  /** Loaded from their folders, for want of a marketplace. */
  pluginFolders: string[];
  /** The entry from which its plugin is installed. */
  listing?: Listing;
  /** What the copy lacks in the files that bear on this skill. */
  omissions: (Omission & { file: string })[];
}

/** Holds the projects that exist only in the copy. */
const MADE_UP = path.resolve('/skill-migrate-projects');

/** Adds all that the skill's trials need to the copy. */
export function stageOf(subject: Subject, copy: Copy): Stage {
  const { skill, agents, analysis } = subject;
  const { plugin, installation, base, kind } = skill.place;
  // A project's skill may name the agent of a plugin beside it. Those who install a plugin get no other.
  const plugins: Plugin[] = plugin ? [plugin] : agents.flatMap((agent) => agent.plugin ?? []);
  for (const { root } of plugins) copy.addBase(root);
  if (installation) copy.addEntry(base, installation.entry);
  const listing = plugin && !installation ? copy.addMarketplaceOf(plugin) : undefined;
  const own = projectOf(skill);
  const mainCheckouts = own === undefined ? [] : copy.addProject(own);
  const installed = kind === 'collection' ? installInProject(subject, copy) : undefined;

  const above = own === undefined ? [] : foldersBelowHome(own).map((folder) => path.join(folder, PROJECT_FOLDER));
  const files = new Set([
    ...[skill, ...agents].map((file) => file.path),
    ...[copy.claudeHome, base, ...above].flatMap((folder) => SETTINGS_FILES.map((name) => path.join(folder, name))),
    ...[PLUGIN_HOOKS_FILE, MANIFEST].map((name) => path.join(base, name)),
    ...(analysis.guard?.place ?? skill.place).guardFiles.map((file) => file.path),
    // Another plugin's mod may go by the name of ours.
    ...[...copy.omissions.keys()].filter((file) => isGuardCode(file) && isWithin(path.join(base, 'skills'), file)),
  ]);
  const omissionsIn = (file: string): Stage['omissions'] =>
    copy.omissions.get(realPath(file))?.map((each) => ({ ...each, file })) ?? [];
  const inEntry = listing ? omissionsIn(listing.file.path).filter(({ at }) => at[1] === listing.at[1]) : [];
  return {
    project: own ?? installed?.project ?? copy.addFolder(path.join(MADE_UP, 'empty')),
    mainCheckouts,
    skillFile: installed?.skillFile ?? skill.loadedAt,
    pluginFolders: listing || installation ? [] : plugins.map(({ root }) => root),
    listing,
    omissions: [...[...files].flatMap(omissionsIn), ...inEntry],
  };
}

/** No client loads a collection where it lies, so its skill is tried as it would be once installed. */
function installInProject({ skill, agents }: Subject, copy: Copy): Pick<Stage, 'project' | 'skillFile'> {
  const project = path.join(MADE_UP, copy.markerOf(skill.path).slice(0, 12));
  const base = path.join(project, PROJECT_FOLDER);
  for (const file of skill.place.guardFiles) copy.putCopy(file.path, path.join(base, file.name));
  for (const agent of agents.filter(({ kind }) => kind === 'collection' || kind === 'project').toReversed()) {
    copy.putCopy(agent.path, path.join(base, 'agents', path.relative(agent.folder, agent.loadedAt)));
  }
  const steps =
    skill.kind === 'skill' ? ['skills', skill.id, SKILL_FILE] : ['commands', ...`${skill.id}.md`.split(':')];
  const skillFile = path.join(base, ...steps);
  copy.putCopy(skill.loadedAt, skillFile);
  return { project, skillFile };
}

/** The folder whose `.claude` holds a project's skill. It goes by the path, as the client does. */
function projectOf({ place, loadedAt }: Skill): string | undefined {
  return place.kind === 'project' ? (folderAbove(PROJECT_FOLDER, loadedAt) ?? place.root) : undefined;
}

/** The starts that leave a project's guard different hosts, or different hooks. */
export const STARTS = {
  'trusted-root': 'at a trusted root',
  'untrusted-root': 'in an untrusted folder',
  subfolder: 'from a subfolder',
};

/** Where and how Claude Code is started. */
export interface ClientStart {
  /** Absent where one start stands for all. */
  name?: keyof typeof STARTS;
  /** If not in the stage's project: a folder below it, or the root above a nested one, which holds the guard. */
  folder?: string;
  isTrusted: boolean;
  isAboveProject?: boolean;
  /** What is left to show after an earlier start: all of the guard's work, or only that it fires. */
  only?: 'guard' | 'stops';
}

/** One start shows a skill's tools. A project's guard has a mod and two hooks, and each start leaves the work to one. */
export function startsOf(subject: Subject, clientVersion: string): ClientStart[] {
  const { skill, agents, analysis } = subject;
  const project = projectOf(skill);
  // An agent's own servers start only in a trusted folder.
  if (project === undefined || !restsOnGuard(subject)) return [{ isTrusted: !project || hasOwnServers(subject) }];
  const root = path.dirname(skill.place.base);
  const isNested = root !== project;
  const folder = isNested ? project : path.join(project, 'skill-migrate-subfolder');
  const below: ClientStart = { name: 'subfolder', folder, isTrusted: true };
  // From the root, the client finds a nested project's skills, but not its commands or agents.
  if (isNested && (skill.kind !== 'skill' || agents.some(({ folder }) => isWithin(project, folder)))) return [below];

  const hasMod =
    compareVersions(clientVersion, SINCE.guardMod) >= 0 &&
    skill.place.guardFiles.some(({ name, text }) => name.startsWith(MOD_FOLDER) && text !== undefined);
  const atRoot = { folder: root, isAboveProject: isNested };
  const starts: ClientStart[] = hasMod ? [{ ...atRoot, name: 'trusted-root', isTrusted: true }] : [];
  starts.push({ ...atRoot, name: 'untrusted-root', isTrusted: false, only: hasMod ? 'guard' : undefined });
  // A limit that nobody can mend is reported, not tried. A hook that has gone missing is a fault like any other.
  const causes = gapsOfKind(analysis, 'open-from-subfolder').map(({ cause }) => cause);
  const isKnownToBeOpen = causes.some((cause) => cause !== 'children' && cause !== 'hook-missing');
  return isKnownToBeOpen ? starts : [...starts, { ...below, only: 'stops' }];
}
