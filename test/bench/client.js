// What the guard adds to the CPU time of the real client and of all that it starts, for one tool call.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clientOf, install, NEWEST } from '../client/clients.js';
import { call, run, talk } from '../client/conversation.js';
import { folder, put, tree, wiredProject, withHook } from '../client/guarded.js';
import { skillText } from '../guard/wiring.js';

const CALLS = 100;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const FILES = Object.fromEntries(Array.from({ length: CALLS }, (_, index) => [`src/${index}.txt`, 'A line.\n']));

/** The least that a guard with both hosts can cost. */
const IDLE_HOSTS = {
  '.claude/settings.json': { hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: ':' }] }] } },
  '.claude/skills/idle/.claude-plugin/plugin.json': { name: 'idle' },
  '.claude/skills/idle/hooks/hooks.json': { modules: ['./idle.mjs'] },
  '.claude/skills/idle/hooks/idle.mjs': `export function register(on) {
    on('tool.call', ($, event, next) => next(event));
    on('tool.check', ($, event, next) => next(event));
  }`,
};

const KINDS = {
  Bash: (_, file) => run(`git status ${file}`),
  Read: (root, file) => call('Read', { file_path: join(root, file) }),
};

async function cpuOf(client, root, opening, kind, count) {
  const [program, report] = ['timed', 'times'].map((name) => join(folder(), name));
  writeFileSync(program, `#!/bin/bash\n'${client.path}' "$@"\ntimes >'${report}'\n`, { mode: 0o755 });
  const { outcomes } = await talk({ ...client, path: program }, root, {
    turns: [`${opening} {{work}}`],
    scripts: {
      work: Object.keys(FILES)
        .slice(0, count)
        .map((file) => KINDS[kind](root, file)),
    },
  });
  if (outcomes.work.filter((outcome) => outcome === 'ran').length !== count) throw new Error(String(outcomes.work));
  const parts = [...readFileSync(report, 'utf8').matchAll(/(\d+)m([\d.]+)s/g)];
  return parts.reduce((ms, [, minutes, seconds]) => ms + (minutes * 60 + Number(seconds)) * 1000, 0);
}

/** A conversation of many calls less one of two, which leaves out the client's start. */
export async function measureClient(kind) {
  install(NEWEST);
  const client = clientOf(NEWEST);
  const guarded = put(wiredProject({ review: {} }), FILES);
  const cases = {
    'No guard': [client, tree({ ...FILES, '.claude/skills/review/SKILL.md': skillText() }), '/review'],
    'One hook and a mod that do nothing': [client, tree({ ...FILES, ...IDLE_HOSTS }), 'Work.'],
    'The mod, no restriction': [client, guarded, 'Work.'],
    'The mod, restricted': [client, guarded, '/review'],
    'The hook, no restriction': [withHook(client), guarded, 'Work.'],
    'The hook, restricted': [withHook(client), guarded, '/review'],
  };
  const chosen = Object.entries(cases).filter(([name]) => !process.env.CASE || new RegExp(process.env.CASE).test(name));
  const times = chosen.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, [, given]] of chosen.entries())
      times[index].push(((await cpuOf(...given, kind, CALLS)) - (await cpuOf(...given, kind, 2))) / (CALLS - 2));
  }
  const medians = times.map((list) => list.sort((a, b) => a - b)[ROUNDS >> 1]);
  const rows = chosen.map(([name], index) => [
    name,
    medians[index].toFixed(1),
    `${(medians[index] / medians[0]).toFixed(2)}×`,
  ]);
  return [['', 'ms of CPU', 'Against no guard'], ...rows];
}
