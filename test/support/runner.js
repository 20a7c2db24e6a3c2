import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { text } from 'node:stream/consumers';
import { mapConcurrently } from '../../src/commands/verify/concurrency.ts';

/** Runs the uvu files that the arguments pick, each in a process with an empty home, and prints the totals. */
export async function runTestFiles(files) {
  const filters = process.argv.slice(2);
  const chosen = files.filter(
    (file) => filters.length === 0 || filters.some((filter) => relative('.', file).includes(filter)),
  );
  const results = await mapConcurrently(chosen.sort(), availableParallelism(), runFile);
  const [passed, failed] = ['passed', 'failed'].map((key) => results.reduce((sum, result) => sum + result[key], 0));
  console.log(`${passed} passed, ${failed} failed`);
  process.exitCode = failed > 0 || passed === 0 ? 1 : 0;
}

async function runFile(file) {
  const home = mkdtempSync(join(tmpdir(), 'skill-migrate-home-'));
  const unset = { CLAUDE_CONFIG_DIR: undefined, XDG_STATE_HOME: undefined, FORCE_COLOR: undefined };
  const child = spawn(process.execPath, ['--import', 'tsx', file], {
    env: { ...process.env, ...unset, HOME: home, USERPROFILE: home, NO_COLOR: '1' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [output, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  rmSync(home, { recursive: true, force: true });
  const total = (label) =>
    [...output.matchAll(new RegExp(`^ +${label}: +(\\d+)$`, 'gm'))].reduce((sum, [, n]) => sum + Number(n), 0);
  const passed = total('Passed');
  // uvu exits 0 when a file has no tests or forgets `test.run()`.
  const failed = Math.max(total('Total') - passed, status === 0 && passed > 0 ? 0 : 1);
  const name = relative('.', file);
  console.log(failed > 0 ? `FAIL ${name}\n${output}` : `ok   ${name} (${passed})`);
  return { passed, failed };
}
