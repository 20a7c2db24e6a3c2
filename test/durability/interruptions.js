// Strikes a run at each of its writes in turn, and checks both ways on: running again, and undo.
import fs from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { UsageError } from '../../src/base/errors.ts';
import { migrate, undo } from '../support/plans.js';
import { cli, edit, folder, put, snapshot } from '../support/trees.js';
import { FAULTS, interceptWrites, withFault } from './faults.js';
import { assertSound, assertTree, GUARDED, PLAIN, PLUGIN, PROJECT, stateFolder } from './project.js';

/** Each prepares a tree, and names the command that is then interrupted. */
export const SCENARIOS = {
  'a first run': { command: 'migrate', prepare: (root) => put(root, { ...PROJECT, ...PLUGIN }) },
  'a run in which some agents come and others go': {
    command: 'migrate',
    prepare(root) {
      migrate(
        put(root, { ...PLUGIN, 'kit/skills/with-a-long-name/SKILL.md': GUARDED, 'kit/skills/b/SKILL.md': PLAIN }),
      );
      edit(root, 'kit/skills/with-a-long-name/SKILL.md', 'Read,', 'Read, AskUserQuestion,');
      edit(root, 'kit/skills/b/SKILL.md', 'Grep', 'Bash(ls:*)');
      put(root, { 'kit/skills/c/SKILL.md': GUARDED });
    },
  },
  'an undo': { command: 'undo', prepare: (root) => migrate(put(root, { ...PROJECT, ...PLUGIN })) },
};

/** Returns the number of steps. */
export function interruptEachStep({ command, prepare }, fault) {
  const fresh = () => {
    fs.rmSync(stateFolder('journal'), { recursive: true, force: true });
    const root = folder();
    fs.mkdirSync(join(root, '.git'));
    prepare(root);
    return root;
  };
  const { steps, states } = rehearse(fresh(), command);
  const [unmigrated, migrated] = command === 'undo' ? states.toReversed() : states;

  for (let step = 1; step <= steps; step++) {
    for (const runsAgain of [true, false]) {
      const root = fresh();
      const when = `After step ${step}${runsAgain ? ' and another run' : ''},`;
      const entries = countEntries() - (command === 'undo' ? 1 : 0);
      strike(root, command, fault, step);
      assertSound(root, states, when);
      if (runsAgain) {
        migrate(root);
        assertTree(root, migrated, when);
      }
      if (countEntries() > entries) undo(root);
      assertTree(root, unmigrated, `${when} and an undo,`);
      fs.rmSync(root, { recursive: true });
    }
  }
  return steps;
}

function strike(root, command, fault, step) {
  if (fault === 'SIGKILL') {
    const args = command === 'undo' ? ['undo', '--yes'] : ['--yes'];
    assert.is(cli(root, args, { env: withFault(fault, step) }).status, null);
    return;
  }
  const restore = interceptWrites(FAULTS[fault](step));
  try {
    ({ migrate, undo })[command](root);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
  } finally {
    restore();
  }
}

function rehearse(root, command) {
  const before = snapshot(root);
  let steps = 0;
  const restore = interceptWrites(() => steps++);
  ({ migrate, undo })[command](root);
  restore();
  return { steps, states: [before, snapshot(root)] };
}

function countEntries() {
  const journal = stateFolder('journal');
  return fs.existsSync(journal) ? fs.readdirSync(journal).filter((name) => name.endsWith('.jsonl')).length : 0;
}
