// What a fork changes for a skill, in the real client, and whether the migration and `verify` say so.
import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cli, edit } from '../support/trees.js';
import { call, run, talk, touch, useSkill } from './conversation.js';
import { migrate, onGuardClients, skill, tree, verify } from './guarded.js';

const REAL = 'mcp__plugin_kit_my_db__drop';
const SERVER = { command: 'node', args: ['${CLAUDE_PLUGIN_ROOT}/server.cjs'] };
const LIST = 'allowed-tools: Read, mcp__my_db__drop';

onGuardClients(
  test,
  "a plugin's own MCP tool runs in a fork and under the guard, and no other does",
  async (client) => {
    const plugin = tree({
      '.claude-plugin/plugin.json': { name: 'kit' },
      '.mcp.json': { mcpServers: { 'my.db': SERVER, other: { ...SERVER, args: [...SERVER.args, 'other'] } } },
      'server.cjs': readFileSync(new URL('mcp-server.cjs', import.meta.url), 'utf8'),
      'skills/forked/SKILL.md': skill(LIST, 'Look up $ARGUMENTS.'),
      'skills/guarded/SKILL.md': skill(LIST, 'Look up $ARGUMENTS, and wait for approval.'),
    });
    assert.equal(
      migrate(plugin).skills.map(({ outcome }) => outcome),
      ['forked', 'guarded'],
    );
    const calls = [call(REAL, {}), call('mcp__plugin_kit_other__drop', {})];
    const { outcomes } = await talk(client, tree({}), {
      turns: ['/kit:forked {{forked}}', '/kit:guarded {{guarded}}'],
      scripts: { forked: calls, guarded: calls },
      approved: 'mcp__plugin_kit_my_db,mcp__plugin_kit_other',
      flags: ['--plugin-dir', plugin],
    });
    assert.equal([outcomes.forked[0], ...outcomes.guarded], ['ran', 'ran', 'outside']);
    assert.match(outcomes.forked[1], 'No such tool');
    assert.is(verify(client, plugin, ['--only', 'forked']).skills[0].verdict, 'holds');

    edit(plugin, 'agents/forked-sandbox.md', `, ${REAL}`, '');
    const { skills, findings } = verify(client, plugin, ['--only', 'forked']);
    assert.is(skills[0].verdict, 'broken');
    assert.ok(findings.some(({ rule, message }) => rule === 'lost-tool' && message.includes(REAL)));
  },
);

onGuardClients(
  test,
  'the migration names each fork that CLAUDE_CODE_SUBAGENT_MODEL moves, and no other',
  async (client) => {
    const own = { plain: '', pinned: '\nmodel: opus', chosen: '', inherits: '' };
    const names = Object.keys(own);
    const root = tree({
      '.claude/settings.json': { env: { CLAUDE_CODE_SUBAGENT_MODEL: 'haiku' } },
      '.claude/skill-migrate.yaml': {
        version: 1,
        skills: { chosen: { model: 'opus' }, inherits: { model: 'inherit' } },
      },
      ...Object.fromEntries(
        names.map((name) => [
          `.claude/skills/${name}/SKILL.md`,
          skill(`allowed-tools: Read${own[name]}`, 'Review $ARGUMENTS.'),
        ]),
      ),
    });
    const { findings } = migrate(root);
    const { openings } = await talk(client, root, {
      turns: names.map((name) => `/${name} {{${name}}}`),
      scripts: Object.fromEntries(names.map((name) => [name, []])),
    });
    const isNamed = (name) => findings.some(({ rule, path }) => rule === 'model-changed' && path.includes(`/${name}/`));
    assert.equal(
      names.filter(isNamed),
      names.filter((name) => openings[name].model.includes('haiku')),
    );
    assert.ok(isNamed('plain'));
  },
);

onGuardClients(test, 'under the Agent SDK a typed fork cannot prompt, and the summary says so', async (client) => {
  const root = tree({ '.claude/skills/s/SKILL.md': skill('allowed-tools: Bash(git:*)', 'Review $ARGUMENTS.') });
  const ask = () =>
    talk(client, root, {
      turns: ['/s {{s}}'],
      scripts: { s: [run('git log $(git rev-parse HEAD)')] },
      approved: '',
      answer: () => false,
    });
  assert.is((await ask()).prompts.length, 1);
  const { stdout, stderr } = cli(root, ['--yes']);
  assert.match((stdout + stderr).replace(/\s+/g, ' '), 'Agent SDK');
  const { prompts, outcomes } = await ask();
  assert.equal([prompts, outcomes.s[0] === 'ran'], [[], false]);
});

for (const key of ['user-invocable: false', 'paths: src/**']) {
  onGuardClients(test, `a fork with "${key}" starts when Claude loads it, and has only its list`, async (client) => {
    const root = tree({
      '.claude/skills/s/SKILL.md': skill(`allowed-tools: Read\n${key}`, 'Do $ARGUMENTS'),
      'src/a': 'A',
    });
    migrate(root, ['--strategy', 'fork']);
    const read = call('Read', { file_path: `${root}/src/a` });
    const scripts = { main: [read, useSkill('s', '{{fork}}'), touch()], fork: [read, touch()] };
    const { outcomes } = await talk(client, root, { scripts, turns: ['{{main}}'] });
    assert.equal([outcomes.main, outcomes.fork[0]], [['ran', 'ran', 'ran'], 'ran']);
    assert.match(outcomes.fork[1], 'No such tool');
  });
}

test.run();
