import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../base/cached.ts';
import { loadedHooks } from '../../claude/hook-loading.ts';
import { type HookGroup, hookGroups, isHookGroup } from '../../claude/hooks.ts';
import { readPluginHooks, readSettings } from '../../claude/settings.ts';
import type { Place, SupportFile } from '../../claude/types.ts';
import { appendJson, parseJson, removeJson, replaceJson } from '../../text/json.ts';
import { isRecord } from '../../text/yaml.ts';
import { guardedNames, mentionsGuard, sharedHook } from './hooks.ts';
import { guardState } from './script.ts';

const GROUPS = ['hooks', 'PreToolUse'];

/** Why Claude Code would not run a hook that we add to this file, as a clause. */
export function hookSettingsProblem({ path: file = '', text = '', problem }: SupportFile): string | undefined {
  const read = file.endsWith('hooks.json') ? readPluginHooks : readSettings;
  return problem ?? read(text).rejection?.cause;
}

function groupsIn(text: string): unknown[] {
  const { value } = parseJson(text);
  const groups = isRecord(value) && isRecord(value.hooks) ? value.hooks.PreToolUse : undefined;
  return Array.isArray(groups) ? groups : [];
}

const isOurs = (group: unknown): group is HookGroup => isHookGroup(group) && mentionsGuard(group);

/** The settings with the guard's hook for exactly these agents. With nothing left in them, no file is needed. */
export function withSharedHook(
  settings: string | undefined,
  place: Place,
  agentNames: readonly string[],
): string | undefined {
  const text = settings?.trim() ? settings : `${settings ?? ''}{}\n`;
  const groups = groupsIn(text);
  const index = groups.findIndex(isOurs);
  if (agentNames.length === 0) return index === -1 ? settings : removeGroup(text, index);
  const group = sharedHook(place.plugin ? 'plugin' : 'project', agentNames);
  if (index === -1) return appendJson(text, GROUPS, [group]);
  return isDeepStrictEqual(groups[index], group) ? text : replaceJson(text, [...GROUPS, index], group);
}

function removeGroup(text: string, index: number): string | undefined {
  if (groupsIn(text).length > 1) return removeJson(text, [...GROUPS, index]);
  const { hooks, ...others } = parseJson(text).value as { hooks: object };
  if (Object.keys(hooks).length > 1) return removeJson(text, GROUPS);
  return Object.keys(others).length > 0 ? removeJson(text, ['hooks']) : undefined;
}

/** The state of the script and of the shared hook, which all the agents of a place have in common. */
export const wiringOf = cached((place: Place) => {
  const { guard, plugin } = place;
  const groups = hookGroups(loadedHooks(place), 'PreToolUse');
  const hook = groups.find(mentionsGuard);
  const names = hook ? guardedNames(hook) : [];
  return {
    script: guardState(guard.text),
    hook,
    names: new Set(names),
    isIntact: isDeepStrictEqual(hook?.hooks, sharedHook(plugin ? 'plugin' : 'project', names).hooks),
    otherHooks: groups.filter((group) => !mentionsGuard(group)),
  };
});
