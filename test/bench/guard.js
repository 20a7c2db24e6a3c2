// Times the guard's hook as Claude Code runs it: `sh -c` with the command from the settings, and the event on stdin.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { openSession, readAnswer } from '../guard/session.js';
import { LIST } from '../guard/wiring.js';

const ROUNDS = 101;
const PLUGINS = 20;
const TERMS = { allow: [...LIST, 'Bash(git diff:*)', 'Edit(out/**)'], lasts: 'session' };

function sessionWith(count, options) {
  const skills = Object.fromEntries(Array.from({ length: count }, (_, index) => [`skill-${index}`, TERMS]));
  const session = openSession({ skills }, options);
  session.environment.PATH = process.env.PATH;
  return session;
}

function restricted(session) {
  session.type('skill-0');
  return session;
}

/** A program is a list of processes, which are timed one after the other. */
function hook(session, tool_name, tool_input, verdict = 'pass') {
  const input = session.inputFor('PreToolUse', { tool_name, tool_input, tool_use_id: 'toolu_1' });
  return [{ command: ['sh', '-c', session.commandFor('PreToolUse')], input, env: session.environment, verdict }];
}

const bare = (...command) => [{ command, env: { PATH: process.env.PATH }, verdict: 'pass' }];

function timeOnce({ command: [program, ...args], input = '', env, verdict }) {
  const start = performance.now();
  const result = spawnSync(program, args, { input, env, encoding: 'utf8' });
  const elapsed = performance.now() - start;
  if (readAnswer(result).verdict !== verdict) throw new Error(`Expected ${verdict}: ${result.stdout}${result.stderr}`);
  return elapsed;
}

function compare(programs) {
  const times = Object.keys(programs).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, processes] of Object.values(programs).entries()) {
      times[index].push(processes.reduce((sum, each) => sum + timeOnce(each), 0));
    }
  }
  const medians = times.map((list) => list.sort((a, b) => a - b)[ROUNDS >> 1]);
  const names = Object.keys(programs);
  const rows = names.map((name, index) => [
    name,
    medians[index].toFixed(1),
    `${(medians[index] / medians[0]).toFixed(2)}×`,
  ]);
  return [['', 'ms', `Against ${names[0]}`], ...rows];
}

/** The tables for a call while no skill is restricted, and for one under a restriction. */
export function measureGuard() {
  const [few, many] = [sessionWith(10), sessionWith(10_000)];
  const plugins = Array.from({ length: PLUGINS }, () => sessionWith(10, { wire: 'plugin' }));
  const status = (session) => hook(session, 'Bash', { command: 'git diff --stat | head -n 20' });
  const idle = compare({
    '`sh -c :`': bare('sh', '-c', ':'),
    '10 skills': status(few),
    '10,000 skills': status(many),
    'Invoking an unguarded skill, among 10,000': hook(many, 'Skill', { skill: 'other' }),
    'Writing 100 KB': hook(few, 'Write', { file_path: 'a', content: 'a "line"\n'.repeat(11_000) }),
    [`${PLUGINS} guarded plugins, all their hooks in turn`]: plugins.flatMap(status),
  });
  const bound = compare({
    '`node -e 0`': bare('node', '-e', '0'),
    'A Bash call, 10 skills': status(restricted(few)),
    'A Bash call, 10,000 skills': status(restricted(many)),
    'A Bash call with a redirect': hook(few, 'Bash', { command: 'git diff > out/a.patch' }),
    'A Bash call outside the list': hook(few, 'Bash', { command: 'touch x' }, 'ask outside'),
    'A Write call': hook(few, 'Write', { file_path: join(few.project, 'out/a.md') }),
  });
  return { idle, bound };
}
