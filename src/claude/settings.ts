import { cachedByText } from '../base/cached.ts';
import { lineOfJson, parseJson } from '../text/json.ts';
import type { Mismatch, Shape } from '../text/shape.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { hooksMismatch, keyWithStrayHooks } from './hooks.ts';
import { PLUGIN_HOOKS, SETTINGS } from './settings-schema.ts';
import type { SettingsFiles, SupportFile } from './types.ts';

/** A settings file or a plugin's `hooks.json`, as the newest client takes it. */
export interface SettingsReading {
  /** Empty when the file is absent or rejected. */
  values: Values;
  /** Why the client skips the whole file. The cause is a clause. */
  rejection?: { line: number; cause: string };
}

export const readSettings = cachedByText((text) => read(text, SETTINGS));
export const readPluginHooks = cachedByText((text) => read(text, PLUGIN_HOOKS));

function read(text: string, shape: Shape): SettingsReading {
  if (text.trim() === '') return { values: {} };
  const rejected = (cause: string, at: Mismatch['at'] = []): SettingsReading => ({
    values: {},
    rejection: { line: lineOfJson(text, at), cause },
  });
  const { value, problem, line = 1 } = parseJson(text);
  if (problem !== undefined) return { values: {}, rejection: { line, cause: problem } };
  if (!isRecord(value)) return rejected('it is not a JSON object');
  const mismatch = shape(value) ?? hooksMismatch(value);
  if (mismatch) return rejected(`"${mismatch.at.join('.')}" must be ${mismatch.expected}`, mismatch.at);
  const stray = keyWithStrayHooks(value);
  return stray ? rejected(`it has hooks under "${stray}", where they do not belong`, [stray]) : { values: value };
}

/** A setting's value, with the file that decides it. */
export interface Setting {
  key: string;
  value: unknown;
  file: SupportFile;
}

/** An administrator's restriction holds even where the rest of its file is invalid. */
export function managedSetting({ managed }: SettingsFiles, key: string): Setting | undefined {
  const settings = managed.map((file) => {
    const { value } = parseJson(file.text ?? '{}');
    return { key, file, value: isRecord(value) ? value[key] : undefined };
  });
  return settings.findLast(({ value }) => value !== undefined && value !== null);
}

/** The `disableAllHooks` that is in force, if it is on. A project's shared settings can turn hooks off, but not on. */
export function hooksDisabledBy(files: SettingsFiles): Setting | undefined {
  const key = 'disableAllHooks';
  const [local, project, user] = [files.local, files.project, files.user].map((file): Setting | undefined => {
    const value = readSettings(file?.text ?? '').values[key];
    return file && value !== undefined ? { key, value, file } : undefined;
  });
  const setting = managedSetting(files, key) ?? local ?? (project?.value ? project : user);
  return setting?.value ? setting : undefined;
}

/** The setting by which an administrator lets only plugins provide this kind of thing, if there is one. */
export function reservedForPlugins(files: SettingsFiles, kind: 'agents' | 'hooks'): Setting | undefined {
  const setting = managedSetting(files, 'strictPluginOnlyCustomization');
  const isReserved = Array.isArray(setting?.value) ? setting.value.includes(kind) : setting?.value;
  return isReserved ? setting : undefined;
}

/** A value at any depth, from the file that has the last word on it. */
export function effectiveSetting(files: SettingsFiles, ...at: string[]): Setting | undefined {
  const settings = [files.user, files.project, files.local, ...files.managed].flatMap((file) => {
    const { values } = readSettings(file?.text ?? '');
    const value = at.reduce<unknown>((outer, key) => (isRecord(outer) ? outer[key] : undefined), values);
    return file && value !== undefined ? { key: at.join('.'), value, file } : [];
  });
  return settings.at(-1);
}
