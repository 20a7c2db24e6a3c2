import { isDeepStrictEqual } from 'node:util';
import { displaces } from '../claude/hook-loading.ts';
import { type HookGroup, hookGroups, isHookGroup } from '../claude/hooks.ts';
import { inlineHooksOf } from '../claude/plugins.ts';
import { readPluginHooks } from '../claude/settings.ts';
import type { MarketplaceEntry, Place, Plugin, SupportFile } from '../claude/types.ts';
import { mentionsGuard } from '../enforcement/guard/commands.ts';
import { bomLength } from '../text/bytes.ts';
import type { Change } from '../text/change.ts';
import { appendJson, removeJson } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';

/** Takes the byte order mark off each plugin's `hooks.json` that wires the guard, as the client would skip the file. */
export function withoutByteOrderMarks(changes: readonly Change[], places: readonly Place[]): Change[] {
  return places.reduce(
    (all, { plugin, hookSettings: file }) => {
      const text = plugin && file && !file.problem ? textAfter(all, file) : '';
      const isLost = bomLength(text) > 0 && Object.keys(guardHooksIn(text)).length > 0;
      return file && isLost ? withText(all, file, text.slice(bomLength(text))) : all;
    },
    [...changes],
  );
}

/** Gives a copy of the guard's hooks to each marketplace entry whose own hooks displace those of `hooks.json`. */
export function withEntryHooks(manifests: Change[], wiring: readonly Change[], places: readonly Place[]): Change[] {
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
  const index = changes.findIndex((change) => change.path === path);
  return index === -1 ? [...changes, { path, before, after }] : changes.with(index, { path, before, after });
}
