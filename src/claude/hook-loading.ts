import { isDeepStrictEqual } from 'node:util';
import { cached } from '../base/cached.ts';
import { bomLength } from '../text/bytes.ts';
import { lineOfJson } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { hookGroups } from './hooks.ts';
import { inlineHooksOf } from './plugins.ts';
import {
  hooksDisabledBy,
  managedSetting,
  readPluginHooks,
  readSettings,
  reservedForPlugins,
  type Setting,
  type SettingsReading,
} from './settings.ts';
import type { MarketplaceEntry, Place, Plugin, SupportFile } from './types.ts';

/** Why Claude Code would not run a hook that is put in a place. Only the user, or their administrator, can mend it. */
export interface HookObstacle {
  kind: 'disabled' | 'managed-only' | 'plugins-only' | 'rejected';
  /** `shared` loses only the hooks in the place's `hookSettings`. Those in frontmatter still fire. */
  loses: 'all' | 'shared';
  file: SupportFile;
  line: number;
  /** A clause about `file`. */
  cause: string;
  /** A sentence. */
  remedy: string;
}

export const hookObstacleOf = cached((place: Place): HookObstacle | undefined => {
  const { settings, plugin, hookSettings } = place;
  const switchedOff = (kind: HookObstacle['kind'], { key, file }: Setting, effect: string): HookObstacle => ({
    kind,
    loses: 'all',
    file,
    line: lineOfJson(file.text ?? '', [key]),
    cause: `"${key}" ${effect}`,
    remedy: settings.managed.includes(file) ? 'Only an administrator can change that.' : 'Remove that setting.',
  });
  const disabled = hooksDisabledBy(settings);
  if (disabled) return switchedOff('disabled', disabled, 'turns hooks off');
  const managedOnly = managedSetting(settings, 'allowManagedHooksOnly');
  if (managedOnly?.value) return switchedOff('managed-only', managedOnly, "lets only an administrator's hooks run");
  const pluginsOnly = !plugin && reservedForPlugins(settings, 'hooks');
  if (pluginsOnly) return switchedOff('plugins-only', pluginsOnly, "lets only plugins' hooks run");

  const { rejection } = readHookSettings(place);
  if (!hookSettings || !rejection) return undefined;
  return {
    kind: 'rejected',
    loses: 'shared',
    file: hookSettings,
    line: rejection.line,
    cause: `Claude Code skips the whole file, as ${rejection.cause}`,
    remedy: 'Correct that, and run skill-migrate again.',
  };
});

/** The hooks that a place's settings, `hooks.json` or marketplace entry really give the client, by event. */
export const loadedHooks = cached((place: Place): Values => {
  const { plugin, hookSettings } = place;
  const { hooks } = readHookSettings(place).values;
  // Settings may begin with a byte order mark, but a plugin's `hooks.json` may not.
  const inFile = isRecord(hooks) && !(plugin && bomLength(hookSettings?.text ?? '')) ? hooks : {};
  if (!plugin || plugin.entries.length === 0) return inFile;
  const loadedThrough = (entry: MarketplaceEntry): Values => {
    const inline = inlineHooksOf(entry);
    const kept = Object.entries(inFile).filter(([event]) => !displaces(plugin, Object.keys(inline), event));
    return { ...Object.fromEntries(kept), ...inline };
  };
  return plugin.entries.map(loadedThrough).reduce(commonHooks);
});

/** Hooks that are written out in an entry replace those of `hooks.json`: all, or with a manifest, event by event. */
export function displaces({ hasOwnManifest }: Plugin, eventsOfEntry: readonly string[], event: string): boolean {
  return hasOwnManifest ? eventsOfEntry.includes(event) : eventsOfEntry.length > 0;
}

function commonHooks(these: Values, those: Values): Values {
  const common = (event: string): unknown[] =>
    hookGroups(these, event).filter((group) => hookGroups(those, event).some((it) => isDeepStrictEqual(it, group)));
  return Object.fromEntries(Object.keys(these).map((event) => [event, common(event)]));
}

function readHookSettings({ plugin, hookSettings }: Place): SettingsReading {
  return (plugin ? readPluginHooks : readSettings)(hookSettings?.text ?? '');
}
