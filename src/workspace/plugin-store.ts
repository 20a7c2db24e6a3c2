import path from 'node:path';
import { cachedByText } from '../base/cached.ts';
import {
  INSTALLED_FILE,
  type InstallRecord,
  MARKETPLACES_FILE,
  parseInstalled,
  parseObject,
  pluginSwitches,
  type StoreFault,
  splitPluginId,
} from '../claude/plugin-store.ts';
import { MANIFEST_FOLDER } from '../claude/plugins.ts';
import type { Installation, MarketplaceEntry, SettingsFiles, SupportFile } from '../claude/types.ts';
import { pluginStore } from '../runtime/policy/installed.ts';
import { lineOfJson } from '../text/json.ts';
import { isWithin } from '../text/paths.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { isFolder, readSettingsFile, realPath } from './files.ts';

/** The folder from which Claude Code loads a plugin, and what its marketplace adds. */
export interface PluginCopy extends Omit<Installation, 'manifest'> {
  root: string;
  listing: MarketplaceEntry;
  isShared: boolean;
}

interface Marketplace {
  folder: string;
  /** Its plugins are read where they lie, and not from the cache. */
  isLocal: boolean;
  file: SupportFile;
  values: Values;
}

/** Plugins that no marketplace installs. Those in a `skills` folder are found with the skills. */
const NOT_MARKETPLACES = ['builtin', 'inline', 'skills-dir'];

/** Every plugin that is installed or turned on, as Claude Code finds it when it starts in `folder`. */
export function readPluginStore(
  home: string,
  settings: SettingsFiles,
  folder: string | undefined,
): { copies: PluginCopy[]; faults: StoreFault[] } {
  const store = pluginStore(home);
  const read = (file: string): SupportFile => readSettingsFile(file, path.parse(file).root);
  const { records, faults } = parseInstalled(read(path.join(store, INSTALLED_FILE)));
  const known = parseObject(read(path.join(store, MARKETPLACES_FILE)));
  faults.push(...known.faults);
  const isStoreWhole = faults.length === 0;
  const marketplaceNamed = cachedByText((name): Marketplace | undefined => {
    const { installLocation, source } = recordAt(known.values, name);
    if (typeof installLocation !== 'string') return undefined;
    const { source: kind, path: named } = isRecord(source) ? source : ({} as Values);
    const inFolder = path.join(installLocation, MANIFEST_FOLDER, 'marketplace.json');
    const file = read(kind === 'file' ? String(named) : isFolder(installLocation) ? inFolder : installLocation);
    const { values, faults: own } = parseObject(file);
    faults.push(...own);
    return values && { folder: installLocation, isLocal: kind === 'directory' || kind === 'file', file, values };
  });

  const switches = pluginSwitches(settings);
  const copies = [...new Set([...switches.keys(), ...records.keys()])].flatMap((id): PluginCopy[] => {
    const { marketplace } = splitPluginId(id);
    if (NOT_MARKETPLACES.includes(marketplace)) return [];
    const { isOn = false, file = settings.user } = switches.get(id) ?? {};
    const isHere = ({ projectPath }: InstallRecord): boolean =>
      projectPath === undefined || (folder !== undefined && isWithin(realPath(projectPath), folder));
    const record = records.get(id)?.find(isHere) ?? (isOn ? undefined : records.get(id)?.[0]);
    const copy = findCopy(id, marketplaceNamed(marketplace), record);
    if (typeof copy !== 'string') return [{ ...copy, id, isEnabled: isOn }];
    const line = lineOfJson(file.text ?? '', ['enabledPlugins', id]);
    if (isOn && isStoreWhole) faults.push({ file, line, isHarmless: true, cause: `"${id}" is turned on, but ${copy}` });
    return [];
  });
  return { copies, faults };
}

/** The copy, or else a clause that says why there is none. */
function findCopy(
  id: string,
  marketplace: Marketplace | undefined,
  record: InstallRecord | undefined,
): Omit<PluginCopy, 'id' | 'isEnabled'> | string {
  if (!marketplace) return 'its marketplace is not on this machine';
  const { entry: name, marketplace: marketplaceName } = splitPluginId(id);
  const entries: unknown[] = [marketplace.values.plugins].flat();
  const index = entries.findIndex((entry) => isRecord(entry) && entry.name === name);
  const entry = entries[index];
  if (!isRecord(entry)) return 'its marketplace does not list it';

  const listing: MarketplaceEntry = {
    file: marketplace.file,
    at: ['plugins', index],
    name,
    marketplace: marketplaceName,
  };
  const { pluginRoot } = recordAt(marketplace.values, 'metadata');
  const prefix = typeof pluginRoot === 'string' && !String(entry.source).startsWith('.') ? pluginRoot : '';
  const source = typeof entry.source === 'string' ? path.resolve(marketplace.folder, prefix, entry.source) : undefined;
  const isInPlace = marketplace.isLocal && source !== undefined;
  const root = isInPlace ? source : record?.installPath;
  if (root === undefined) return 'it is not installed for this folder';
  if (!isFolder(root)) return `its folder ${root} is gone`;
  const recorded = isInPlace ? undefined : record?.entryDeclarations;
  return {
    root: realPath(root),
    listing,
    entry: recorded ? { ...entry, skills: undefined, commands: undefined, agents: undefined, ...recorded } : entry,
    version: isInPlace ? undefined : record?.version,
    isShared: source === path.resolve(marketplace.folder),
  };
}

function recordAt(values: Values | undefined, key: string): Values {
  const value = values?.[key];
  return isRecord(value) ? value : {};
}
