import path from 'node:path';
import { groupBy } from '../base/group-by.ts';
import type { Place, Plugin } from '../claude/types.ts';
import { agentNamedIn } from '../enforcement/fork/names.ts';
import type { Change } from '../text/change.ts';
import { appendJson, removeJson } from '../text/json.ts';
import { relativePath } from '../text/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { installGuard, oncePerFile, sharedScripts } from './guard-install.ts';
import { withEntryHooks, withoutByteOrderMarks } from './plugin-hooks.ts';

export interface Edits {
  /** The places whose guard and hook settings are to be brought in step. */
  places: Iterable<Place>;
  /** May hold agents that stay as they are, so that a manifest which lacks them is completed. */
  agents: Change[];
  skills: Change[];
  /** The guard's policies for skills. */
  policies?: Change[];
}

/** Adds what the agents need (the guard, its hook, entries in manifests) and puts all changes in a safe order. */
export function withSupport(workspace: Workspace, { places, agents, skills, policies = [] }: Edits): Change[] {
  const folders = new Set([...places].map((place) => place.agentsDir));
  const affected = workspace.places.filter((place) => folders.has(place.agentsDir));
  const changes = new Map([...agents, ...policies].map((change) => [change.path, change]));
  const guards = [...groupBy(affected, ({ agentsDir }) => agentsDir).values()].map((sharing) =>
    installGuard(sharing, workspace, changes),
  );
  const first = withoutByteOrderMarks(oncePerFile(guards.flatMap((guard) => guard.first)), affected);
  const isShared = sharedScripts(workspace.places);
  const last = guards.flatMap((guard) => guard.last).filter((change) => !isShared(change));
  const isDeletion = ({ after }: Change): boolean => after === undefined;
  const [deleted, written] = split(agents, isDeletion);
  const [deletedPolicies, writtenPolicies] = split(policies, isDeletion);
  const [leaving, staying] = split(skills, leavesAgent(deleted, written));
  // A manifest may gain some agents and lose others, so it changes between those that go and those that come.
  return [
    ...first,
    ...writtenPolicies,
    ...leaving,
    ...written.filter(({ before, after }) => before !== after),
    ...withEntryHooks(manifestChanges(affected, agents), [...first, ...last], affected),
    ...staying,
    ...deleted,
    ...deletedPolicies.reverse(),
    ...last,
  ];
}

/** The agents and guards on disk, which another run may take away before a plan is written. */
export function supportOnDisk({ agents, places }: Workspace): string[] {
  return [...agents, ...places.flatMap(({ guard, guardShell }) => [guard, guardShell])]
    .filter(({ text }) => text)
    .map((file) => file.path);
}

function split(changes: Change[], test: (change: Change) => boolean): [Change[], Change[]] {
  return [changes.filter(test), changes.filter((change) => !test(change))];
}

/** Tells the skills that give up a deleted agent and take none of the others. */
function leavesAgent(deleted: Change[], written: Change[]): (skill: Change) => boolean {
  const namesOf = (agents: Change[]): Set<string> => new Set(agents.map((agent) => path.basename(agent.path, '.md')));
  const [gone, present] = [namesOf(deleted), namesOf(written)];
  return ({ before = '', after = '' }) =>
    gone.size > 0 && gone.has(agentNamedIn(before)) && !present.has(agentNamedIn(after));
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
