import path from 'node:path';
import type { Place, SupportFile } from '../claude/types.ts';
import { neverTookHooks, whyNoGuard } from '../enforcement/guard/readiness.ts';
import { type GuardFile, guardFileState, shippedFile } from '../enforcement/guard/script-files.ts';
import { type Reach, reachFor, withSharedHooks } from '../enforcement/guard/shared-hooks.ts';
import { hookSettingsProblem, wireOf, wiringOf } from '../enforcement/guard/wiring.ts';
import { parseAgentPolicy } from '../runtime/policy/agent.ts';
import { SCRIPT_PATH, SHELL_PATH } from '../runtime/policy/paths.ts';
import { type Change, changeOf } from '../text/change.ts';
import { isWithin } from '../text/paths.ts';
import { realPath } from '../workspace/files.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** Changes to the guard's files and hooks. What the policies need goes `first`; what they no longer need goes `last`. */
export interface Installation {
  first: Change[];
  last: Change[];
}

/** `places` share one agents folder, as the plugins of a marketplace may. `changes` are those to agents and policies. */
export function installGuard(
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
  const { policyFolder } = place;
  const ofSkills = textsIn(place.policyFiles, (file) => isWithin(policyFolder, file));
  const ofAgents = textsIn(
    agents,
    (file) => file.startsWith(place.agentsDir) && path.dirname(file) === place.agentsDir,
  ).flatMap((text) => parseAgentPolicy(text) ?? []);
  const reach =
    reachFor(
      ofSkills.length,
      ofAgents.flatMap(({ value }) => value ?? []),
    ) ?? (ofAgents.length > 0 ? 'calls' : undefined);
  if (reach && whyNoGuard(place)) return { first: [], last: [] };

  const files = [...fileChange(SCRIPT_PATH, place.guard, reach), ...fileChange(SHELL_PATH, place.guardShell, reach)];
  const hooks = hookChange(place, reach);
  // Policies that are out of sight still need what those in sight do not.
  const ifUnneeded = (removals: Change[]): Change[] =>
    removals.length > 0 && [policyFolder, place.agentsDir].some(checkout.leavesOutFilesIn) ? [] : removals;
  if (!reach) return { first: [], last: ifUnneeded([...hooks, ...files.reverse()]) };
  const { shared } = wiringOf(place);
  const isNarrowed = reach === 'calls' && shared.state === 'intact';
  return isNarrowed ? { first: files, last: ifUnneeded(hooks) } : { first: [...files, ...hooks], last: [] };
}

function fileChange(name: GuardFile, { path: file, text, problem }: SupportFile, reach?: Reach): Change[] {
  const state = guardFileState(name, text);
  if (problem || state === 'edited' || (state === 'current' && reach)) return [];
  return changeOf(file, text, reach && shippedFile(name));
}

function hookChange(place: Place, reach?: Reach): Change[] {
  const { hookSettings: file, kind } = place;
  if (!file || hookSettingsProblem(file) || (reach && neverTookHooks(place))) return [];
  // A personal agent's own hooks always fire, so it needs none in the settings.
  const needed = kind === 'user' && reach === 'calls' ? undefined : reach;
  return changeOf(file.path, file.text, withSharedHooks(file.text, wireOf(place), needed));
}

/** The plugins of a marketplace may link to one script, which is then upgraded once. */
export function oncePerFile(changes: readonly Change[]): Change[] {
  return [...new Map(changes.map((change) => [change.path, change])).values()];
}

/** Tells the changes to a script that a place links to. It is never removed, since others may link to it too. */
export function sharedScripts(places: readonly Place[]): (change: Change) => boolean {
  const linked = places.flatMap(({ base, guard }) =>
    guard.path === path.join(realPath(path.join(base, path.dirname(SCRIPT_PATH))), path.basename(SCRIPT_PATH))
      ? []
      : guard.path,
  );
  return (change) => linked.includes(change.path);
}
