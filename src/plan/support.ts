import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../base/collections.ts';
import { type HookGroup, hookGroups, isHookGroup } from '../claude/hooks.ts';
import { inlineHooksOf } from '../claude/plugins.ts';
import { displaces, readPluginHooks } from '../claude/settings.ts';
import type { GuardFile, MarketplaceEntry, Place, Plugin, SupportFile } from '../claude/types.ts';
import { dependantsIn } from '../model/dependencies.ts';
import { agentNamedIn } from '../model/mechanisms/generated-agent.ts';
import { hookSettingsProblem, neverTookHooks, whyNoGuard, wireOf, wiringOf } from '../model/mechanisms/guard.ts';
import { guardFilesOf, isGuardFile, type JudgedFile, shippedFile } from '../model/mechanisms/guard-files.ts';
import { mentionsGuard, type Reach, reachFor, withMod, withSharedHooks } from '../model/mechanisms/hooks.ts';
import { wideningOf } from '../model/widening.ts';
import { parseAgentPolicy } from '../policy/formats.ts';
import { POLICY_FOLDER } from '../policy/guard-layout.ts';
import { bomLength } from '../text/bytes.ts';
import { type Change, changeOf, isDeletion } from '../text/edits.ts';
import { appendJson, removeJson } from '../text/json.ts';
import { ancestors, isWithin, relativePath } from '../text/paths.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { linkTarget, realPath } from '../workspace/files.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Plan } from './plan.ts';

/** A plan that gives no skill an outcome yet. A caller that judges the skills itself gives `widened`. */
export function planOfChanges(
  workspace: Workspace,
  changes: Change[],
  widened = wideningOf(workspace, changes),
): Omit<Plan, 'findings'> {
  const { cwd, roots, agents, places } = workspace;
  // Another run may take an agent or a guard away before the plan is written.
  const support = [...agents, ...places.flatMap(({ guardFiles }) => guardFiles)];
  const needs = support.filter(({ text }) => text).map((file) => file.path);
  // The guard's own folders go with their files: the hook would take an empty one for a sign that it must start Node.
  const isGuards = (folder: string): boolean =>
    isGuardFile(folder + path.sep) || places.some(({ policyFolder }) => isWithin(policyFolder, folder));
  const emptied = foldersAroundDeletions(changes, workspace).filter(isGuards);
  return { cwd, roots, skills: [], changes, widened, needs, emptied, dependants: dependantsIn(workspace) };
}

/** The folders around deleted files. One that a link leads to must stay, and so must the one that the user stands in. */
export function foldersAroundDeletions(changes: readonly Change[], { roots, places, cwd }: Workspace): string[] {
  const parents = new Set(changes.filter(isDeletion).map((change) => path.dirname(change.path)));
  if (parents.size === 0) return [];
  const named = places.flatMap(({ base }) =>
    ['', 'agents', 'hooks', 'skills', POLICY_FOLDER].map((name) => path.join(base, name)),
  );
  const spared = new Set([cwd, ...roots, ...named.filter(linkTarget).map((link) => realPath(link))]);
  return [...new Set([...parents].flatMap(ancestors))].filter(
    (folder) => !spared.has(folder) && roots.some((root) => isWithin(root, folder)),
  );
}

