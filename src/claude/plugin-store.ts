// The files in which Claude Code records what is installed, and the settings that turn a plugin on.
import { lineOfJson, parseJson } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { managedSetting, readSettings } from './settings.ts';
import type { SettingsFiles, SupportFile } from './types.ts';

export const INSTALLED_FILE = 'installed_plugins.json';
export const MARKETPLACES_FILE = 'known_marketplaces.json';
const FORMAT = 2;

/** Something that keeps us from knowing what Claude Code loads. The cause is a clause about the file. */
export interface StoreFault {
  file: SupportFile;
  line: number;
  cause: string;
  /** Claude Code loads nothing that we miss, since the plugin does not load there either. */
  isHarmless?: boolean;
}

/** One copy of a plugin in the cache. */
export interface InstallRecord {
  installPath: string;
  version?: string;
  /** Only for a copy that one project installed. */
  projectPath?: string;
  /** What its entry said when it was installed. That holds until the plugin is updated. */
  entryDeclarations?: Values;
}

export function parseInstalled(file: SupportFile): { records: Map<string, InstallRecord[]>; faults: StoreFault[] } {
  const records = new Map<string, InstallRecord[]>();
  const { values, faults } = parseObject(file);
  if (!values) return { records, faults };
  const fault = (at: string[], cause: string): StoreFault => ({ file, line: lineOfJson(file.text ?? '', at), cause });
  if (values.version !== FORMAT) {
    const cause = `its "version" is ${JSON.stringify(values.version) ?? 'missing'}, and this release reads only ${FORMAT}`;
    return { records, faults: [fault(['version'], cause)] };
  }
  if (!isRecord(values.plugins)) return { records, faults: [fault(['plugins'], '"plugins" is not an object')] };
  for (const [id, copies] of Object.entries(values.plugins)) {
    if (Array.isArray(copies) && copies.every(isInstallRecord)) records.set(id, copies);
    else faults.push(fault(['plugins', id], `"${id}" is not a list of copies that have an "installPath"`));
  }
  return { records, faults };
}

/** A file that is absent has neither values nor faults. */
export function parseObject(file: SupportFile): { values?: Values; faults: StoreFault[] } {
  if (file.text === undefined) return { faults: file.problem ? [{ file, line: 1, cause: file.problem }] : [] };
  const { value, problem, line = 1 } = parseJson(file.text);
  if (problem === undefined && isRecord(value)) return { values: value, faults: [] };
  return { faults: [{ file, line, cause: problem ?? 'it is not a JSON object' }] };
}

function isInstallRecord(record: unknown): record is InstallRecord {
  if (!isRecord(record)) return false;
  const { installPath, version = '', projectPath = '', entryDeclarations = {} } = record;
  return [installPath, version, projectPath].every((text) => typeof text === 'string') && isRecord(entryDeclarations);
}

/** Each `entry@marketplace` that the settings mention, with whether it is on and the file that has the last word. */
export function pluginSwitches(settings: SettingsFiles): Map<string, { isOn: boolean; file: SupportFile }> {
  const key = 'enabledPlugins';
  const layers = [settings.user, settings.project, settings.local].map((file) => ({
    file,
    value: readSettings(file?.text ?? '').values[key],
  }));
  const managed = settings.managed.map((file) => ({ file, ...managedSetting({ ...settings, managed: [file] }, key) }));
  return new Map(
    [...layers, ...managed].flatMap(({ file, value }) =>
      file && isRecord(value)
        ? Object.entries(value).map(([id, on]) => [id, { isOn: on === true, file }] as const)
        : [],
    ),
  );
}

export function splitPluginId(id: string): { entry: string; marketplace: string } {
  const at = id.lastIndexOf('@');
  return at === -1 ? { entry: id, marketplace: '' } : { entry: id.slice(0, at), marketplace: id.slice(at + 1) };
}
