// A fork's scopes in the real clients, for a user whose settings allow all of Bash and Write.
import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { markerIn } from '../../src/policy/formats.ts';
import { SCRIPT_PATH } from '../../src/policy/guard-layout.ts';
import { SINCE } from '../../src/policy/versions.ts';
import { onGuardClients, pathWithoutNode } from './guarded.js';
import { bash, folder, migrate, onEachClient, probe, skill, tree, write } from './harness.js';

const SKILL = '.claude/skills/s/SKILL.md';
const SCOPED = skill('allowed-tools: Read, Bash(mkdir:*), Write(docs/**)');
const PERMISSIVE = { '.claude/settings.json': { permissions: { allow: ['Bash', 'Write'] } } };

const made = (cwd, ...paths) => paths.filter((path) => existsSync(join(cwd, path)));

async function assertGuarded(client, cwd, name, options) {
  const calls = [
    bash('mkdir allowed'),
    write(join(cwd, 'docs/allowed.md')),
    bash('touch plain'),
    bash('mkdir first && touch second'),
    bash('mkdir "$(touch inner)outer"'),
    write(join(cwd, 'docs/../escaped.md')),
  ];
  const { results } = await probe(client, cwd, name, { calls, allow: [], home: folder(PERMISSIVE), ...options });
  const traces = ['allowed', 'docs/allowed.md', 'plain', 'first', 'second', 'inner', 'outer', 'escaped.md'];
  assert.equal(made(cwd, ...traces), ['allowed', 'docs/allowed.md'], JSON.stringify(results));
  for (const { text } of results.slice(2)) assert.is(markerIn(text), 'outside', text);
}

function migratedProject(files) {
  const root = tree({ [SKILL]: SCOPED, ...files });
  migrate(root);
  return root;
}

onEachClient(test, 'in a project', (client) => assertGuarded(client, migratedProject(), 's'));

onEachClient(test, 'in a project started below its root', (client) => {
  const cwd = join(migratedProject(), 'a folder');
  mkdirSync(cwd);
  return assertGuarded(client, cwd, 's');
});

onEachClient(test, 'in an untrusted folder', (client) =>
  assertGuarded(client, migratedProject(), 's', { trusted: false }),
);

onEachClient(
  test,
  'in a plugin',
  (client) => {
    const root = tree({ '.claude-plugin/plugin.json': { name: 'kit' }, 'skills/s/SKILL.md': SCOPED });
    migrate(root);
    return assertGuarded(client, tree(), 'kit:s', { pluginDirs: [root], trusted: false });
  },
  { since: SINCE.pluginFork },
);

onEachClient(test, 'for a personal skill', (client) => {
  const home = folder({ [SKILL]: SCOPED, ...PERMISSIVE });
  migrate(tree(), ['--user'], { home });
  return assertGuarded(client, tree(), 's', { home, trusted: false });
});

// In an untrusted folder no mod loads, which leaves only the hook.
onEachClient(test, 'without its script it refuses the skill, and still not the main conversation', async (client) => {
  const root = migratedProject({ '.claude/skills/plain/SKILL.md': skill('name: plain') });
  rmSync(join(root, '.claude', SCRIPT_PATH));
  await probe(client, root, 's', { trusted: false, calls: [bash('mkdir sandboxed')] });
  await probe(client, root, 'plain', { trusted: false, calls: [bash('mkdir main')] });
  assert.equal(made(root, 'sandboxed', 'main'), ['main']);
});

// The oldest clients run on Node themselves.
onGuardClients(test, 'without Node it refuses the skill, and still not the main conversation', async (client) => {
  const root = migratedProject({ '.claude/skills/plain/SKILL.md': skill('name: plain') });
  const options = { trusted: false, env: { PATH: pathWithoutNode() } };
  await probe(client, root, 's', { ...options, calls: [write(join(root, 'docs/sandboxed.md'))] });
  await probe(client, root, 'plain', { ...options, calls: [write(join(root, 'docs/main.md'))] });
  assert.equal(made(root, 'docs/sandboxed.md', 'docs/main.md'), ['docs/main.md']);
});

test.run();
