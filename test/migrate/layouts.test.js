import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { changedPaths, notesOf, outcomesOf, plan, run } from '../support/plans.js';
import { agent, exists, folder, link, migrate, put, read, skill, snapshot, tree } from '../support/trees.js';

const TASK = skill('allowed-tools: Read');
const MANIFEST = '.claude-plugin/plugin.json';
const MARKETPLACE = '.claude-plugin/marketplace.json';

// [what, files, what the skill calls its agent, where the agent goes]
const LAYOUTS = [
  ['a command in a subfolder', { '.claude/commands/git/s.md': TASK }, 'git-s-sandbox', '.claude/agents'],
  ['a monorepo', { 'packages/a/.claude/skills/s/SKILL.md': TASK }, 's-sandbox', '.claude/agents'],
  ['a plugin', { [MANIFEST]: { name: 'kit' }, 'skills/s/SKILL.md': TASK }, 'kit:s-sandbox', 'agents'],
  ['a plugin of one skill', { [`s/${MANIFEST}`]: { name: 'kit' }, 's/SKILL.md': TASK }, 'kit:s-sandbox', 's/agents'],
  ['custom paths', { [MANIFEST]: { name: 'kit', commands: ['./x/s.md'] }, 'x/s.md': TASK }, 'kit:s-sandbox', 'agents'],
  [
    'a marketplace entry with no manifest',
    { [MARKETPLACE]: { plugins: [{ name: 'kit', source: './p' }] }, 'p/commands/s.md': TASK },
    'kit:s-sandbox',
    'p/agents',
  ],
  [
    'entries that share a folder',
    {
      [MARKETPLACE]: {
        plugins: ['a', 's'].map((name) => ({
          name: `kit-${name}`,
          source: './',
          strict: false,
          skills: [`./skills/${name}`],
        })),
      },
      'skills/s/SKILL.md': TASK,
    },
    'kit-s:s-sandbox',
    'agents',
  ],
  ['a bare collection', { 's/SKILL.md': TASK }, 's-sandbox', '.claude/agents'],
  ['a template tree', { 't/commands/s.md': TASK, 't/agents/a.md': agent('a', '') }, 's-sandbox', 't/agents'],
  [
    'a linked skills folder',
    { 'shared/s/SKILL.md': TASK, '.claude/skills': link('../shared') },
    's-sandbox',
    '.claude/agents',
  ],
  [
    'an ignored .claude',
    { '.gitignore': '.claude/\n*.md', '.claude/skills/s/SKILL.md': TASK },
    's-sandbox',
    '.claude/agents',
  ],
];
for (const [what, files, reference, agents] of LAYOUTS) {
  test(`migrates ${what}`, () => {
    const root = tree(files);
    const result = run(root);
    assert.equal(
      result.skills.map((one) => [one.outcome, one.agent]),
      [['forked', reference]],
    );
    assert.is(changedPaths(result)[0], `${agents}/${reference.split(':').at(-1)}.md`);
    assert.is(result.changes.length, 2);
  });
}

test("a manifest's agents list is extended in its own style, and shortened again", () => {
  const manifest = '{\r\n\t"name": "kit",   "agents": [\r\n\t\t"./agents/a.md"\r\n\t]\r\n}';
  const root = folder({ [MANIFEST]: manifest, 'agents/a.md': agent('a', ''), 'skills/s/SKILL.md': TASK });
  assert.equal(changedPaths(run(root)), ['agents/s-sandbox.md', MANIFEST, 'skills/s/SKILL.md']);
  assert.is(read(root, MANIFEST), manifest.replace('a.md"', 'a.md",\r\n\t\t"./agents/s-sandbox.md"'));
  run(root, { strategy: 'deny' });
  assert.is(read(root, MANIFEST), manifest);
});

test("so is a marketplace entry's", () => {
  const entry = { name: 'kit', source: './p', strict: false, agents: [] };
  const root = folder({ [MARKETPLACE]: { plugins: [entry] }, 'p/skills/s/SKILL.md': TASK });
  run(root);
  assert.equal(JSON.parse(read(root, MARKETPLACE)).plugins[0].agents, ['./agents/s-sandbox.md']);
});

test('a plugin that does not load fails, with the cause', () => {
  const [{ outcome, reason }] = plan(folder({ [MANIFEST]: '{\n"name": "kit",\n}', 'skills/s/SKILL.md': TASK })).skills;
  assert.is(outcome, 'failed');
  assert.match(reason, /plugin\.json, line 3 is not JSON/);
});

test('a skill that lies too deep to be loaded is held', () => {
  const files = { [MANIFEST]: { name: 'kit' }, 'skills/g/a/SKILL.md': TASK, '.claude/skills/g/b/SKILL.md': TASK };
  assert.equal(outcomesOf(plan(folder(files))), { a: 'held', b: 'held' });
});

test('a plugin skill with hooks is guarded', () => {
  const files = { [MANIFEST]: { name: 'kit' }, 'skills/s/SKILL.md': skill('allowed-tools: Read\nhooks: {Stop: []}') };
  assert.equal(outcomesOf(plan(folder(files))), { s: 'guarded' });
});

