// Finds an installed plugin's skills as they are now, since an update moves, adds and renames them.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { listFolder, readRecord } from './disk.ts';

interface Manifest {
  name: string;
  source: unknown;
  skills: unknown;
  commands: unknown;
}

export interface InstalledSkill {
  name: string;
  file: string;
  root: string;
}

const MAX_DEPTH = 8;

export function manifestOf(root: string): Partial<Manifest> {
  return readRecord<Manifest>(path.join(root, '.claude-plugin', 'plugin.json'));
}

/** There may be several copies, by scope, and in a marketplace that is a local folder. Any of them may be the one. */
export function installedSkills(claudeHome: string, plugin: string): InstalledSkill[] {
  const store = path.join(claudeHome, 'plugins');
  const { plugins = {} } = readRecord<{ plugins: Record<string, { installPath: string }[]> }>(
    path.join(store, 'installed_plugins.json'),
  );
  const marketplaces = readRecord<Record<string, { installLocation: string; source?: { source?: string } }>>(
    path.join(store, 'known_marketplaces.json'),
  );
  return Object.entries(plugins).flatMap(([id, copies]) => {
    const [entryName, marketplace = ''] = id.split('@');
    const roots = copies.map(({ installPath }) => installPath);
    if (entryName !== plugin && !roots.some((root) => manifestOf(root).name === plugin)) return [];

    const { installLocation = '', source } = marketplaces[marketplace] ?? {};
    const listing = readRecord<{ plugins: Manifest[] }>(
      path.join(installLocation, '.claude-plugin', 'marketplace.json'),
    );
    const entry = listing.plugins?.find(({ name }) => name === entryName);
    const isLocal = source?.source === 'directory' || source?.source === 'file';
    if (isLocal && typeof entry?.source === 'string') roots.unshift(path.resolve(installLocation, entry.source));
    return roots.flatMap((root) => skillsIn(root, [manifestOf(root), entry ?? {}], plugin));
  });
}

function skillsIn(root: string, manifests: Partial<Manifest>[], plugin: string): InstalledSkill[] {
  const declared = (key: 'skills' | 'commands') =>
    [key, ...manifests.flatMap((manifest) => manifest[key] ?? [])]
      .filter((entry) => typeof entry === 'string')
      .map((entry) => path.resolve(root, entry));
  const folders = declared('skills').flatMap((folder) => listFolder(folder).map((name) => path.join(folder, name)));
  const skills = [root, ...declared('skills'), ...folders]
    .map((folder) => ({ name: folder === root ? plugin : path.basename(folder), file: path.join(folder, 'SKILL.md') }))
    .filter(({ file }) => existsSync(file));
  const commands = declared('commands').flatMap((entry) =>
    commandsAt(entry, /\.md$/i.test(entry) ? [path.basename(entry)] : []),
  );
  return [...skills, ...commands].map((skill) => ({ ...skill, root }));
}

function commandsAt(file: string, segments: string[]): Omit<InstalledSkill, 'root'>[] {
  if (/\.md$/i.test(file)) return [{ name: segments.join(':').replace(/(:SKILL)?\.md$/i, ''), file }];
  if (segments.length > MAX_DEPTH) return [];
  return listFolder(file).flatMap((name) => commandsAt(path.join(file, name), [...segments, name]));
}
