// All that a real-client test needs: build a tree, run the built CLI on it, and probe a skill in each client.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { prepareHome, scrubbedEnvironment } from '../../src/commands/verify/client/environment.ts';
import { runProcess } from '../../src/commands/verify/client/process.ts';
import { ancestors } from '../../src/text/paths.ts';
import { cli, folder, MARKER } from '../support/trees.js';
import { clientOf, isAtLeast, OLDEST, versions } from './clients.js';
import { runSession } from './session.js';

export * from '../support/trees.js';
export { isAtLeast, NEWEST, OLDEST } from './clients.js';

/** Runs `verify` with this client, and returns the JSON report with the exit code as `status`. */
export function verify(client, cwd, args = [], options = {}) {
  const { status, stdout, stderr } = cli(
    cwd,
    ['verify', '--claude', client.path, '--format', 'json', ...args],
    options,
  );
  if (status !== 0 && status !== 1) throw new Error(`verify exited with ${status}:\n${stderr}`);
  return { status, ...JSON.parse(stdout) };
}

/** Declares `test(name, (client) => …)` once for each client from version `since` on. */
export function onEachClient(test, name, body, { since = OLDEST } = {}) {
  for (const version of versions.filter((candidate) => isAtLeast(candidate, since))) {
    test(`${name} [${version}]`, () => body(clientOf(version)));
  }
}

/**
 * Invokes a skill in `cwd` and makes `calls` from within it. Bash and Write are approved unless `allow` says
 * otherwise. `home` is a folder whose content the client finds in its home. See `runSession` for the other options.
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
    trustedFolders: trusted ? [cwd, ...ancestors(cwd).filter((parent) => existsSync(join(parent, '.git')))] : [],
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

/** A home in which the client itself has installed `plugin@marketplace` from a local marketplace. */
export async function homeWithPlugin(client, marketplace, id) {
  const home = folder();
  prepareHome(home, []);
  const launch = { cwd: home, env: scrubbedEnvironment(home), stop: [] };
  await runProcess(client.path, { ...launch, args: ['plugin', 'marketplace', 'add', marketplace] });
  await runProcess(client.path, { ...launch, args: ['plugin', 'install', id] });
  return home;
}

export const bash = (command) => ({ name: 'Bash', input: { command } });
export const write = (path) => ({ name: 'Write', input: { file_path: path, content: 'written\n' } });
