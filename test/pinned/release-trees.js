// The trees that release 0.1.0 wrote, laid out again as their user has them.
import fs from 'node:fs';
import { join } from 'node:path';
import { FIXTURES, machineWith } from './machine.js';
import { loadTree, writeEntry } from './stored-trees.js';

export const RELEASE = join(FIXTURES, 'release-0.1.0');

export function installRelease(name) {
  const [input, written, journal] = ['input', 'written', 'journal'].map((part) => loadTree(join(RELEASE, name, part)));
  const guardPath = Object.keys(written).find((path) => path.endsWith('/skill-migrate-guard.cjs'));
  const machine = machineWith({ ...input, ...written, [guardPath]: fs.readFileSync(join(RELEASE, 'guard.cjs.txt')) });
  // The runs move to this place and time, or the files just laid out would count as made after them.
  const time = new Date(Date.now() + 1).toISOString();
  for (const [file, entry] of Object.entries(journal)) {
    const moved = String(entry)
      .replaceAll('<tmp>', machine.root)
      .replace(/(?<="time":")[^"]+/, time);
    writeEntry(join(machine.state, 'skill-migrate/journal', file), moved);
  }
  return { ...machine, input, runCount: Object.keys(journal).length };
}
