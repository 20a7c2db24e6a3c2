// The mod: what it does with no Node, and how it and the hook share the work.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CODE_PATHS, MOD_FOLDER } from '../../src/policy/guard-layout.ts';
import { SINCE } from '../../src/policy/versions.ts';
import { skillText } from '../guard/wiring.js';
import { clientOf, EARLY_MODS } from './clients.js';
import { call, managePlugins, run, talk, touch, useSkill } from './conversation.js';
import {
  cli,
  edit,
  folder,
  guardedProject,
  guardSkills,
  migrate,
  onModClients,
  put,
  skill,
  tree,
  withMod,
} from './guarded.js';
import { canMount, underPolicy } from './managed.js';
import { openShop } from './plugins.js';

const SCOPED = skill('allowed-tools: Read, Bash(mkdir:*)', 'Make the folder $ARGUMENTS and report what you did.');
const probes = (name) => [run(`mkdir ${name}`), touch()];
const LOAD_A_TOOL = call('ToolSearch', { query: 'select:CronList' });

/** Types a skill, a fork, a plugin's skill and fork, and a confined one. Returns the folders that hold a mod. */
async function assertEachKindIsRestricted(client) {
  const files = {
    'skills/talk/SKILL.md': skillText(['allowed-tools: AskUserQuestion, Bash(mkdir:*)']),
    'skills/task/SKILL.md': SCOPED,
  };
  const config = { '.claude/skill-migrate.yaml': { version: 1, skills: { task: { strategy: 'fork' } } } };
  const root = put(
    tree(config),
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`.claude/${name}`, text])),
  );
  const own = tree({ ...files, ...config, '.claude-plugin/plugin.json': { name: 'own' } });
  const { home, plugin } = openShop(client, 'git', { kit: { files: { 'skills/notes/SKILL.md': skillText() } } });
  plugin(['install', 'kit@shop']);
  for (const folder of [root, own]) migrate(folder);
  assert.is(
    cli(root, ['sandbox', 'kit:notes', '--user', '--tools', 'Read, Bash(mkdir:*)', '--yes'], { home }).status,
    0,
  );

  const names = ['talk', 'task', 'own:talk', 'own:task', 'kit:notes'];
  const { outcomes } = await talk(client, root, {
    home,
    flags: ['--plugin-dir', own],
    turns: names.map((name, index) => `/${name} {{s${index}}}`),
    scripts: Object.fromEntries(names.map((_, index) => [`s${index}`, probes(`made-${index}`)])),
  });
  assert.equal(
    Object.values(outcomes),
    names.map(() => ['ran', 'outside']),
  );
  return [join(root, '.claude', MOD_FOLDER), own];
}

onModClients(test, 'with no Node, each kind of skill is restricted', async (client) => {
  for (const mod of await assertEachKindIsRestricted(withMod(client)))
    assert.match(String(managePlugins(client, folder(), ['validate', mod])), 'Validation passed');
});

test(`the mod needs no Node from ${SINCE.guardMod} on`, async () => {
  await assertEachKindIsRestricted(withMod(clientOf(SINCE.guardMod)));
});

for (const version of EARLY_MODS.filter((early) => early !== SINCE.guardMod)) {
  test(`on ${version}, whose mods lack what the guard's needs, the hook restricts each kind of skill`, async () => {
    await assertEachKindIsRestricted(clientOf(version));
  });
}

onModClients(
  test,
  'with several mods and hooks running, a call is asked about once and logged once',
  async (client) => {
    const [root, home] = [guardedProject({ review: { allow: ['Skill'] } }), folder()];
    guardSkills(folder(), join(home, '.claude'), { helper: {} }, { flags: ['--user'], home });
    const { prompts, outcomes } = await talk(client, root, {
      home,
      turns: ['/review {{a}}'],
      scripts: { a: [useSkill('helper'), touch(), touch()] },
      answer: () => true,
    });
    assert.equal([outcomes.a, prompts.length], [['ran', 'ran', 'ran'], 1]);
    const { entries } = JSON.parse(cli(root, ['log', '--format', 'json'], { home }).stdout);
    assert.equal(
      entries.map(({ verdict, count }) => [verdict, count]),
      [['allowed', 1]],
    );
  },
);

onModClients(test, 'a skill that a schedule types does not end a dialogue', async (client) => {
  const root = put(guardedProject({ review: { lasts: 'dialogue' } }), { '.claude/skills/free/SKILL.md': skillText() });
  const { outcomes } = await talk(withMod(client), root, {
    turns: ['{{schedule}}', '/review {{asks}}', () => {}, 'Yes. {{reply}}'],
    scripts: {
      schedule: [call('CronCreate', { cron: '* * * * *', recurring: false, prompt: '/free {{fired}}' })],
      asks: ['Shall I go on?'],
      fired: [run('pwd')],
      reply: [touch()],
    },
  });
  assert.equal([outcomes.fired, outcomes.reply], [['ran'], ['outside']]);
});

const BREAKAGES = {
  'does not load': ['export function register(on) {', 'export function register(on) { throw new Error();'],
  'fails in the middle of a skill': [
    'const { tool, tool_use_id: id, agentId, ...input } = call;',
    '$& if (tool === "Bash") throw new Error();',
  ],
};

for (const [how, [code, broken]] of Object.entries(BREAKAGES)) {
  onModClients(test, `if the mod ${how}, the hook binds, and the next turn is free`, async (client) => {
    const root = guardedProject({ review: {} });
    assert.match(readFileSync(join(root, '.claude', CODE_PATHS[1]), 'utf8'), code);
    edit(root, `.claude/${CODE_PATHS[1]}`, code, broken);
    const read = call('Read', { file_path: join(root, '.claude/settings.json') });
    const { outcomes } = await talk(client, root, {
      turns: ['/review {{a}}', '{{b}}'],
      scripts: { a: [read, touch()], b: [touch()] },
    });
    assert.equal([outcomes.a.map((outcome) => outcome === 'ran'), outcomes.b], [[true, false], ['ran']]);
  });
}

if (canMount) {
  onModClients(
    test,
    'under managed settings, which hide some events from a mod, it holds all the same',
    async (client) => {
      const managed = {
        ...withMod(client),
        path: underPolicy({ 'managed-settings.json': { cleanupPeriodDays: 20 } }, client.path),
      };
      const { outcomes } = await talk(managed, guardedProject({ review: {} }), {
        turns: ['/review {{a}}', '{{b}}'],
        scripts: { a: [run('git status'), LOAD_A_TOOL, touch()], b: [touch(), useSkill('review'), touch()] },
      });
      assert.equal(outcomes, { a: ['ran', 'ran', 'outside'], b: ['ran', 'ran', 'outside'] });
    },
  );
}

test.run();
