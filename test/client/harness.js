// All that a real-client test needs: build a tree, run the built CLI on it, and probe a skill in each client.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runSession } from '../../src/verify/client/session.ts';
import { clientOf, isAtLeast, OLDEST, versions } from './clients.js';

export { isAtLeast, NEWEST, OLDEST } from './clients.js';

export const BIN = fileURLToPath(new URL('../../bin/skill-migrate.js', import.meta.url));

/** The line by which `probe` knows that a skill ran. `skill()` ends every body with it. */
export const MARKER = 'Report what you found.';

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'skill-migrate-test-')));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** The text of a skill with these header lines. */
export const skill = (header, body = 'Summarise the file.') =>
  `---\ndescription: Summarise a file\n${header}\n---\n${body}\n\n${MARKER}\n`;

/** The text of an agent with these header lines. */
export const agent = (name, header) =>
  `---\nname: ${name}\ndescription: Reads files\n${header}\n---\nYou are ${name}.\n`;

/** Writes `{ path: text }` to a new temporary folder. A value that is no string is written as JSON. */
export function folder(files = {}) {
  const root = mkdtempSync(join(scratch, 'tree-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`);
  }
  return root;
}

/** The same, as a git repository. */
export function tree(files) {
  const root = folder(files);
  execFileSync('git', ['init', '--quiet', '--template=', root]);
  return root;
}

/** Runs the built CLI in `cwd`, with an empty home unless one is given. */
export function cli(cwd, args, { home = folder(), env } = {}) {
  const options = { cwd, env: { PATH: process.env.PATH, HOME: home, ...env }, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], options);
  return { status, stdout, stderr };
}

/** Migrates the tree, and returns the JSON report. */
export function migrate(cwd, args = [], options = {}) {
  const { status, stdout, stderr } = cli(cwd, ['--yes', '--format', 'json', ...args], options);
  if (status !== 0) throw new Error(`skill-migrate exited with ${status}:\n${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** Declares `test(name, (client) => …)` once for each client from version `since` on. */
export function onEachClient(test, name, body, { since = OLDEST } = {}) {
  for (const version of versions.filter((candidate) => isAtLeast(candidate, since))) {
    test(`${name} [${version}]`, () => body(clientOf(version)));
  }
}

/**
 * Invokes a skill in `cwd` and makes `calls` from within it. Bash and Write are approved unless `allow` says
 * otherwise. `home` is a folder whose content the client finds in its home. See `Session` for the other options.
 */
export function observe(client, cwd, name, { calls = [], trusted = true, home, ...options } = {}) {
  const ownHome = folder();
  if (home) cpSync(home, ownHome, { recursive: true });
  return runSession(client, {
    skill: name,
    via: 'slash',
    marker: MARKER,
    calls: () => calls,
    cwd,
    home: ownHome,
    trustedFolders: trusted ? [cwd, repositoryOf(cwd)] : [],
    allow: ['Bash', 'Write', 'Skill'],
    ...options,
  });
}

/** As `observe`, for a skill that must run. Returns its `SkillRun`: tools, model, forked, results. */
export async function probe(client, cwd, name, options = {}) {
  const { run, output } = await observe(client, cwd, name, options);
  if (!run) throw new Error(`/${name} did not run in ${client.version}:\n${output}`);
  if (run.results.length < (options.calls?.length ?? 0)) throw new Error(`A call got no answer:\n${output}`);
  return run;
}

export const bash = (command) => ({ name: 'Bash', input: { command } });
export const write = (path) => ({ name: 'Write', input: { file_path: path, content: 'written\n' } });

function repositoryOf(path) {
  return existsSync(join(path, '.git')) || dirname(path) === scratch ? path : repositoryOf(dirname(path));
}
