// Runs that are killed or suspended for real, and others that come at the same time.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { applyPlan, applyUndo } from '../../src/plan/apply.ts';
import { entriesFor } from '../../src/plan/journal.ts';
import { planUndo } from '../../src/plan/undo.ts';
import { migrate, plan, undo } from '../support/plans.js';
import { BIN, cli, edit, put, read, snapshot, tree } from '../support/trees.js';
import { interceptWrites, withFault } from './faults.js';
import { assertSound, assertTree, isTemporary, PLAIN, PROJECT, stateFiles, stateFolder } from './project.js';

const SKILL = '.claude/skills/plain/SKILL.md';
/** The calls that put the first file's bytes on the disk, after those for the lock and the journal. */
const FIRST_FILE = { migrate: 13, undo: 6 };

const hasLeftovers = (root) => Object.keys(snapshot(root)).some(isTemporary);

test('after a kill, running again finishes the job and one undo reverses all of it', () => {
  const root = tree(PROJECT);
  const before = snapshot(root);
  assert.is(cli(root, ['--yes'], { env: withFault('SIGKILL', FIRST_FILE.migrate) }).status, null);
  assert.ok(hasLeftovers(root));
  assert.is(stateFiles('locks').length, 1);
  migrate(root);
  assert.not(hasLeftovers(root));
  assert.equal(stateFiles('locks'), []);
  undo(root);
  assertTree(root, before);
});

test('a run with nothing to write still clears what a killed one left', () => {
  const root = tree(PROJECT);
  migrate(root);
  const before = snapshot(root);
  cli(root, ['undo', '--yes'], { env: withFault('SIGKILL', FIRST_FILE.undo) });
  assert.ok(hasLeftovers(root));
  assert.match(cli(root, ['--yes']).stderr, 'Nothing to write.');
  assertTree(root, before);
});

test('while one run writes, another in that tree is refused and one in another tree is not', async () => {
  const root = tree(PROJECT);
  const env = { ...process.env, ...withFault('SIGSTOP', FIRST_FILE.migrate) };
  const first = spawn(process.execPath, [BIN, '--yes'], { cwd: root, env, stdio: ['ignore', 'ignore', 'pipe'] });
  try {
    await new Promise((resolve) => first.stderr.on('data', (data) => data.includes('stopping') && resolve()));
    assert.throws(() => migrate(root), /Another run is writing here/);
    assert.throws(() => undo(root), /Another run is writing here/);
    migrate(tree(PROJECT));
  } finally {
    first.kill('SIGCONT');
  }
  assert.equal(await once(first, 'close'), [0, null]);
  assert.equal(plan(root).changes, []);
});

(process.platform === 'linux' ? test : test.skip)('a lock whose process id was given out again does not block', () => {
  const root = tree(PROJECT);
  put(stateFolder('locks'), { [`${process.ppid}-1`]: root });
  migrate(root);
  assert.equal(stateFiles('locks'), []);
});

test('a file that changed after it was read stops the plan before its first write', () => {
  const root = tree(PROJECT);
  const planned = plan(root);
  edit(root, SKILL, 'the file', 'the folder');
  const before = snapshot(root);
  assert.throws(() => applyPlan(planned), /plain\/SKILL.md changed since it was read; run again. Nothing was written/);
  assertTree(root, before);
});

test('a file that is saved while others are written is not overwritten', () => {
  const root = tree(PROJECT);
  const restore = interceptWrites((step) => step === FIRST_FILE.migrate && edit(root, SKILL, 'the file', 'the folder'));
  try {
    assert.throws(() => migrate(root), /changed since it was read/);
  } finally {
    restore();
  }
  assert.match(read(root, SKILL), 'the folder');
  assertSound(root, [snapshot(root)]);
});

test('a plan that leans on an agent is refused once an undo has removed it', () => {
  const root = tree({ [SKILL]: PLAIN });
  migrate(root);
  // As an undo leaves the tree half way.
  const planned = plan(put(root, { [SKILL]: PLAIN }));
  undo(root);
  assert.throws(() => applyPlan(planned), /plain-sandbox.md was removed since it was read/);
  assert.is(read(root, SKILL), PLAIN);
});

test('an undo is refused if another run wrote while its question was open', () => {
  const root = tree({ [SKILL]: PLAIN });
  migrate(root);
  const history = entriesFor([root]);
  const planned = planUndo(history[0], root);
  migrate(put(root, { '.claude/skills/other/SKILL.md': PLAIN }));
  assert.throws(() => applyUndo(planned, history[0], history), /Another run wrote here/);
  assert.ok(fs.existsSync(join(root, '.claude/agents/plain-sandbox.md')));
});

test.run();
