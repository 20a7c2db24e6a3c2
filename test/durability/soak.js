// Too slow for every test run. `npx tsx test/durability/soak.js [steps|kills]`, after a build.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { generateSkills } from '../bench/generate.js';
import { BIN, cli, put, snapshot, tree } from '../support/trees.js';
import { FAULTS } from './faults.js';
import { interruptEachStep, SCENARIOS } from './interruptions.js';
import { assertSound, assertTree, GUARDED, isTemporary, PLAIN, PLUGIN, stateFiles } from './project.js';

const KILLS = 50;
const [SKILLS, IN_PLUGIN] = [1000, 200];

function strikeEveryStep() {
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    for (const fault of Object.keys(FAULTS).filter((kind) => kind !== 'SIGSTOP')) {
      console.log(`${name}, ${fault}: held at each of ${interruptEachStep(scenario, fault)} steps`);
    }
  }
}

async function killLargeRuns() {
  const root = generateSkills(tree(PLUGIN), SKILLS - IN_PLUGIN);
  for (let index = 1; index < IN_PLUGIN; index++) {
    put(root, { [`kit/skills/s${index}/SKILL.md`]: index % 2 ? PLAIN : GUARDED });
  }
  const run = (...args) => assert.is(cli(root, [...args, '--yes']).status, 0);
  const before = snapshot(root);
  const { changes } = JSON.parse(cli(root, ['--yes', '--format', 'json']).stdout);
  const after = snapshot(root);
  run('undo');

  let withLeftovers = 0;
  for (let kill = 0; kill < KILLS; kill++) {
    // The last few changes are spared, so that the run cannot end before the signal arrives.
    const { path } = changes[Math.floor((kill / KILLS) * (changes.length - 20))];
    await killOnceWritten(root, path);
    const now = snapshot(root);
    const made = changes.filter((change) => now[change.path] === after[change.path]).length;
    assert.ok(made > 0 && made < changes.length, 'the kill lands while files are written');
    withLeftovers += Number(Object.keys(now).some(isTemporary));
    assertSound(root, [before, after]);
    const runsAgain = kill % 2 === 0;
    if (runsAgain) {
      run();
      assertTree(root, after);
    }
    run('undo');
    assertTree(root, before);
    assert.equal([...stateFiles('journal'), ...stateFiles('locks')], []);
    console.log(`kill ${kill + 1} after ${made} of ${changes.length} changes: ${runsAgain ? 'finished, ' : ''}undone`);
  }
  console.log(`${KILLS} kills held; ${withLeftovers} left a temporary file, which was cleared`);
}

async function killOnceWritten(root, path) {
  const identity = () => fs.statSync(join(root, path), { throwIfNoEntry: false })?.ino;
  const unwritten = identity();
  const child = spawn(process.execPath, [BIN, '--yes'], { cwd: root, stdio: 'ignore' });
  const closed = once(child, 'close');
  while (identity() === unwritten && child.exitCode === null) await sleep(1);
  child.kill('SIGKILL');
  assert.equal(await closed, [null, 'SIGKILL']);
}

const [only] = process.argv.slice(2);
if (only !== 'kills') strikeEveryStep();
if (only !== 'steps') await killLargeRuns();
