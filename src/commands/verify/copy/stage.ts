import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { PROJECT_FOLDER, SKILL_FILE } from '../../../claude/layout.ts';
import { MANIFEST_FOLDER } from '../../../claude/plugins.ts';
import type { Agent, Place, Plugin } from '../../../claude/types.ts';
import { guardState, shippedGuard } from '../../../enforcement/guard/script.ts';
import { GUARD_PATH } from '../../../runtime/core/guard-path.ts';
import { isWithin, relativePath } from '../../../text/paths.ts';
import { readSupportFile } from '../../../workspace/files.ts';
import { type Claim, scopedRules } from '../claim.ts';
import type { Start } from '../starts.ts';
import { inertAgent, inertCopy } from './markdown.ts';
import { inertSettings } from './settings.ts';

/** The temporary copy in which one skill is tried. Paths are relative to the client's home. */
export interface Stage {
  files: Files;
  cwd: string;
  pluginDirs: string[];
  /** What follows the slash. */
  command: string;
  /** Text that only the body of the skill's copy holds. */
  marker: string;
  /** The same for each agent. */
  agentMarkers: Map<Agent, string>;
  /** Whether any hook may run: none does but the guard. */
  runsGuard: boolean;
  /** False if the copy of an agent would load although the agent does not. */
  isFaithful: boolean;
}

/** A file without text is left out. */
type Files = Record<string, string | undefined>;

/** Below the home, because Claude Code looks for `.claude` folders in every parent up to there. */
export const PROJECT = 'project';
/** The skill's own name has no bearing on its tools, and could be that of a built-in command. */
const SKILL_ID = 'skill-under-test';

export function stageOf(claim: Claim, start: Start): Stage {
  const { skill, agents } = claim;
  const { place } = skill;
  const plugins = [...new Set([place, ...agents].flatMap(({ plugin }) => plugin ?? []))];
  const folderOf = (plugin: Plugin): string => `plugins/${plugins.indexOf(plugin)}`;
  const baseIn = (project: string): string =>
    place.plugin ? folderOf(place.plugin) : path.join(place.kind === 'user' ? '' : project, PROJECT_FOLDER);
  const cwd = path.join(PROJECT, start.folder);
  const runsGuard = scopedRules(claim).length > 0 && !hasForeignGuard(place);

  const marker = randomUUID();
  const agentMarkers = new Map(agents.map((agent) => [agent, randomUUID()]));
  const skillFile = skill.kind === 'skill' ? `skills/${SKILL_ID}/${SKILL_FILE}` : `commands/${SKILL_ID}.md`;
  const files: Files = { [path.join(baseIn(cwd), skillFile)]: inertCopy(skill, marker) };
  let isFaithful = true;
  for (const [agent, agentMarker] of agentMarkers) {
    const copy = inertAgent(agent, agentMarker, runsGuard);
    isFaithful &&= copy !== undefined;
    files[agent.plugin ? inPlugin(folderOf(agent.plugin), agent) : outsidePlugins(agent, place.root)] =
      copy && asLargeAs(agent, copy);
  }
  for (const plugin of plugins) {
    files[path.join(folderOf(plugin), MANIFEST_FOLDER, 'plugin.json')] = manifestOf(plugin, agents);
  }
  return {
    files: { ...files, ...(runsGuard && guardFiles(claim, baseIn(PROJECT))) },
    cwd,
    pluginDirs: plugins.map(folderOf),
    command: place.plugin ? `${place.plugin.name}:${SKILL_ID}` : SKILL_ID,
    marker,
    agentMarkers,
    runsGuard,
    isFaithful,
  };
}

/** Claude Code passes over an agent whose file is too large. */
function asLargeAs({ text }: Agent, copy: string): string {
  return copy + ' '.repeat(Math.max(0, Buffer.byteLength(text) - Buffer.byteLength(copy)));
}

/** A guard that was edited, or that claims to be from another release, is somebody else's code. */
function hasForeignGuard({ guard }: Place): boolean {
  return !['current', 'missing'].includes(guardState(guard.text));
}

function inPlugin(folder: string, agent: Agent): string {
  return path.join(folder, relativePath(agent.folder, agent.loadedAt));
}

/** A collection is tried as it would be once installed in a project. */
function outsidePlugins(agent: Agent, root: string): string {
  if (agent.kind === 'project') return path.join(PROJECT, relativePath(root, agent.loadedAt));
  const owner = agent.kind === 'user' ? '' : PROJECT;
  return path.join(owner, PROJECT_FOLDER, 'agents', relativePath(agent.folder, agent.loadedAt));
}

/** Of a manifest only what decides whether an agent is found. Hooks and servers stay behind. */
function manifestOf({ name, root, agentList }: Plugin, agents: Agent[]): string {
  const isCopied = (file: string): boolean => isWithin(root, file) && agents.some(({ loadedAt }) => loadedAt === file);
  return JSON.stringify({
    name,
    agents: agentList?.paths.filter(isCopied).map((file) => `./${relativePath(root, file)}`),
  });
}

function guardFiles({ skill: { place } }: Claim, base: string): Files {
  const script = { [path.join(base, GUARD_PATH)]: place.guard.text === undefined ? undefined : shippedGuard() };
  if (place.kind === 'plugin') {
    return { ...script, [path.join(base, 'hooks/hooks.json')]: inertSettings(place.hookSettings, 'plugin') };
  }
  if (place.kind !== 'project') return script;
  const local = readSupportFile(path.join(place.base, 'settings.local.json'), place.root);
  return {
    ...script,
    [path.join(base, 'settings.json')]: inertSettings(place.hookSettings, 'project'),
    [path.join(base, 'settings.local.json')]: inertSettings(local, 'project'),
  };
}