interface Edits {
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
  let changes: Change[] = [];
  for (const { plugin, agentsDir } of places) {
    const file = plugin?.agentList?.file;
    if (!plugin || file?.text === undefined || file.problem) continue;
    const ofPlace = agents.filter((change) => path.dirname(change.path) === agentsDir);
    changes = withText(changes, file, withAgentList(textAfter(changes, file), plugin, ofPlace));
  }
  return changes.filter(({ before, after }) => before !== after);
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

/** Changes to the guard's files and hooks. What the policies need goes `first`; what they no longer need goes `last`. */
interface Installation {
  first: Change[];
  last: Change[];
}

/** `places` share one agents folder, as the plugins of a marketplace may. `changes` are those to agents and policies. */
function installGuard(
  places: readonly Place[],
  { agents, checkout }: Workspace,
  changes: ReadonlyMap<string, Change>,
): Installation {
  const place = places.find(({ hookSettings }) => hookSettings) ?? places[0];
  if (!place) return { first: [], last: [] };
  const textsIn = (files: readonly SupportFile[], isHere: (file: string) => boolean): string[] => {
    const texts = new Map(files.filter((file) => isHere(file.path)).map((file) => [file.path, file.text]));
    for (const change of changes.values()) if (isHere(change.path)) texts.set(change.path, change.after);
    return [...texts.values()].filter((text) => text !== undefined);
  };
  const { policyFolder, agentsDir } = place;
  const isAgent = (file: string): boolean => path.dirname(file) === agentsDir;
  const ofSkills = textsIn(place.policyFiles, (file) => isWithin(policyFolder, file));
  const ofAgents = textsIn(agents, isAgent).flatMap((text) => parseAgentPolicy(text) ?? []);
  const readable = ofAgents.flatMap(({ value }) => value ?? []);
  const reach = reachFor(ofSkills.length, readable) ?? (ofAgents.length > 0 ? 'calls' : undefined);
  if (reach && whyNoGuard(place)) return { first: [], last: [] };

  const files = guardFilesOf(place).flatMap((file) => fileChange(file, place, reach));
  const hooks = hookChange(place, reach);
  // A sparse checkout may hide policies or agents that still need the guard and its hooks.
  const ifUnneeded = (removals: Change[]): Change[] =>
    removals.length > 0 && [policyFolder, agentsDir].some(checkout.leavesOutFilesIn) ? [] : removals;
  if (!reach) return { first: [], last: ifUnneeded([...hooks, ...files.reverse()]) };
  const { shared } = wiringOf(place);
  const isNarrowed = reach === 'calls' && shared.state === 'intact';
  return isNarrowed ? { first: files, last: ifUnneeded(hooks) } : { first: [...files, ...hooks], last: [] };
}

function fileChange({ name, state, path: file, text, problem }: JudgedFile, { kind }: Place, reach?: Reach): Change[] {
  if (problem || state === 'edited' || (state === 'current' && reach)) return [];
  return changeOf(file, text, reach && shippedFile(name, kind));
}

function hookChange(place: Place, reach?: Reach): Change[] {
  const { hookSettings: file, kind } = place;
  if (!file || hookSettingsProblem(file) || (reach && neverTookHooks(place))) return [];
  // A personal agent's own hooks always fire, so it needs none in the settings.
  const needed = kind === 'user' && reach === 'calls' ? undefined : reach;
  const withHooks = (text?: string) => withSharedHooks(text, wireOf(place), needed);
  const modded = (text?: string) => (place.plugin ? withMod(text, !!reach) : text);
  // What was added last is taken out first, which gives back the same bytes.
  return changeOf(file.path, file.text, reach ? modded(withHooks(file.text)) : withHooks(modded(file.text)));
}

/** The last change to each file. The plugins of a marketplace may link to one script, which is upgraded once. */
export function oncePerFile(changes: readonly Change[]): Change[] {
  return [...new Map(changes.map((change) => [change.path, change])).values()];
}

/** Tells the changes to a script that a place links to. It is never removed, since others may link to it too. */
function sharedScripts(places: readonly Place[]): (change: Change) => boolean {
  const isLink = (base: string, { name, path: file, text }: GuardFile): boolean =>
    text !== undefined && file !== path.join(realPath(path.join(base, path.dirname(name))), path.basename(name));
  const linked = places.flatMap(({ base, guardFiles }) =>
    guardFiles.flatMap((file) => (isLink(base, file) ? file.path : [])),
  );
  return (change) => linked.includes(change.path);
}

/** Takes the byte order mark off each plugin's `hooks.json` that wires the guard, as the client would skip the file. */
function withoutByteOrderMarks(wiring: Change[], places: readonly Place[]): Change[] {
  let changes = wiring;
  for (const { plugin, hookSettings: file } of places) {
    const text = plugin && file && !file.problem ? textAfter(changes, file) : '';
    if (file && bomLength(text) > 0 && Object.keys(guardHooksIn(text)).length > 0)
      changes = withText(changes, file, text.slice(bomLength(text)));
  }
  return changes;
}

/** Gives a copy of the guard's hooks to each marketplace entry whose own hooks displace those of `hooks.json`. */
function withEntryHooks(manifests: Change[], wiring: readonly Change[], places: readonly Place[]): Change[] {
  let changes = manifests;
  for (const { plugin, hookSettings } of places) {
    if (!plugin || !hookSettings) continue;
    const ours = guardHooksIn(textAfter(wiring, hookSettings));
    for (const entry of plugin.entries.filter(({ file }) => !file.problem)) {
      const text = textAfter(changes, entry.file);
      const after = entryWith(ours, plugin, entry, text);
      if (after !== text) changes = withText(changes, entry.file, after);
    }
  }
  return changes;
}

function entryWith(ours: Record<string, HookGroup[]>, plugin: Plugin, entry: MarketplaceEntry, text: string): string {
  const present = inlineHooksOf(entry);
  const ofAuthor = Object.keys(present).filter((event) => !isAllOurs(present[event]));
  return Object.keys({ ...present, ...ours }).reduce((current, event) => {
    const at = [...entry.at, 'hooks', event];
    const wanted = (displaces(plugin, ofAuthor, event) && ours[event]) || [];
    const groups = [present[event] ?? []].flat();
    if (isDeepStrictEqual(groups.filter(isOurs), wanted)) return current;
    if (wanted.length === 0 && isAllOurs(groups)) return removeJson(current, at);
    return groups.reduceRight(
      (rest: string, group, index) => (isOurs(group) ? removeJson(rest, [...at, index]) : rest),
      appendJson(current, at, wanted),
    );
  }, text);
}

const isOurs = (group: unknown): boolean => isHookGroup(group) && mentionsGuard(group);
const isAllOurs = (groups: unknown): boolean => Array.isArray(groups) && groups.length > 0 && groups.every(isOurs);

function guardHooksIn(text: string): Record<string, HookGroup[]> {
  const { hooks } = readPluginHooks(text).values;
  const byEvent: Values = isRecord(hooks) ? hooks : {};
  const found = Object.keys(byEvent).map((event) => [event, hookGroups(byEvent, event).filter(isOurs)] as const);
  return Object.fromEntries(found.filter(([, groups]) => groups.length > 0));
}

function textAfter(changes: readonly Change[], file: SupportFile): string {
  const change = changes.find(({ path }) => path === file.path);
  return (change ? change.after : file.text) ?? '';
}

function withText(changes: readonly Change[], { path, text: before }: SupportFile, after: string): Change[] {
  return oncePerFile([...changes, { path, before, after }]);
}
