// Plugins, marketplaces, and a Claude home that has them as if Claude Code had installed them.
import { join } from 'node:path';
import { cli, folder, put, skill } from './trees.js';

const below = (prefix, files) =>
  Object.fromEntries(Object.entries(files).map(([path, it]) => [`${prefix}/${path}`, it]));
export const hookThatRuns = (event, command) => ({ [event]: [{ hooks: [{ type: 'command', command }] }] });

/** A plugin's files. A `manifest` of `null` leaves `plugin.json` out. */
export function pluginFiles(name, { manifest = {}, files }) {
  return { ...(manifest && { '.claude-plugin/plugin.json': { name, version: '1.0.0', ...manifest } }), ...files };
}

/** The files of the marketplace `shop`. Each plugin is `{ files, manifest?, entry? }`, by the name of its entry. */
export function marketplaceFiles(plugins) {
  const entries = Object.entries(plugins).map(([name, { entry }]) => ({ name, source: `./${name}`, ...entry }));
  return Object.assign(
    { '.claude-plugin/marketplace.json': { name: 'shop', owner: { name: 'Shop' }, plugins: entries } },
    ...Object.entries(plugins).map(([name, plugin]) => below(name, pluginFiles(name, plugin))),
  );
}

/** Copies the plugins to the cache of `home` as this version, and records them. It leaves the settings alone. */
export function putInCache(home, plugins, version = '1.0.0') {
  const store = join(home, '.claude/plugins');
  const installPath = (name) => join(store, 'cache/shop', name, version);
  for (const [name, plugin] of Object.entries(plugins)) put(installPath(name), pluginFiles(name, plugin));
  const records = Object.keys(plugins).map((name) => [
    `${name}@shop`,
    [{ scope: 'user', installPath: installPath(name), version }],
  ]);
  put(store, {
    ...below('marketplaces/shop', marketplaceFiles(plugins)),
    'known_marketplaces.json': {
      shop: { source: { source: 'git' }, installLocation: join(store, 'marketplaces/shop') },
    },
    'installed_plugins.json': { version: 2, plugins: Object.fromEntries(records) },
  });
  return home;
}

/** A home in which all of `plugins` are installed and on. */
export function homeWith(plugins, files = {}) {
  const enabledPlugins = Object.fromEntries(Object.keys(plugins).map((name) => [`${name}@shop`, true]));
  return putInCache(folder({ '.claude/settings.json': { enabledPlugins }, ...files }), plugins);
}

/** The JSON report of `audit`, with the exit code and stderr. */
export function audit(cwd, home, args = []) {
  const { status, stdout, stderr } = cli(cwd, ['audit', '--format', 'json', ...args], { home });
  return { status, stderr, ...JSON.parse(stdout) };
}

export const namesIn = ({ skills }) => skills.map(({ name }) => name).sort();

const plain = skill('');

/** Every way in which a plugin can hold a skill, each with the names that Claude Code gives them. */
export const LAYOUTS = {
  usual: {
    files: {
      'SKILL.md': plain,
      '.gitignore': 'skills/ignored\n',
      'skills/ignored/SKILL.md': plain,
      'skills/notes/SKILL.md': skill('name: jot'),
      'skills/two words/SKILL.md': plain,
      'skills/group/deep/SKILL.md': plain,
      'commands/git/push.md': plain,
      'commands/pack/SKILL.md': plain,
      'commands/pack/reference.md': plain,
    },
    loads: ['usual:git:push', 'usual:ignored', 'usual:notes', 'usual:pack', 'usual:two-words'],
  },
  lone: { files: { 'SKILL.md': skill('name: only') }, loads: ['lone:only'] },
  declared: {
    manifest: { skills: ['./more', './single'], commands: ['./tasks', './one.md'] },
    files: {
      'skills/a/SKILL.md': plain,
      'more/b/SKILL.md': plain,
      'single/SKILL.md': skill('name: c'),
      'commands/replaced.md': plain,
      'tasks/d.md': plain,
      'one.md': plain,
    },
    loads: ['declared:a', 'declared:b', 'declared:c', 'declared:d', 'declared:one'],
  },
  mapped: {
    manifest: { commands: { about: { source: './README.md', allowedTools: ['Bash'] }, hello: { content: 'Greet.' } } },
    files: { 'README.md': plain },
    loads: ['mapped:about', 'mapped:hello'],
  },
  added: {
    entry: { commands: ['./extra/b.md'] },
    files: { 'commands/a.md': plain, 'skills/a/SKILL.md': plain, 'extra/b.md': plain },
    loads: ['added:a', 'added:b'],
  },
  bare: { manifest: null, files: { 'skills/a/SKILL.md': plain }, loads: ['bare:a'] },
  entry: { manifest: { name: 'renamed' }, files: { 'skills/a/SKILL.md': plain }, loads: ['renamed:a'] },
};
