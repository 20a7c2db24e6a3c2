import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { agent, cli, skill, tree } from '../support/trees.js';
import { NEWEST, observe, onEachClient } from './harness.js';

const forkedTo = (name, file, text = agent(`"${name}"`, 'tools: Read')) => ({
  '.claude/skills/s/SKILL.md': skill(`context: fork\nagent: "${name}"`),
  [`.claude/agents/${file}`]: text,
});
const ofSize = (bytes) => agent('a', 'tools: Read').padEnd(bytes, 'x');

// [what, files, whether the skill gets Bash]
const AGENTS = [
  ['of 1 MiB', forkedTo('a', 'a.md', ofSize(2 ** 20)), false],
  ['of one byte more', forkedTo('a', 'a.md', ofSize(2 ** 20 + 1)), true],
  ['named with 256 characters', forkedTo('a'.repeat(256), 'a.md'), false],
  ['named with 257', forkedTo('a'.repeat(257), 'a.md'), true],
  ['named with a hyphen first', forkedTo('-a', 'a.md'), true],
  ['in a .MD file', forkedTo('a', 'a.MD'), true],
  ['with a star alone', forkedTo('a', 'a.md', agent('a', 'tools: ["*"]')), true],
  ['with no tools key', forkedTo('a', 'a.md', agent('a', '')), true],
];
for (const [what, files, getsBash] of AGENTS) {
  const agree = async (client) => {
    const root = tree(files);
    const { run } = await observe(client, root, 's');
    const statuses = [['check'], ['verify', '--claude', client.path]].map((args) => cli(root, args).status);
    assert.equal([run.tools.includes('Bash'), ...statuses], [getsBash, Number(getsBash), Number(getsBash)]);
  };
  onEachClient(test, `the client, check and verify agree on an agent ${what}`, agree, { since: NEWEST });
}

for (const paths of [{ agents: ['agents/a.md'] }, { skills: 'skills' }, { commands: ['commands'] }]) {
  const rejected = async (client) => {
    const root = tree({
      '.claude-plugin/plugin.json': { name: 'kit', ...paths },
      'skills/s/SKILL.md': skill('context: fork\nagent: kit:a'),
      'agents/a.md': agent('a', 'tools: Read'),
      'commands/c.md': 'Say hello.',
    });
    assert.not((await observe(client, root, 'kit:s', { pluginDirs: [root] })).run);
    for (const args of [['check'], ['verify', '--claude', client.path]]) assert.is(cli(root, args).status, 1);
  };
  onEachClient(test, `a plugin with ${JSON.stringify(paths)} does not load`, rejected, { since: NEWEST });
}

onEachClient(test, "scopes that rest on the author's own hook are not verifiable", (client) => {
  const hooks = 'hooks: {PreToolUse: [{matcher: Bash, hooks: [{type: command, command: "grep -q diff || exit 2"}]}]}';
  const root = tree({
    '.claude/skills/s/SKILL.md': skill('allowed-tools: Bash(git diff:*)\ncontext: fork\nagent: a'),
    '.claude/agents/a.md': agent('a', `tools: Bash\n${hooks}`),
  });
  const { skills } = JSON.parse(cli(root, ['verify', '--claude', client.path, '--format', 'json']).stdout);
  assert.is(skills[0].verdict, 'not-verifiable');
});

test.run();
