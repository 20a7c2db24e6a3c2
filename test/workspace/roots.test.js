import { join, relative } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readWorkspace } from '../../src/index.ts';
import { isTargeted } from '../../src/workspace/workspace.ts';
import { marketplace } from '../support/hook-loading.js';
import { agent, folder, link, skill } from '../support/trees.js';

const S = skill('allowed-tools: Read');
const repository = (...folders) => Object.fromEntries(folders.map((at) => [join(at, '.git'), 'gitdir: elsewhere\n']));
const PROJECT = { '.claude/skills/s/SKILL.md': S };
const PLUGIN = { 'p/.claude-plugin/plugin.json': { name: 'kit' }, 'p/skills/s/SKILL.md': S };
const BARE = { 'p/skills/s/SKILL.md': S, 'p/agents/a.md': agent('a', ''), 'p/hooks/hooks.json': { hooks: {} } };
const [IN_PROJECT, IN_PLUGIN] = [
  ['.', '.claude', '.claude/skills/s'],
  ['.', 'p', 'p/skills/s'],
];

/** What it is, its files, the folders to start in, and where the skill's agent goes, under which prefix. */
const LAYOUTS = [
  ['.claude as a submodule', { ...PROJECT, ...repository('.', '.claude') }, IN_PROJECT, '.claude/agents'],
  ['.claude as the only repository', { ...PROJECT, ...repository('.claude') }, IN_PROJECT, '.claude/agents'],
  ['skills as a submodule', { ...PROJECT, ...repository('.', '.claude/skills') }, IN_PROJECT, '.claude/agents'],
  ['a skill as a submodule', { ...PROJECT, ...repository('.', '.claude/skills/s') }, IN_PROJECT, '.claude/agents'],
  [
    'a submodule in a submodule',
    { ...PROJECT, ...repository('.claude', '.claude/skills/s') },
    IN_PROJECT,
    '.claude/agents',
  ],
  [
    'a nested project',
    { 'app/.claude/skills/s/SKILL.md': S, ...repository('.', 'app', 'app/.claude') },
    ['.', 'app/.claude'],
    'app/.claude/agents',
  ],
  ["a plugin's skill as a submodule", { ...PLUGIN, ...repository('.', 'p/skills/s') }, IN_PLUGIN, 'p/agents', 'kit'],
  ['a plugin with no manifest', { ...BARE, ...repository('.') }, IN_PLUGIN, 'p/agents', 'p'],
  ['a plugin with no manifest and no repository', BARE, IN_PLUGIN, 'p/agents', 'p'],
  [
    'a submodule that only its entry names',
    marketplace({}, { ...BARE, ...repository('.', 'p') }),
    IN_PLUGIN,
    'p/agents',
    'kit',
  ],
  ['an entry with another name', marketplace({ name: 'entry', strict: false }, PLUGIN), IN_PLUGIN, 'p/agents', 'kit'],
  ['a source tree in a marketplace', marketplace({ source: './built' }, BARE), ['.'], 'p/agents'],
  ['skills and agents alone', { 'p/skills/s/SKILL.md': S, 'p/agents/a.md': agent('a', '') }, ['.'], 'p/agents'],
];

for (const [name, files, starts, agentsDir, prefix] of LAYOUTS) {
  test(name, () => {
    const root = folder(files);
    for (const start of starts) {
      const [{ place }] = readWorkspace({ cwd: join(root, start) }).skills;
      assert.equal([relative(root, place.agentsDir), place.plugin?.name], [agentsDir, prefix], `from ${start}`);
    }
  });
}

test("a path through a link into another repository stays the project's", () => {
  for (const files of [
    { '.claude/skills/s': link('../../vendor/skills/s') },
    { '.claude/skills': link('../vendor/skills') },
    { '.claude': link('vendor') },
  ]) {
    const root = folder({ 'vendor/skills/s/SKILL.md': S, ...files, ...repository('.', 'vendor/skills/s') });
    const workspace = readWorkspace({ cwd: root, paths: ['.claude/skills/s/SKILL.md'] });
    const targeted = workspace.skills.filter((each) => isTargeted(workspace, each));
    assert.equal([workspace.roots, targeted.map(({ place }) => place.kind)], [[root], ['project']]);
  }
});

test('a repository that merely lies in a project or a plugin is a root of its own', () => {
  const root = folder({ ...PROJECT, ...PLUGIN, ...repository('.', 'p/vendor', '.claude/worktrees/w') });
  for (const start of ['p/vendor', '.claude/worktrees/w']) {
    assert.equal(readWorkspace({ cwd: join(root, start) }).roots, [join(root, start)]);
  }
});

test('an entry that is not strict and lists components conflicts with a manifest', () => {
  const root = folder(marketplace({ strict: false, skills: ['./skills/s'] }, PLUGIN));
  assert.match(readWorkspace({ cwd: root }).skills[0].place.plugin.manifest.problem, '"strict": false');
});

test.run();
