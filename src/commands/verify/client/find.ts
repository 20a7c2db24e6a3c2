import { accessSync, constants, mkdtempSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { causeOf, UsageError } from '../../../base/errors.ts';
import { isWithin } from '../../../text/paths.ts';
import { clipped } from '../../../text/words.ts';
import { prepareHome, scrubbedEnvironment } from './environment.ts';
import { runProcess } from './process.ts';
import { type ClientProgram, TIME_LIMIT_MS } from './session.ts';

const PROGRAM = process.platform === 'win32' ? 'claude.exe' : 'claude';
const HOW_TO_GET_ONE =
  'Install it with "npm install --global @anthropic-ai/claude-code", or give its path with --claude. No login is needed.';

/**
 * The program that the user named, or else `claude` on PATH. One that PATH finds in a repository under test is passed
 * over: `npx` puts that repository's `node_modules/.bin` first.
 */
export function findProgram(named: string | undefined, repositories: string[], searchPath = ''): string {
  if (named !== undefined) {
    if (!isFile(named)) throw new UsageError(`There is no program "${named}". --claude takes the path of Claude Code.`);
    return realpathSync(named);
  }
  const isTheirs = (folder: string): boolean => repositories.some((root) => isWithin(root, realpathSync(folder)));
  const folders = searchPath
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder) && isExecutable(path.join(folder, PROGRAM)));
  const found = folders.find((folder) => !isTheirs(folder));
  if (found !== undefined) return realpathSync(path.join(found, PROGRAM));
  const [theirs] = folders.map((folder) => path.join(folder, PROGRAM));
  throw new UsageError(
    theirs
      ? `${theirs} lies in the folder under test, so it was not run. If you trust it, name it with --claude.`
      : `Claude Code was not found on PATH. ${HOW_TO_GET_ONE}`,
  );
}

/** Asks the program for its version, in the same bare surroundings in which it will run. */
export async function identify(program: string, scratch: string, signal: AbortSignal): Promise<ClientProgram> {
  const home = mkdtempSync(path.join(scratch, 'home-'));
  prepareHome(home, []);
  const launch = { cwd: home, env: scrubbedEnvironment(home), timeLimitMs: TIME_LIMIT_MS, stop: [signal] };
  const output = await runProcess(program, { ...launch, args: ['--version'] }).then((exit) => exit.output, causeOf);
  signal.throwIfAborted();
  const version = /^(\d+\.\d+\.\d+)\S* \(Claude Code\)/m.exec(output)?.[1];
  if (version) return { path: program, version };
  const said = clipped(output.trim(), 200) || 'nothing';
  throw new UsageError(`"${program} --version" did not answer as Claude Code does, but: ${said}. ${HOW_TO_GET_ONE}`);
}

function isFile(file: string): boolean {
  try {
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return isFile(file);
  } catch {
    return false;
  }
}
