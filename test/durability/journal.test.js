import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { migrate, undo } from '../support/plans.js';
import { cli, exists, folder, put, read, snapshot, tree } from '../support/trees.js';
import { assertTree, PLAIN, stateFiles, stateFolder } from './project.js';

const SKILL = '.claude/skills/plain/SKILL.md';

test.before.each(() => fs.rmSync(stateFolder('journal'), { recursive: true, force: true }));

function migrated() {
  const root = tree({ [SKILL]: PLAIN });
  migrate(root);
  return { root, journal: stateFiles('journal').sort().at(-1) };
}

test('the journal lies in the state folder, for the user alone', () => {
  const [root, state] = [tree({ [SKILL]: PLAIN }), folder()];
  cli(root, ['--yes'], { env: { XDG_STATE_HOME: state } });
  const journal = join(state, 'skill-migrate/journal');
  const modes = [journal, join(journal, fs.readdirSync(journal)[0])].map((path) => fs.statSync(path).mode & 0o777);
  assert.equal(modes, [0o700, 0o600]);
  assert.equal(stateFiles('journal'), []);
});

test('without a journal nothing is written', () => {
  const root = tree({ [SKILL]: PLAIN });
  const before = snapshot(root);
  const { status, stderr } = cli(root, ['--yes'], { env: { XDG_STATE_HOME: join(root, SKILL) } });
  assert.is(status, 2);
  assert.match(stderr, /Cannot keep the undo journal .* XDG_STATE_HOME moves it/);
  assertTree(root, before);
});

// If this fails, runs recorded by earlier releases can no longer be undone. Never write the file anew.
test('a journal of format 1 opens', () => {
  const root = tree({ 'changed.md': 'one\r\nnew\r\n', 'made/created.md': 'created\n' });
  const recorded = read(import.meta.dirname, 'format-1.jsonl').replaceAll('/project', root);
  put(stateFolder('journal'), { '1700000000000-1.jsonl': recorded });
  undo(root);
  assert.equal(Object.keys(snapshot(root)).sort(), ['changed.md', 'deleted.md']);
  assert.is(snapshot(root)['deleted.md'], '100640 deleted\n');
  assert.equal(fs.readFileSync(join(root, 'changed.md')), Buffer.from('one\r\ncaf\xe9\r\n', 'latin1'));
});

const UNREADABLE = {
  'from a later release': [(text) => text.replace('"format":1', '"format":2'), /A later release wrote/],
  'that is cut short': [(text) => text.slice(0, -20), /is damaged/],
  'that would restore other bytes': [(text) => text.replaceAll('"text":""', '"text":"x"'), /is damaged/],
};

for (const [which, [damage, message]] of Object.entries(UNREADABLE)) {
  test(`a journal ${which} is named, changes nothing and blocks no new run`, () => {
    const { root, journal } = migrated();
    const before = snapshot(root);
    fs.writeFileSync(journal, damage(fs.readFileSync(journal, 'utf8')));
    assert.throws(() => undo(root), message);
    assertTree(root, before);
    migrate(root, { model: 'haiku' });
    undo(root);
    assertTree(root, before);
  });
}

test('twenty runs are kept for a tree, and none for longer than 90 days', () => {
  const { journal: old } = migrated();
  const longAgo = new Date(Date.now() - 91 * 86_400_000);
  fs.utimesSync(old, longAgo, longAgo);
  const { journal: ofAnotherTree } = migrated();
  const { root } = migrated();
  for (let run = 0; run < 22; run++) migrate(root, { model: run % 2 ? 'haiku' : 'opus' });
  assert.is(stateFiles('journal').length, 21);
  assert.equal([old, ofAnotherTree].map(fs.existsSync), [false, true]);
});

test('the last run is undone first although the clock went back', () => {
  const { root, journal } = migrated();
  fs.renameSync(journal, join(stateFolder('journal'), '99999999999999-1.jsonl'));
  migrate(root, { model: 'haiku' });
  undo(root);
  assert.ok(exists(root, '.claude/agents/plain-sandbox.md'));
  assert.not.match(read(root, '.claude/agents/plain-sandbox.md'), 'haiku');
});

test.run();
