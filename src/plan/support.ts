import path from 'node:path';
import type { Agent, Place, Plugin } from '../claude/types.ts';
import { agentNamedIn } from '../enforcement/fork/names.ts';
import { GUARDABLE_NAME } from '../enforcement/guard/hooks.ts';
import { guardState, shippedGuard } from '../enforcement/guard/script.ts';
import { hookSettingsProblem, withSharedHook } from '../enforcement/guard/wiring.ts';
import { POLICY_PREFIX } from '../runtime/core/policy.ts';
import { type Change, changeOf } from '../text/change.ts';
import { appendJson, removeJson } from '../text/json.ts';
import { relativePath } from '../text/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { withEntryHooks, withoutByteOrderMarks } from './plugin-hooks.ts';

export interface Edits {
  /** The places whose guard and hook settings are to be brought in step. */
  places: Iterable<Place>;
  /** May hold agents that stay as they are, so that a manifest which lacks them is completed. */
  agents: Change[];
  skills: Change[];
}

/** Adds what the agents need (the guard, its hook, entries in manifests) and puts all changes in a safe order. */
export function withSupport(workspace: Workspace, { places, agents, skills }: Edits): Change[] {
  const folders = new Set([...places].map((place) => place.agentsDir));
  const affected = workspace.places.filter((place) => folders.has(place.agentsDir));
  const wiring = [...folders].flatMap((folder) => {
    const sharing = affected.filter((place) => place.agentsDir === folder);
    return guardChanges(sharing, guardedAgents(workspace.agents, agents, folder));
  });
  const guards = withoutByteOrderMarks(wiring, affected);
  const [deleted, written] = split(agents, ({ after }) => after === undefined);
  const [guarded, unguarded] = split(
    written.filter(({ before, after }) => before !== after),
    ({ after }) => hasPolicy(after),
  );
  const [leaving, staying] = split(skills, leavesAgent(deleted, written));
  const [lastGuards, firstGuards] = split(guards, (change) => change.after === undefined);
  // A manifest or a hook may gain some agents and lose others, so it changes between those that go and those that come.
  return [
    ...leaving,
    ...unguarded,
    ...firstGuards,
    ...guarded,
    ...withEntryHooks(manifestChanges(affected, agents), guards, affected),
    ...staying,
    ...deleted,
    ...lastGuards.reverse(),
  ];
}

/** The agents and guards on disk, which another run may take away before a plan is written. */
export function supportOnDisk({ agents, places }: Workspace): string[] {
  return [...agents, ...places.map(({ guard }) => guard)].filter(({ text }) => text).map((file) => file.path);
}

function split(changes: Change[], test: (change: Change) => boolean): [Change[], Change[]] {
  return [changes.filter(test), changes.filter((change) => !test(change))];
}

function hasPolicy(agent: string | undefined): boolean {
  return agent?.includes(`\n${POLICY_PREFIX}`) ?? false;
}

/** Tells the skills that give up a deleted agent and take none of the others. */
function leavesAgent(deleted: Change[], written: Change[]): (skill: Change) => boolean {
  const namesOf = (agents: Change[]): Set<string> => new Set(agents.map((agent) => path.basename(agent.path, '.md')));
  const [gone, present] = [namesOf(deleted), namesOf(written)];
  return ({ before = '', after = '' }) =>
    gone.size > 0 && gone.has(agentNamedIn(before)) && !present.has(agentNamedIn(after));
}

/** The names of the agents in `folder` that have a policy, once `changes` are made. */
function guardedAgents(agents: readonly Agent[], changes: readonly Change[], folder: string): string[] {
  const isInFolder = ({ path: file }: { path: string }): boolean =>
    file.startsWith(folder) && path.dirname(file) === folder;
  const texts = new Map<string, string | undefined>(agents.filter(isInFolder).map((agent) => [agent.path, agent.text]));
  for (const change of changes.filter(isInFolder)) texts.set(change.path, change.after);
  return [...texts]
    .filter(([, text]) => hasPolicy(text))
    .map(([file]) => path.basename(file, '.md'))
    .filter((name) => GUARDABLE_NAME.test(name));
}

/** `places` share one agents folder, as the plugins of a marketplace may. */
function guardChanges(places: Place[], names: string[]): Change[] {
  const guards = new Map(places.map(({ guard }) => [guard.path, guard]));
  const scripts = [...guards.values()].flatMap(({ path: file, text, problem }) => {
    const state = guardState(text);
    if (problem || state === 'edited' || (state === 'current' && names.length > 0)) return [];
    return changeOf(file, text, names.length > 0 ? shippedGuard() : undefined);
  });
  const place = places.find(({ hookSettings }) => hookSettings);
  if (!place?.hookSettings || hookSettingsProblem(place.hookSettings)) return scripts;
  const plugins = places.flatMap(({ plugin }) => (plugin && GUARDABLE_NAME.test(plugin.name) ? plugin.name : []));
  const qualified = place.plugin ? plugins.flatMap((plugin) => names.map((name) => `${plugin}:${name}`)) : names;
  const { path: file, text } = place.hookSettings;
  return [...scripts, ...changeOf(file, text, withSharedHook(text, place, qualified))];
}

function manifestChanges(places: Place[], agents: Change[]): Change[] {
  const changes = new Map<string, Change>();
  for (const { plugin, agentsDir } of places) {
    const file = plugin?.agentList?.file;
    if (!plugin || file?.text === undefined || file.problem) continue;
    const ofPlace = agents.filter((change) => path.dirname(change.path) === agentsDir);
    const after = withAgentList(changes.get(file.path)?.after ?? file.text, plugin, ofPlace);
    changes.set(file.path, { path: file.path, before: file.text, after });
  }
  return [...changes.values()].filter(({ before, after }) => before !== after);
}

function withAgentList(manifest: string, { root, agentList }: Plugin, agents: Change[]): string {
  if (!agentList) return manifest;
  const { at, paths } = agentList;
  const listedAs = (change: Change): string => path.join(root, 'agents', path.basename(change.path));
  const gone = agents.filter(({ after }) => after === undefined).map((change) => paths.indexOf(listedAs(change)));
  const added = agents.filter((change) => change.after !== undefined && !paths.includes(listedAs(change)));
  const entries = added.map((change) => `./${relativePath(root, listedAs(change))}`);
  return gone
    .filter((index) => index !== -1)
    .sort((a, b) => b - a)
    .reduce((text, index) => removeJson(text, [...at, index]), appendJson(manifest, at, entries));
}
