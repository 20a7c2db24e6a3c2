import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { hookThatRuns, LAYOUTS } from '../support/plugins.js';
import { call, startAgent, talk, touch, useSkill } from './conversation.js';
import { cli, exists, folder, link, NEWEST, onEachClient, put, skill, snapshot, tree } from './harness.js';
import { openShop } from './plugins.js';

const FILES = {
  'skills/notes/SKILL.md': skill('name: jot\nallowed-tools: Bash', 'Take notes. $ARGUMENTS'),
  'skills/forked/SKILL.md': skill('context: fork\nbackground: false\nallowed-tools: Bash', 'Work. $ARGUMENTS'),
};
const READ_ONLY = ['--user', '--preset', 'read-only', '--yes'];
const since = { since: NEWEST };

function sandbox(home, ...args) {
  const { status, stderr } = cli(folder(), ['sandbox', ...args], { home });
  assert.is(status, 0, stderr);
}

/** A user who says yes to everything, in a folder that has a file to read. */
async function use(client, home, turns, scripts, cwd = folder()) {
  put(cwd, { 'a.txt': 'a\n' });
  const session = await talk(client, cwd, { home, turns, scripts: scripts(cwd), answer: () => true });
  return { ...session, made: (name) => exists(cwd, name) };
}

const readAndTouch = (cwd) => [call('Read', { file_path: join(cwd, 'a.txt') }), touch()];

for (const source of ['folder', 'git']) {
  const install = (client) => {
    const shop = openShop(client, source, { kit: { files: FILES } });
    shop.plugin(['install', 'kit@shop']);
    return shop;
  };

  onEachClient(
    test,
    `a confined plugin's skill reads and is refused Bash, however and wherever it starts (${source})`,
    async (client) => {
      const { home, shop } = install(client);
      const files = () => [snapshot(shop), snapshot(join(home, '.claude/plugins'))];
      const before = files();
      sandbox(home, 'kit:*', ...READ_ONLY);
      assert.equal(files(), before);

      const turns = ['{{before}}', '/kit:notes {{typed}}', '{{next}}', 'release skill', '{{released}}'];
      const typed = await use(client, home, turns, (cwd) => ({
        before: [touch()],
        typed: readAndTouch(cwd),
        next: [touch()],
        released: [touch()],
      }));
      assert.equal(typed.outcomes, {
        before: ['ran'],
        typed: ['ran', 'outside'],
        next: ['outside'],
        released: ['ran'],
      });

      const below = join(tree({ 'src/deep/a.js': '' }), 'src/deep');
      for (const turn of ['/jot {{inside}}', '/kit:forked {{inside}}', '{{byModel}}']) {
        const scripts = (cwd) => ({ byModel: [useSkill('jot', '{{inside}}')], inside: readAndTouch(cwd) });
        const { outcomes, made } = await use(client, home, [turn], scripts, below);
        assert.equal([outcomes.inside, made('made')], [['ran', 'outside'], false], turn);
      }

      assert.is(cli(folder(), ['undo', '--user', '--yes'], { home }).status, 0);
      const freed = await use(client, home, ['/kit:notes {{typed}}'], () => ({ typed: [touch()] }));
      assert.ok(freed.made('made'));
    },
    since,
  );

  onEachClient(
    test,
    `after an update a new skill is confined, and a new ! line waits to be accepted (${source})`,
    async (client) => {
      const { home, update } = install(client);
      sandbox(home, 'kit:*', ...READ_ONLY);
      const cwd = folder();
      put(cwd, { 'old.json': cli(cwd, ['audit', '--format', 'json'], { home }).stdout });
      const files = {
        'skills/notes/SKILL.md': skill('name: jot\nallowed-tools: Bash', '!`touch line-ran` $ARGUMENTS'),
        'skills/added/SKILL.md': skill('allowed-tools: Bash', 'Do it. $ARGUMENTS'),
      };
      update('kit', { manifest: { version: '2.0.0' }, files });

      const against = cli(cwd, ['audit', '--against', 'old.json'], { home });
      assert.match(against.stdout, 'added skill kit:added');
      assert.match(against.stdout, /widened skill kit:notes\n +new ! line \(refused\): touch line-ran/);
      assert.is(against.status, 1);
      const scripts = () => ({ byModel: [useSkill('jot')], inside: [touch()] });
      const refused = await use(client, home, ['/kit:notes', '{{byModel}}', '/kit:added {{inside}}'], scripts);
      assert.equal(
        [refused.outcomes, refused.made('line-ran')],
        [{ byModel: ['unaccepted'], inside: ['outside'] }, false],
      );

      sandbox(home, 'kit:notes', '--user', '--accept-commands', '--yes');
      const accepted = await use(client, home, ['/kit:notes {{inside}}'], scripts);
      assert.equal([accepted.outcomes.inside, accepted.made('line-ran')], [['outside'], true]);
    },
    since,
  );
}

onEachClient(
  test,
  'the guard finds the skill in every layout of a plugin, and binds the agents that it starts',
  async (client) => {
    const { home, plugin } = openShop(client, 'git', LAYOUTS);
    for (const name of Object.keys(LAYOUTS)) plugin(['install', `${name}@shop`]);
    const names = Object.values(LAYOUTS).flatMap(({ loads }) => loads);
    const wholePlugins = new Set(names.map((name) => name.replace(/:.*/, ':*')));
    sandbox(home, ...wholePlugins, '--user', '--tools', 'Read, Agent', '--yes');
    const turns = names.flatMap((name, index) => [`/${name} {{s${index}}}`, 'release skill']);
    const scripts = Object.fromEntries(names.map((_, index) => [`s${index}`, [touch()]]));
    const { outcomes, made } = await use(client, home, [...turns, '/lone:only {{parent}}'], () => ({
      ...scripts,
      parent: [startAgent('child')],
      child: [touch()],
    }));
    assert.equal(
      names.map((name, index) => [name, outcomes[`s${index}`]]),
      names.map((name) => [name, ['outside']]),
    );
    assert.equal([outcomes.parent, outcomes.child, made('made')], [['ran'], ['outside'], false]);
  },
  since,
);

onEachClient(
  test,
  'a linked skill is confined without an edit, and its hook runs only once it is accepted',
  async (client) => {
    const hooks = `hooks: ${JSON.stringify(hookThatRuns('PreToolUse', 'touch hook-ran'))}`;
    const elsewhere = folder({ 'SKILL.md': skill(hooks, 'Look. $ARGUMENTS') });
    const [before, home] = [snapshot(elsewhere), folder({ '.claude/skills/linked': link(elsewhere) })];
    const start = () => use(client, home, ['/linked {{inside}}'], (cwd) => ({ inside: readAndTouch(cwd) }));
    sandbox(home, 'linked', ...READ_ONLY);
    const refused = await start();
    assert.equal([refused.outcomes.inside, refused.made('hook-ran')], [[], false]);
    sandbox(home, 'linked', '--user', '--accept-commands', '--yes');
    const accepted = await start();
    assert.equal([accepted.outcomes.inside, accepted.made('hook-ran')], [['ran', 'outside'], true]);
    assert.equal(snapshot(elsewhere), before);
  },
  since,
);

test.run();
