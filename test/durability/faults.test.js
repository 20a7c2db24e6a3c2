import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { UsageError } from '../../src/errors.ts';
import { migrate, undo } from '../support/in-process.js';
import { FAULTS, interceptWrites } from './faults.js';
import { interruptEachStep, SCENARIOS } from './interruptions.js';

// No power is cut here, and waiting for the disk would take most of the time.
fs.fsyncSync = () => {};

const CASES = [
  ['a first run', 'one failed call'],
  ['a first run', 'a full disk'],
  ['a first run', 'a disk that turns read-only'],
  ['a run in which some agents come and others go', 'a disk that turns read-only'],
  ['an undo', 'a disk that turns read-only'],
];

for (const [scenario, fault] of CASES) {
  test(`${scenario} survives ${fault} at every step`, () => {
    const steps = interruptEachStep(SCENARIOS[scenario], (root, command, step) => {
      const restore = interceptWrites(FAULTS[fault](step));
      try {
        ({ migrate, undo })[command](root);
      } catch (error) {
        if (!(error instanceof UsageError)) throw error;
      } finally {
        restore();
      }
    });
    assert.ok(steps > 30);
  });
}

test.run();