test('a skill that loads twice is guarded until the config says which', () => {
  const files = { [MANIFEST]: { name: 'kit', skills: './.claude/skills' }, '.claude/skills/s/SKILL.md': TASK };
  assert.equal(outcomesOf(run(folder(files))), { s: 'guarded' });
  for (const [loadsAs, reference] of [
    ['plugin', 'kit:s-sandbox'],
    ['project', 's-sandbox'],
  ]) {
    const result = run(folder({ ...files, '.claude/skill-migrate.yaml': `skills:\n  s:\n    loads-as: ${loadsAs}` }));
    assert.equal([result.skills[0].agent, notesOf(result)], [reference, ['loads-twice']]);
  }
});

test('--agents-dir places the agents of a collection, and says once to install them', () => {
  const root = folder({ 'skills/a/SKILL.md': TASK, 'skills/b/SKILL.md': TASK });
  assert.equal(notesOf(run(root, { agentsDir: 'dist/workers' })), ['install-agent']);
  assert.ok(exists(root, 'dist/workers/a-sandbox.md'));
  assert.equal(plan(root).changes, [], 'a later run finds them without the flag');
  assert.throws(() => plan(root, { agentsDir: '../elsewhere' }), /must lie inside/);
});

test('passes over what git ignores and node_modules, unless asked', () => {
  const paths = ['build', 'node_modules/x', 'a/tmp', 'a/kept'].map((path) => [`${path}/SKILL.md`, TASK]);
  const root = tree({ ...Object.fromEntries(paths), '.gitignore': 'build\nkept', 'a/.gitignore': '/tmp\n!kept' });
  assert.equal(outcomesOf(plan(root)), { kept: 'forked' });
  assert.equal(outcomesOf(plan(root, { paths: ['build'] })), { build: 'forked' });
});

const SURROUNDINGS = [
  [
    'a command beside a skill of its name',
    { '.claude/commands/s.md': TASK, '.claude/skills/s/SKILL.md': skill('') },
    'shadowed',
  ],
  ['an ignored agents folder', { '.claude/skills/s/SKILL.md': TASK, '.gitignore': '.claude/agents/' }, 'agent-apart'],
  [
    'a nested skill with a scope',
    { 'p/.claude/skills/s/SKILL.md': skill('allowed-tools: Bash(ls:*)') },
    'nested-guard',
  ],
];
for (const [what, files, kind] of SURROUNDINGS) {
  test(`reports ${what}`, () => assert.equal(notesOf(run(tree(files))), [kind]));
}

test('reports an agent that goes above a project with no repository, and a nearer agent of its name', () => {
  const root = folder({ 'p/.claude/skills/s/SKILL.md': TASK });
  assert.equal(notesOf(run(root)), ['agent-apart']);
  put(root, { 'q/.claude/agents/x.md': agent('s-sandbox', '') });
  assert.equal(notesOf(plan(root)), ['shadowed', 'agent-apart']);
});

test('never writes through a link that leaves the tree', () => {
  const outside = folder({ 's/SKILL.md': TASK });
  const before = snapshot(outside);
  const linkedSkill = tree({ '.claude/skills/s': link(join(outside, 's')) });
  const linkedAgents = tree({ '.claude/skills/s/SKILL.md': TASK, '.claude/agents': link(outside) });
  for (const root of [linkedSkill, linkedAgents]) assert.equal(outcomesOf(run(root)), { s: 'guarded' });
  assert.equal(snapshot(outside), before);
});

test('one file or folder is migrated alone, with its agent at the root', () => {
  const root = tree({ '.claude/skills/a/SKILL.md': TASK, '.claude/skills/b/SKILL.md': TASK });
  for (const path of ['.claude/skills/a', '.claude/skills/a/SKILL.md']) {
    assert.equal(changedPaths(plan(root, { paths: [path] })), [
      '.claude/agents/a-sandbox.md',
      '.claude/skills/a/SKILL.md',
    ]);
  }
});

test('--only and --exclude match names and paths', () => {
  const root = folder(
    Object.fromEntries(
      ['.claude/skills/doc-a', '.claude/skills/doc-b', 'old/c'].map((path) => [`${path}/SKILL.md`, TASK]),
    ),
  );
  const names = (options) => Object.keys(outcomesOf(plan(root, options)));
  assert.equal(names({ only: ['doc-*'], exclude: ['doc-b'] }), ['doc-a']);
  assert.equal(names({ only: ['old'] }), ['c']);
  assert.equal(names({ exclude: ['./.claude/**'] }), ['c']);
});

test('--user migrates the Claude home, and not its downloaded plugins or the project', () => {
  const files = { 'skills/s/SKILL.md': TASK, 'plugins/cache/x/skills/t/SKILL.md': TASK };
  const cwd = tree({ '.claude/skills/p/SKILL.md': TASK });
  const home = folder(Object.fromEntries(Object.entries(files).map(([path, text]) => [`.claude/${path}`, text])));
  assert.equal(outcomesOf(migrate(cwd, ['--user'], { home })), { s: 'forked' });
  assert.ok(exists(home, '.claude/agents/s-sandbox.md'));
  const CLAUDE_CONFIG_DIR = folder(files);
  migrate(cwd, ['--user'], { env: { CLAUDE_CONFIG_DIR } });
  assert.ok(exists(CLAUDE_CONFIG_DIR, 'agents/s-sandbox.md'));
});

test.run();
