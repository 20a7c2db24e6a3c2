import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { migrated, repository } from '../rules/support.js';
import { cli, link, migrate, read, skill, snapshot } from '../support/trees.js';

const MARKETPLACE = '.claude-plugin/marketplace.json';
const manifestOf = (name) => `${name}/.claude-plugin/plugin.json`;
const TASK = skill('allowed-tools: Read');

const plugin = (name, version, text = TASK, more = {}) => ({
  [manifestOf(name)]: { name, version, ...more },
  [`${name}/skills/s/SKILL.md`]: text,
});
const marketplace = (versions) => ({
  [MARKETPLACE]: {
    name: 'shop',
    version: '3.0.0',
    owner: { name: 'Shop' },
    plugins: Object.entries(versions).map(([name, version]) => ({ name, source: `./${name}`, version })),
  },
});
const versionOf = (root, name) => JSON.parse(read(root, manifestOf(name))).version;

test('--bump raises each changed plugin wherever it has a version, and nothing else', () => {
  const root = repository({
    ...plugin('forked', '1.0.9', TASK, { agents: [] }),
    ...plugin('guarded', '0.1.0', skill('allowed-tools: Read, AskUserQuestion')),
    ...plugin('same', '1.0.0', skill('model: haiku')),
    ...plugin('unpinned', undefined),
    'listed/skills/s/SKILL.md': TASK,
    ...marketplace({ forked: '1.0.9', guarded: undefined, same: '1.0.0', unpinned: undefined, listed: '2.0.0' }),
  });
  const before = snapshot(root);
  const listing = read(root, MARKETPLACE);
  const { findings } = migrate(root, ['--bump']);
  assert.not(findings.some(({ rule }) => rule === 'plugin-version'));
  assert.is(read(root, MARKETPLACE), listing.replace('1.0.9', '1.0.10').replace('2.0.0', '2.0.1'));
  assert.equal(
    ['forked', 'guarded', 'same', 'unpinned'].map((name) => versionOf(root, name)),
    ['1.0.10', '0.1.1', '1.0.0', undefined],
  );
  assert.match(read(root, manifestOf('forked')), 's-sandbox.md');
  assert.equal(migrate(root, ['--bump']).changes, []);
  cli(root, ['undo', '--yes']);
  assert.equal(snapshot(root), before);
});

test('an entry that fetches the folder by git is raised too, unless it offers another version', () => {
  const entry = (name, version) => ({ name, version, source: { source: 'git-subdir', url: 'owner/repo', path: 'p' } });
  const plugins = [entry('stable', '1.0.0'), entry('next', '2.0.0')];
  const root = repository({ ...plugin('p', '2.0.0'), [MARKETPLACE]: { name: 'shop', plugins } });
  const listing = read(root, MARKETPLACE);
  assert.is(read(migrated(root, { bump: true }), MARKETPLACE), listing.replace('2.0.0', '2.0.1'));
});

const RAISED = {
  'v1.2.3+b7': 'v1.2.4+b7',
  '10.0.0-alpha.49': '10.0.0-alpha.50',
  '1.0.0-rc': '1.0.0-rc.1',
  '1.0.0-rc9': '1.0.0-rc9.1',
};
test('a prerelease stays one, and every other byte of the manifest stays', () => {
  for (const [from, to] of Object.entries(RAISED)) {
    const text = (version) => `{\r\n\t"version" : "${version}",   "name":"p"\r\n}`;
    const root = migrated(repository({ ...plugin('p'), [manifestOf('p')]: text(from) }), { bump: true });
    assert.is(read(root, manifestOf('p')), text(to));
  }
});

test('a version of another form is left, with a warning', () => {
  const root = repository(plugin('p', 'winter'));
  const { findings } = migrate(root, ['--bump']);
  assert.is(findings.find(({ rule }) => rule === 'not-bumped').severity, 'warning');
  assert.is(versionOf(root, 'p'), 'winter');
});

test("a project's own skill does not change the plugin around it, unless that loads it too", () => {
  const files = { [manifestOf('.')]: { name: 'p', version: '1.0.0' }, '.claude/skills/s/SKILL.md': TASK };
  const versionAfter = (more) =>
    versionOf(migrated(repository({ ...files, ...more }), { bump: true, strategy: 'fork' }), '.');
  assert.is(versionAfter({}), '1.0.0');
  assert.is(versionAfter({ 'skills/s': link('../.claude/skills/s') }), '1.0.1');
});

test('without --bump, the summary names every changed plugin', () => {
  const names = Array.from({ length: 30 }, (_, index) => `kit${index}x`);
  const root = repository({
    ...Object.assign({}, ...names.map((name) => ({ [`${name}/skills/s/SKILL.md`]: TASK }))),
    ...marketplace(Object.fromEntries(names.map((name) => [name, '1.0.0']))),
  });
  const reminder = cli(root, ['--dry-run']).stderr.split('--bump')[1];
  for (const name of names) assert.match(reminder, name);
});

test.run();
