import { isDeepStrictEqual } from 'node:util';
import { type HookGroup, isHookGroup } from '../../claude/hooks.ts';
import type { Place, SupportFile } from '../../claude/types.ts';
import { appendJson, parseJson, removeJson, replaceJson } from '../../text/json.ts';
import { isRecord } from '../../text/yaml.ts';
import { mentionsGuard, sharedHook } from './hooks.ts';

const GROUPS = ['hooks', 'PreToolUse'];

/** Why Claude Code would not run a hook that we add to this file, as a clause. */
export function hookSettingsProblem({ text, problem }: SupportFile): string | undefined {
  if (problem !== undefined || text === undefined || text.trim() === '') return problem;
  const { value, problem: notJson } = parseJson(text);
  if (notJson !== undefined || !isRecord(value)) return notJson ?? 'it is not a JSON object';
  const { hooks = {} } = value;
  if (!isRecord(hooks)) return '"hooks" is not an object';
  const { PreToolUse = [] } = hooks;
  if (!Array.isArray(PreToolUse) || !PreToolUse.every(isHookGroup)) return 'its "PreToolUse" hooks are malformed';
  return undefined;
}

function groupsIn(text: string): unknown[] {
  const { value } = parseJson(text);
  const groups = isRecord(value) && isRecord(value.hooks) ? value.hooks.PreToolUse : undefined;
  return Array.isArray(groups) ? groups : [];
}

const isOurs = (group: unknown): group is HookGroup => isHookGroup(group) && mentionsGuard(group);

/** The PreToolUse hooks in the settings that are not the guard's. */
export function otherSharedHooks(settings: string | undefined): HookGroup[] {
  return groupsIn(settings ?? '{}').filter((group): group is HookGroup => isHookGroup(group) && !mentionsGuard(group));
}

/** The guard's hook in the settings, if there is one. */
export function installedSharedHook(settings: string | undefined): HookGroup | undefined {
  return groupsIn(settings ?? '{}').find(isOurs);
}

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
