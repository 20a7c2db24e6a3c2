// Seeded trees with one skill each: a layout, git boundaries, encodings and settings, put together at random.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { exists, folder, link, put, skill } from '../../support/trees.js';

const OWN_HOOKS = { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] };
const marketplace = (...plugins) => ({
  '.claude-plugin/marketplace.json': { name: 'market', owner: { name: 'Us' }, plugins },
});
const manifest = (root, more) => ({ [`${root}/.claude-plugin/plugin.json`]: { name: 'kit', ...more } });
const project = (file, more) => ({ kind: 'project', base: '.claude', file, command: 's', ...more });
const plugin = (files, more) => ({
  kind: 'plugin',
  base: 'p',
  file: 'p/skills/s/SKILL.md',
  command: 'kit:s',
  files,
  ...more,
});
const listed = (entry, files, more) =>
  plugin(
    { ...marketplace({ name: 'kit', source: './p', ...entry }), ...files },
    { install: entry.name ?? 'kit', ...more },
  );

/** `command` is what the user types, and `install` the entry that they install. */
const LAYOUTS = {
  project: project('.claude/skills/s/SKILL.md'),
  'project command': project('.claude/commands/s.md'),
  'grouped command': project('.claude/commands/group/s.md', { command: 'group:s' }),
  'linked skill': project('shared/s/SKILL.md', { files: { '.claude/skills/s': link('../../shared/s') } }),
  'linked .claude': project('config/skills/s/SKILL.md', { base: 'config', files: { '.claude': link('config') } }),
  'nested project': project('app/.claude/skills/s/SKILL.md', { base: 'app/.claude', start: 'app' }),
  personal: { kind: 'user', base: '.claude', file: '.claude/skills/s/SKILL.md', command: 's' },
  'plugin in a folder': plugin(manifest('p')),
  'plugin in a folder, no manifest': plugin({ 'p/hooks/hooks.json': { hooks: OWN_HOOKS } }, { command: 'p:s' }),
  'listed plugin': listed({}, manifest('p')),
  'listed command': listed({}, manifest('p'), { file: 'p/commands/s.md' }),
  'listed, no manifest': listed({}),
  'entry with another name': listed({ name: 'entry' }, manifest('p')),
  'loose entry with another name': listed({ name: 'entry', strict: false }, manifest('p')),
  'entry with hooks': listed({ hooks: OWN_HOOKS }),
  'entry with hooks and a manifest': listed({ hooks: OWN_HOOKS }, manifest('p')),
  'manifest with hooks': listed({}, manifest('p', { hooks: OWN_HOOKS })),
  'manifest with a list of agents': listed(
    {},
    { ...manifest('p', { agents: ['./team/a.md'] }), 'p/team/a.md': '---\nname: a\ndescription: Helps\n---\nHelp.\n' },
  ),
  'entries that share the root': plugin(
    {
      ...marketplace(
        ...['kit', 'other'].map((name) => ({
          name,
          source: './',
          strict: false,
          skills: [`./tools/${name === 'kit' ? 's' : 't'}`],
        })),
      ),
      'tools/t/SKILL.md': skill(''),
    },
    { base: '.', file: 'tools/s/SKILL.md', install: 'kit' },
  ),
};

const SKILLS = {
  'plain task': skill('allowed-tools: Read, Grep'),
  'scoped task': skill('allowed-tools: Read, Bash(git diff:*)', 'Summarise the diff.'),
  dialogue: skill('allowed-tools: Read, AskUserQuestion, Bash(git diff:*)', 'Ask the user which file to summarise.'),
};

const ENCODINGS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  BOM: (text) => `\uFEFF${text}`,
};
const SKILL_ENCODINGS = { ...ENCODINGS, 'loose YAML': (text) => text.replace('\n', '\nargument-hint: [a] [b]\n') };
const JSON_ENCODINGS = {
  ...ENCODINGS,
  comment: (text) => `// Ours\n${text}`,
  'UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
};

/** Each is a file and the values that it gets. `shared` holds the hooks of the skill's own place. */
const SETTINGS = {
  none: ['shared', {}],
  'own hooks': ['shared', { hooks: OWN_HOOKS }],
  ordinary: ['project', { permissions: { deny: ['Read(./.env)'], defaultMode: 'acceptEdits' }, env: { A: 'b' } }],
  'unknown mode': ['project', { permissions: { defaultMode: 'ask' } }],
  'wrong type': ['project', { cleanupPeriodDays: 'never' }],
  'hooks off': ['project', { disableAllHooks: true }],
  'hooks off locally': ['local', { disableAllHooks: true }],
  'hooks off personally': ['user', { disableAllHooks: true }],
  'wrong type personally': ['user', { cleanupPeriodDays: 'never' }],
};

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], { cwd, stdio: 'pipe' });
const init = (at, ...flags) => git(at, 'init', '--quiet', '--template=', ...flags);

