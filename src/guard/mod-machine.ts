// The machine as a mod sees it. Claude Code reads from the source what a mod uses, so each `$` call is spelt out.
import { MOD_NAMES, SHELL_PATH } from '../policy/guard-layout.ts';
import { claudeHomeOf, type Host } from '../policy/host.ts';
import { pathSyntax } from '../policy/path-syntax.ts';
import { compareVersions, SINCE } from '../policy/versions.ts';
import type { Wiring } from './context.ts';
import type { Client } from './mod-api.ts';
import type { Files, Machine } from './store.ts';

/** What does not change within a turn. */
export interface Surroundings extends Pick<Host, 'path' | 'home' | 'environment'>, Pick<Wiring, 'wire' | 'base'> {
  temporary: string;
}

export async function readSurroundings($: Client): Promise<Surroundings> {
  // Some older clients load the mod and fail it halfway through a call. Failing at once leaves all to the hook.
  if (compareVersions((await $.session.version()).version, SINCE.guardMod) < 0)
    throw new Error(`Before Claude Code ${SINCE.guardMod} the guard runs as a hook.`);
  const isWindows = (await $.session.info()).platform === 'windows';
  const path = pathSyntax(isWindows ? 'windows' : 'posix', await $.session.cwd());
  const home = (isWindows ? await $.env.get('USERPROFILE') : await $.env.get('HOME')) ?? '';
  const environment: Host['environment'] = {
    // This makes the plugin's data folder, and so fails in a read-only home.
    ...(await $.process.hookEnv().catch(async () => ({ CLAUDE_PROJECT_DIR: await $.session.root() }))),
    CDPATH: await $.env.get('CDPATH'),
    CLAUDE_CONFIG_DIR: await $.env.get('CLAUDE_CONFIG_DIR'),
    CLAUDE_CODE_PLUGIN_CACHE_DIR: await $.env.get('CLAUDE_CODE_PLUGIN_CACHE_DIR'),
    CLAUDE_CODE_PLUGIN_DIRS: await $.env.get('CLAUDE_CODE_PLUGIN_DIRS'),
  };
  const found = { path, home, environment, temporary: (await $.env.get('TMPDIR')) || '/tmp' };
  if ($.plugin.name === MOD_NAMES.home) return { ...found, wire: 'home', base: claudeHomeOf(found) };
  if ($.plugin.name !== MOD_NAMES.project) return { ...found, wire: 'plugin', base: $.plugin.root };
  // Under `--worktree` the mod comes from the main checkout, and the skills and hooks from the worktree.
  const base = path.resolve(environment.CLAUDE_PROJECT_DIR ?? '.', '.claude');
  const above = path.resolve($.plugin.root, '..', '..');
  const hasGuard = (folder: string) => $.fs.exists(path.join(folder, SHELL_PATH));
  return { ...found, wire: 'project', base: !(await hasGuard(base)) && (await hasGuard(above)) ? above : base };
}

/** A mod may read only the variables that it names, so the names of the others come from a program. */
export async function readExportedNames($: Client, { path }: Surroundings): Promise<Set<string>> {
  const { stdout } = await $.process.run(path.isWindows ? ['cmd', '/d', '/c', 'set'] : ['/usr/bin/env']);
  return new Set(stdout.match(/^\w+(?==)/gm));
}

export function machineOf($: Client, { path, home, environment }: Surroundings, exported?: Set<string>): Machine {
  return {
    path,
    home,
    environment,
    files: filesOf($),
    isExported: (name) => !exported?.size || exported.has(name),
    sleep: (ms) => $.clock.sleep(ms),
    digest: async (text) => {
      const bytes = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
      return btoa(String.fromCharCode(...new Uint8Array(bytes)));
    },
  };
}

function filesOf($: Client): Files {
  return {
    read: (path) => unlessAbsent($.fs.read(path)),
    list: async (path) => (await unlessAbsent($.fs.list(path)))?.map(({ name }) => name),
    exists: (path) => $.fs.exists(path).catch(() => false),
    inspect: async (path) => {
      const stat = await unlessAbsent($.fs.stat(path, { resolve: true }), /(ENOENT|ENOTDIR)$/);
      return stat && { kind: stat.isLink ? 'link' : stat.kind === 'dir' ? 'folder' : 'file', target: stat.realPath };
    },
    write: async (path, text) => void (await $.fs.write(path, text)),
    // Release 0.2.0's lock is a folder, which cannot be written. A write on condition needs a writable Claude home.
    create: async (path) =>
      !(await $.fs.exists(path)) &&
      (await $.fs.write(path, '', { ifVersion: 0 }).catch(() => $.fs.write(path, '')))?.isSet !== false,
    rename: (from, to) => $.fs.rename(from, to),
    remove: (path) => unlessAbsent($.fs.remove(path)),
    modifiedAt: async (path) => (await $.fs.stat(path, { resolve: false })).mtimeMs,
  };
}

function unlessAbsent<Result>(
  work: Promise<Result>,
  codes = /(ENOENT|ENOTDIR|ENAMETOOLONG)$/,
): Promise<Result | undefined> {
  return work.catch((error: Error) => (codes.test(error.message) ? undefined : Promise.reject(error)));
}
