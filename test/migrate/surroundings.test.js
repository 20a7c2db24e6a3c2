// What lies around a skill and decides whether its sandbox reaches anyone.
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { renderSarif } from '../../src/commands/check/format-sarif.ts';
import { checkWorkspace, readWorkspace } from '../../src/index.ts';
import { git } from '../support/git.js';
import { marketplace } from '../support/hook-loading.js';
import { notesOf, plan, project, run, SKILL, undo } from '../support/plans.js';
import { agent, cli, edit, exists, folder, put, read, skill, snapshot, tree } from '../support/trees.js';

const SCOPED = skill('allowed-tools: Read, Bash(git diff:*)');
const faultsIn = (cwd) => checkWorkspace(readWorkspace({ cwd })).filter(({ severity }) => severity !== 'info');
const rulesIn = (cwd) => faultsIn(cwd).map(({ severity, rule }) => `${severity} ${rule}`);

for (const rules of ['.claude/*\n!.claude/commands/\n', '.claude/**\n!.claude/commands/\n!.claude/commands/*\n']) {
  test(`the lines that check offers for ${JSON.stringify(rules)} bring every file to a clone`, () => {
    const root = tree({ '.claude/commands/s.md': SCOPED, '.gitignore': rules });
    const warning = run(root).findings.find(({ rule }) => rule === 'agent-apart');
    assert.match(warning.message, /Add "!\/\.claude\/agents\/".* to \.gitignore\./);
    const lines = faultsIn(root).map(({ help }) => help.replace('Add this line at the end: ', ''));
    put(root, { '.gitignore': `${rules}${lines.join('\n')}\n` });
    assert.is(git(root, 'ls-files', '--others', '--ignored', '--exclude-standard'), '');
    assert.equal(faultsIn(root), []);
  });
}

test('nothing is said where the skill is not shared either', () => {
  const root = tree({ [SKILL]: SCOPED, '.gitignore': '.claude/\n' });
  assert.equal([run(root).findings, faultsIn(root)], [[], []]);
});

test('a skill that is moved to a sibling plugin is an error, until the migration moves its agent', () => {
  const manifests = ['one', 'two'].map((name) => [`${name}/.claude-plugin/plugin.json`, { name }]);
  const root = tree({ ...Object.fromEntries(manifests), 'one/skills/diff/SKILL.md': SCOPED });
  run(root);
  fs.renameSync(join(root, 'one/skills'), join(root, 'two/skills'));
  assert.ok(rulesIn(root).includes('error agent-out-of-reach'));
  run(root);
  assert.match(read(root, 'two/skills/diff/SKILL.md'), 'agent: two:diff-sandbox');
  assert.equal([exists(root, 'one/agents/diff-sandbox.md'), faultsIn(root)], [false, []]);
});

test("an entry whose hooks displace the plugin's gets the guard's, and loses them with the last scope", () => {
  const own = { Stop: [{ hooks: [{ type: 'command', command: 'true' }] }] };
  const root = tree(marketplace({ hooks: own }, { 'p/skills/s/SKILL.md': SCOPED }));
  const before = snapshot(root);
  const entryHooks = () => JSON.parse(read(root, '.claude-plugin/marketplace.json')).plugins[0].hooks;
  assert.is(run(root).skills[0].enforcement, 'tool list and scopes');
  assert.equal(entryHooks(), { ...own, ...JSON.parse(read(root, 'p/hooks/hooks.json')).hooks });
  assert.equal(faultsIn(root), []);
  undo(root);
  assert.equal(snapshot(root), before);
  run(root);
  edit(root, 'p/skills/s/SKILL.md', ', Bash(git diff:*)', '');
  run(root);
  assert.equal(entryHooks(), own);
});

test('the maintainer is told of a plugin that has no name, and of hooks that a byte order mark had kept from running', () => {
  const root = tree({ 'kit/skills/s/SKILL.md': SCOPED, 'kit/hooks/hooks.json': '\uFEFF{ "hooks": {} }' });
  assert.equal(notesOf(run(root)), ['plugin-unnamed', 'hooks-revived']);
});

