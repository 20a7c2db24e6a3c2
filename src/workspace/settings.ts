import path from 'node:path';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import type { SettingsFiles, SupportFile } from '../claude/types.ts';
import { folderEntries, readSettingsFile } from './files.ts';

const MANAGED_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

/** The settings that hold wherever this user starts Claude Code. */
export function readMachineSettings(home: string): SettingsFiles {
  return { managed: readManagedSettings(), user: readSettingsFile(path.join(home, 'settings.json'), home) };
}

export function readProjectSettings(root: string): Pick<SettingsFiles, 'local' | 'project'> {
  const read = (name: string): SupportFile => readSettingsFile(path.join(root, PROJECT_FOLDER, name), root);
  return { local: read('settings.local.json'), project: read('settings.json') };
}

/** Those that come from a server, a registry or a device profile are not files, and cannot be read. */
function readManagedSettings(): SupportFile[] {
  const folder = path.resolve(
    process.env.SKILL_MIGRATE_MANAGED_SETTINGS || (MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code'),
  );
  const dropIns = folderEntries(path.join(folder, 'managed-settings.d'))
    .filter((name) => name.endsWith('.json') && !name.startsWith('.'))
    .map((name) => path.join('managed-settings.d', name));
  return ['managed-settings.json', ...dropIns.sort()]
    .map((name) => readSettingsFile(path.join(folder, name), folder))
    .filter((file) => file.text !== undefined);
}