const BOUNDARIES = {
  repository: (root) => init(root),
  'no repository': () => {},
  'base is a repository': (root, base) => [root, base].map((at) => init(at)),
  'base is a submodule': (root, base) => {
    init(root);
    mkdirSync(join(root, '.git/modules'));
    if (base !== root) init(base, '--separate-git-dir', join(root, '.git/modules/base'));
  },
  'skill is a repository': (root, _base, file) => [root, join(file, '..')].map((at) => init(at)),
  worktree: (root) => {
    const [main, linked] = [folder(), join(folder(), 'linked')];
    init(main);
    git(main, 'commit', '--quiet', '--allow-empty', '--message', 'Start');
    git(main, 'worktree', 'add', '--quiet', linked);
    put(root, { '.git': readFileSync(join(linked, '.git')) });
    git(root, 'worktree', 'repair');
  },
};

const keyOf = (table) => fc.constantFrom(...Object.keys(table));
/** The first choice, the ordinary one, comes up half the time. */
const mostlyFirst = (table) => fc.oneof(fc.constant(Object.keys(table)[0]), keyOf(table));

export function drawRecipes(seed, numRuns) {
  const recipe = fc.record(
    {
      layout: fc.oneof(fc.constantFrom(...Object.keys(LAYOUTS).slice(0, 7)), keyOf(LAYOUTS)),
      skill: keyOf(SKILLS),
      boundary: mostlyFirst(BOUNDARIES),
      skillEncoding: mostlyFirst(SKILL_ENCODINGS),
      settings: mostlyFirst(SETTINGS),
      jsonEncoding: mostlyFirst(JSON_ENCODINGS),
      /** Whether the settings and their encoding come before the migration, or spoil it afterwards. */
      settingsFirst: fc.boolean(),
      /** Whether skill-migrate is given the skill's file, and not run on the whole tree. */
      byPath: fc.boolean(),
    },
    { noNullPrototype: true },
  );
  return fc.sample(recipe, { seed, numRuns, unbiased: true });
}

/** Writes the tree, and calls `migrate` with it at the moment that the recipe says. */
export function buildTree(recipe, migrate) {
  const layout = LAYOUTS[recipe.layout];
  const home = folder();
  const root = layout.kind === 'user' ? home : folder();
  put(root, { [layout.file]: SKILL_ENCODINGS[recipe.skillEncoding](SKILLS[recipe.skill]), ...layout.files });
  const [base, file] = [layout.base, layout.file].map((path) => join(root, path));
  BOUNDARIES[recipe.boundary](root, base, file);
  // Plugins and personal skills are used in some other project.
  const start = layout.kind === 'project' ? join(root, layout.start ?? '') : folder();
  const loadedAt =
    layout.files?.['.claude'] || layout.files?.['.claude/skills/s'] ? join(root, '.claude/skills/s/SKILL.md') : file;
  const args = recipe.byPath ? [loadedAt] : layout.kind === 'user' ? ['--user'] : [];
  const tree = { ...layout, root, home, base, file, start, args, cwd: layout.kind === 'user' ? start : root };
  if (recipe.settingsFirst) applySettings(recipe, tree);
  migrate(tree);
  if (!recipe.settingsFirst) applySettings(recipe, tree);
  return tree;
}

function applySettings({ settings, jsonEncoding }, { kind, root, home, base }) {
  const user = join(home, '.claude/settings.json');
  const [project, local] = ['settings.json', 'settings.local.json'].map((name) => join(root, '.claude', name));
  const shared = { project, user, plugin: join(base, 'hooks/hooks.json') }[kind];
  const [where, values] = SETTINGS[settings];
  const file = { shared, user, ...(kind === 'project' && { project, local }) }[where] ?? user;
  // No plugin can be turned on in personal settings that the client rejects.
  const blocksPlugin = kind === 'plugin' && file === user && !values.disableAllHooks;
  if (Object.keys(values).length > 0 && !blocksPlugin) {
    const old = exists(file, '') ? JSON.parse(readFileSync(file, 'utf8')) : {};
    const hooks = values.hooks && { hooks: { ...values.hooks, ...old.hooks } };
    put('/', { [file]: { ...old, ...values, ...hooks } });
  }
  if (exists(shared, '')) writeFileSync(shared, JSON_ENCODINGS[jsonEncoding](readFileSync(shared, 'utf8')));
}