test('settings that turn hooks off get none, and that is a warning until they are turned on', () => {
  const root = tree({ [SKILL]: SCOPED, '.claude/settings.json': { disableAllHooks: true } });
  assert.is(run(root).skills[0].enforcement, 'tool list, scopes open');
  assert.equal(rulesIn(root), ['warning hooks-skipped']);
  edit(root, '.claude/settings.json', 'true', 'false');
  assert.equal(rulesIn(root), ['error guard-not-wired']);
});

test('an agent that managed settings keep from loading is an error', () => {
  const root = project('context: fork\nagent: a', undefined, { '.claude/agents/a.md': agent('a', 'tools: Read') });
  const managed = folder({ 'managed-settings.json': { strictPluginOnlyCustomization: ['agents'] } });
  const { status, stdout } = cli(root, ['check'], { env: { SKILL_MIGRATE_MANAGED_SETTINGS: managed } });
  assert.is(status, 1);
  assert.match(stdout, '"strictPluginOnlyCustomization"');
});

test('among commands, a folder with a SKILL.md is one command', () => {
  const root = folder({ '.claude/commands/x/SKILL.md': SCOPED, '.claude/commands/x/notes.md': SCOPED });
  const found = readWorkspace({ cwd: root }).skills.map(({ id, neverLoaded }) => [id, !neverLoaded]);
  assert.equal(found, [
    ['x', true],
    ['x:notes', false],
  ]);
});

test('a config entry that matches no skill is a warning in the migration too', () => {
  const root = project('allowed-tools: Read', undefined, {
    '.claude/skill-migrate.yaml': 'skills:\n  s: { model: haiku }\n  "reviews/*": { model: opus }\n',
  });
  const found = plan(root).findings.map(({ rule, line, severity }) => [severity, rule, line]);
  assert.equal(found, [['warning', 'config-unmatched', 3]]);
});

for (const frontmatter of ['context: "fork "\nagent: a', 'base: &base { context: fork, agent: a }\n<<: *base']) {
  test(`${JSON.stringify(frontmatter)} forks, though not on the oldest client`, () => {
    const files = { '.claude/agents/a.md': agent('a', 'tools: Read') };
    const root = project(`allowed-tools: Read\n${frontmatter}`, undefined, files);
    assert.equal(rulesIn(root), ['warning older-clients']);
    assert.is(run(root, { guard: false }).skills[0].enforcement, 'own agent');
  });
}

test('a map under tools, and an agent that lacks a listed tool, are warnings', () => {
  for (const tools of ['tools:\n  Read: true', 'tools: Grep']) {
    const root = project('allowed-tools: Read\ncontext: fork\nagent: a', undefined, {
      '.claude/agents/a.md': agent('a', tools),
    });
    assert.equal([...new Set(rulesIn(root))], ['warning tool-unavailable']);
  }
});

test('a bare tool beside its own scope is refused', () => {
  const args = ['new', 'db', '--description', 'Queries', '--tools', 'Bash, Bash(psql:*)', '--skill', '--yes'];
  const { status, stderr } = cli(folder(), args);
  assert.is(status, 2);
  assert.match(stderr, 'Bash(psql:*) would limit nothing');
});

test('braces in a SARIF message are no placeholder', () => {
  const finding = { rule: 'unknown-model', severity: 'warning', path: '/r/a.md', line: 1, message: '"{0}"', help: '' };
  assert.is(JSON.parse(renderSarif([finding], '/r', '0')).runs[0].results[0].message.text.trim(), '"{{0}}"');
});

test('a state folder that cannot be written is named, with the cause', () => {
  const [root, state] = [project('allowed-tools: Read'), folder()];
  const { accessSync } = fs;
  process.env.XDG_STATE_HOME = state;
  fs.accessSync = (file, mode) => {
    if (file === state) throw Object.assign(new Error('EROFS: read-only file system, access'), { code: 'EROFS' });
    accessSync(file, mode);
  };
  try {
    assert.throws(() => run(root), /undo journal in .*: read-only file system\. XDG_STATE_HOME/);
  } finally {
    fs.accessSync = accessSync;
    delete process.env.XDG_STATE_HOME;
  }
});

test.run();
