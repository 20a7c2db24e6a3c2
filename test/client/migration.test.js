// Each kind of output of the migration, in the real clients.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SINCE } from '../../src/policy/versions.ts';
import { bash, folder, homeWithPlugin, migrate, onEachClient, probe, skill, tree, write } from './harness.js';

const SKILL = '.claude/skills/s/SKILL.md';
const READER = skill('allowed-tools: Read,Grep,Glob');
const READ_TOOLS = ['Glob', 'Grep', 'Read'];
const WITH_DENY_LISTS = { since: SINCE.disallowedTools };
const WITH_PLUGIN_FORKS = { since: SINCE.pluginFork };

function assertReader({ forked, tools }) {
  assert.ok(forked, 'it is forked');
  assert.equal(tools.toSorted(), READ_TOOLS);
}

for (const [form, text] of Object.entries({
  'a list with commas': READER,
  'a block list': skill('allowed-tools:\n  - Read\n  - Grep\n  - Glob'),
})) {
  onEachClient(test, `${form} has Bash before, and only its tools and Haiku after`, async (client) => {
    const root = tree({ [SKILL]: text });
    assert.ok((await probe(client, root, 's')).tools.includes('Bash'));
    migrate(root, ['--model', 'haiku']);
    const run = await probe(client, root, 's');
    assertReader(run);
    assert.match(run.model, 'haiku');
  });
}

onEachClient(test, 'a command with CRLF and loose frontmatter is forked through the Skill tool', async (client) => {
  const crlf = READER.replaceAll('\n', '\r\n');
  const loose = skill('argument-hint: [file] [depth]\nallowed-tools: Read Grep Glob');
  const root = tree({ '.claude/commands/git/crlf.md': crlf, '.claude/commands/loose.md': loose });
  migrate(root);
  for (const name of ['git:crlf', 'loose']) assertReader(await probe(client, root, name, { via: 'tool' }));
});

onEachClient(
  test,
  'the backstop refuses Bash once the agent is deleted',
  async (client) => {
    const root = tree({ [SKILL]: READER });
    migrate(root);
    rmSync(join(root, '.claude/agents/s-sandbox.md'));
    const { results } = await probe(client, root, 's', { calls: [bash('touch x')] });
    assert.match(results[0].text, 'denied');
    assert.not(existsSync(join(root, 'x')));
  },
  WITH_DENY_LISTS,
);

onEachClient(
  test,
  'a deny-listed skill stays in the conversation, and is refused what it does not list',
  async (client) => {
    const root = tree({ [SKILL]: skill('allowed-tools: Write, AskUserQuestion') });
    assert.is(migrate(root, ['--no-guard']).skills[0].outcome, 'deny-listed');
    const calls = [bash('touch unlisted'), write(join(root, 'listed'))];
    assert.not((await probe(client, root, 's', { calls })).forked);
    assert.not(existsSync(join(root, 'unlisted')));
    assert.ok(existsSync(join(root, 'listed')));
  },
  WITH_DENY_LISTS,
);

onEachClient(test, 'an MCP grant gives that tool and no other of its server', async (client) => {
  const root = tree({ [SKILL]: skill('allowed-tools: Read, mcp__db__get') });
  migrate(root);
  const { tools } = await probe(client, root, 's', { mcp: { db: ['get', 'put'] } });
  assert.equal(tools.toSorted(), ['Read', 'mcp__db__get']);
});

for (const [layout, { files, pluginDir = '.' }] of Object.entries({
  'a plugin': { files: { '.claude-plugin/plugin.json': { name: 'kit' }, 'skills/s/SKILL.md': READER } },
  'a plugin whose manifest lists its agents': {
    files: { '.claude-plugin/plugin.json': { name: 'kit', agents: [] }, 'skills/s/SKILL.md': READER },
  },
  "a marketplace's plugin with its own skills folder": {
    pluginDir: 'plugins/kit',
    files: {
      '.claude-plugin/marketplace.json': {
        name: 'market',
        owner: { name: 'Owner' },
        plugins: [{ name: 'kit', source: './plugins/kit' }],
      },
      'plugins/kit/.claude-plugin/plugin.json': { name: 'kit', skills: './custom' },
      'plugins/kit/custom/s/SKILL.md': READER,
    },
  },
})) {
  onEachClient(
    test,
    `the skill of ${layout} finds its agent`,
    async (client) => {
      const root = tree(files);
      migrate(root);
      assertReader(await probe(client, tree(), 'kit:s', { pluginDirs: [join(root, pluginDir)] }));
    },
    WITH_PLUGIN_FORKS,
  );
}

onEachClient(
  test,
  'the skill of an installed marketplace entry with strict: false finds its agent',
  async (client) => {
    const entry = { name: 'kit', source: './', strict: false, skills: ['./tools/s'] };
    const root = tree({
      '.claude-plugin/marketplace.json': { name: 'market', owner: { name: 'Owner' }, plugins: [entry] },
      'tools/s/SKILL.md': READER,
    });
    migrate(root);
    const home = homeWithPlugin(client, root, 'kit@market');
    assertReader(await probe(client, tree(), 'kit:s', { home }));
  },
  WITH_PLUGIN_FORKS,
);

onEachClient(test, "the skill of a monorepo's package finds its agent at the root", async (client) => {
  const root = tree({ [`packages/app/${SKILL}`]: READER });
  migrate(root);
  assert.ok(existsSync(join(root, '.claude/agents/s-sandbox.md')));
  assertReader(await probe(client, join(root, 'packages/app'), 's'));
});

onEachClient(test, 'a personal skill finds its agent from any project', async (client) => {
  const home = folder({ [SKILL]: READER });
  migrate(tree(), ['--user'], { home });
  assertReader(await probe(client, tree(), 's', { home }));
});

onEachClient(test, "a skill's hooks still fire once it is forked", async (client) => {
  const hooks =
    'hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        - type: command\n          command: touch fired';
  const root = tree({ [SKILL]: skill(`allowed-tools: Bash\n${hooks}`) });
  migrate(root, ['--strategy', 'fork']);
  const { forked, tools } = await probe(client, root, 's', { calls: [bash('true')] });
  assert.ok(forked);
  assert.equal(tools, ['Bash']);
  assert.ok(existsSync(join(root, 'fired')));
});

test.run();
