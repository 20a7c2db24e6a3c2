import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findLocations } from '../../src/runtime/core/locations.ts';
import { decide } from '../../src/runtime/decide.ts';
import { commands } from './generated-commands.js';
import { temporaryFolder, write } from './project.js';

const SEED = Number(process.env.GUARD_SEED ?? 1);
const RUNS = Number(process.env.GUARD_RUNS ?? 2000);

const POLICY = { format: 1, allow: ['Bash(git diff:*)', 'Bash(git status)', 'Bash(tool *)', 'Read', 'Write(out*)'] };
const WITHIN_RULES = /^(git diff( .*)?|git status|tool( .*)?)$/s;

const root = temporaryFolder();
const [bin, work, log] = [`${root}/bin`, `${root}/work`, `${root}/log`];
const env = { PATH: bin, HOME: work, CLAUDE_PROJECT_DIR: work };
const locations = findLocations(`${root}/hooks/guard.cjs`, 'review', work, env);

const locate = (name) => spawnSync('bash', ['-c', `type -P ${name}`], { encoding: 'utf8' }).stdout?.trim();
const bash = locate('bash');
const withBash = bash && process.platform !== 'win32' ? test : test.skip;

function writeStandIn(file, name) {
  write(file, `#!/bin/sh\nset -- ${name} "$@"\nprintf '%s\\0' "$*" >> '${log}'\n`, 0o755);
}

/** Runs a command for real. Gives the programs that it ran and the files that it wrote outside the rules. */
function breaches(command) {
  rmSync(work, { recursive: true, force: true });
  mkdirSync(`${work}/out`, { recursive: true });
  writeStandIn(`${work}/git`, './git');
  write(log);

  // The pipes stay open until background jobs have ended too.
  const options = { cwd: work, env, stdio: ['ignore', 'pipe', 'pipe'], timeout: 2000 };
  spawnSync(bash, ['--norc', '-c', command], options);

  const programs = readFileSync(log, 'utf8').split('\0').slice(0, -1);
  const files = readdirSync(work).filter((name) => !name.startsWith('out') && name !== 'git');
  return [...programs.filter((line) => !WITHIN_RULES.test(line)), ...files];
}

function search(passes) {
  const isSafe = (command) => !passes(command) || breaches(command).length === 0;
  return fc.check(fc.property(commands, isSafe), { seed: SEED, numRuns: RUNS, endOnFailure: true });
}

test.before(() => {
  if (withBash === test.skip) return;
  for (const name of ['git', 'tool', 'toolbox', 'evil']) writeStandIn(`${bin}/${name}`, name);
  for (const name of ['cat', 'find', 'head', 'sort', 'timeout', 'xargs']) {
    const program = locate(name);
    if (program) symlinkSync(program, `${bin}/${name}`);
  }
});

withBash('the guard passes no command that runs or writes outside the rules', () => {
  let passed = 0;
  const result = search((command) => {
    const { pass } = decide({ tool: 'Bash', input: { command }, cwd: work }, POLICY, locations);
    if (pass) passed++;
    return pass;
  });
  assert.not(result.failed, fc.defaultReportMessage(result));
  assert.ok(passed > RUNS / 4, `only ${passed} of ${RUNS} commands passed, so the test shows little`);
});

withBash('the same search catches a guard that only splits at operators', () => {
  const looksAllowed = (part) => /^(x=|git diff|tool |echo |cat )/.test(part.trim());
  const result = search((command) => command.split(/[;&|\n]+/).every(looksAllowed));
  assert.ok(result.failed);
  assert.not.equal(breaches(result.counterexample[0]), []);
});

test.run();
