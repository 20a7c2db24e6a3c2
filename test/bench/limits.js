// Runs the built command line on one input past each stated limit, with little memory. Alone, it prints a table.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { BIN, folder, link, put, skill } from '../support/trees.js';

const SKILL = '.claude/skills/big/SKILL.md';
const CONFIG = '.claude/skill-migrate.yaml';
const MANIFEST = '.claude-plugin/plugin.json';
const LIST = 'allowed-tools: Read';
const CAP_MB = 512;
const GIVE_UP_MS = 10_000;

const files = (contents) => (root) => put(root, contents);
const frontmatter = (make) => (root) => put(root, { [SKILL]: skill(`${LIST}\n${make()}`) });
const lines = (length, make) => Array.from({ length }, (_, index) => make(index)).join('\n');
const laughs = () => `a0: &a0 [x]\n${lines(12, (n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`)}`;
const plugin = (make) => (root) => put(root, { 'skills/big/SKILL.md': skill(LIST), [MANIFEST]: make() });

/** Each writes its input into an empty folder. */
export const PAST_A_LIMIT = {
  'a skill of 2 GiB': (root) => fs.truncateSync(join(put(root, { [SKILL]: skill(LIST) }), SKILL), 2 ** 31),
  'frontmatter of 4 MB': frontmatter(() => lines(300_000, (n) => `k${n}: v`)),
  'frontmatter of 4 MB that is never closed': (root) =>
    put(root, { [SKILL]: `---\n${LIST}\n${'k: v\n'.repeat(800_000)}` }),
  'brackets 60,000 deep': frontmatter(() => `a: ${'['.repeat(60_000)}`),
  'brackets 1,900 deep': frontmatter(() => `a: ${'['.repeat(1900)}`),
  'list items 30,000 deep': frontmatter(() => `a:\n${'- '.repeat(30_000)}x`),
  'mappings 300 deep': frontmatter(() => lines(300, (n) => `${' '.repeat(n)}a:`)),
  'aliases that expand to billions': frontmatter(laughs),
  'an alias inside its own anchor': frontmatter(() => 'a: &a [*a]'),
  'a config of 4 MB': (root) => put(root, { [CONFIG]: `skills:\n${lines(200_000, (n) => `  s${n}: {}`)}` }),
  'a config 250,000 deep': (root) => put(root, { [CONFIG]: `skills: ${'['.repeat(250_000)}` }),
  'a manifest of 5 MB': plugin(() => `{"name":"kit"}${' '.repeat(5_000_000)}`),
  'a manifest a million deep': plugin(() => `{"name":"kit","a":${'['.repeat(1e6)}${']'.repeat(1e6)}}`),
  'a link to itself': files({ [SKILL]: link('SKILL.md') }),
  'a link to a device': files({ [SKILL]: link('/dev/zero') }),
  'a pipe': (root) => {
    fs.mkdirSync(join(root, SKILL, '..'), { recursive: true });
    execFileSync('mkfifo', [join(root, SKILL)]);
  },
};

/** Large, but within every limit. */
const WITHIN_THE_LIMITS = {
  'a .gitignore of 5,000 rules over 4,000 folders': (root) => {
    for (let n = 0; n < 4000; n++) fs.mkdirSync(join(root, `src/part${n % 40}/unit${n}`), { recursive: true });
    const rule = (n) => [`build${n}/`, `*.ext${n}`, `/src/**/cache${n}`, `unit${n}/*.log`][n % 4];
    put(root, { [SKILL]: skill(LIST), '.gitignore': lines(5000, rule) });
  },
};

/** Returns a row of `name`, `seconds`, `exitCode` and `message` for each input. */
export function measureLimits(inputs = PAST_A_LIMIT) {
  return Object.entries(inputs).map(([name, write]) => {
    const root = folder();
    write(root);
    const started = performance.now();
    const { status, signal, stdout, stderr } = runCapped(root, ['--dry-run', '--format', 'json']);
    const seconds = Math.round(performance.now() - started) / 1000;
    fs.rmSync(root, { recursive: true });
    const failure = status === 1 && stdout && JSON.parse(stdout).findings.find(({ rule }) => rule === 'failed');
    const message = failure ? `${failure.path}: ${failure.message}` : stderr.trim().split('\n').at(-1);
    return { name, seconds, exitCode: status ?? signal, message };
  });
}

/** On Linux `ulimit -d` caps all writable memory, buffers included. Elsewhere only the heap is capped. */
function runCapped(cwd, args) {
  const command = [process.execPath, `--max-old-space-size=${CAP_MB}`, BIN, ...args];
  const cap = process.platform === 'linux' ? `ulimit -d ${CAP_MB * 1024}; ` : '';
  const options = { cwd, encoding: 'utf8', timeout: GIVE_UP_MS, maxBuffer: 1 << 28 };
  return spawnSync('sh', ['-c', `${cap}exec "$@"`, 'sh', ...command], options);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const { name, seconds, exitCode, message } of measureLimits({ ...PAST_A_LIMIT, ...WITHIN_THE_LIMITS })) {
    console.log(`${name.padEnd(40)}${seconds.toFixed(2)} s  exit ${exitCode}  ${message}`);
  }
}
