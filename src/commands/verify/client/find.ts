import { accessSync, constants, mkdtempSync, readFileSync, realpathSync, statSync } from 'node:fs';
import path from 'node:path';
import { causeOf, UsageError } from '../../../base/errors.ts';
import { isWithin } from '../../../text/paths.ts';
import { clipped } from '../../../text/words.ts';
import { prepareHome, scrubbedEnvironment } from './environment.ts';
import { runProcess } from './process.ts';

export interface ClientProgram {
  path: string;
  version: string;
}

const HOW_TO_GET_ONE =
  'Install it with "npm install --global @anthropic-ai/claude-code", or give its path with --claude. No login is needed.';

/**
 * The program that the user named, or else `claude` on PATH. One that PATH finds in a repository under test is passed
 * over: `npx` puts that repository's `node_modules/.bin` first.
 */
export function findProgram(
  named: string | undefined,
  repositories: string[],
  searchPath = '',
  platform = process.platform,
): string {
  if (named !== undefined) {
    if (!isFile(named)) throw new UsageError(`There is no program "${named}". --claude takes the path of Claude Code.`);
    return programBehind(named);
  }
  const names = platform === 'win32' ? ['claude.exe', 'claude.cmd'] : ['claude'];
  const isTheirs = (file: string): boolean =>
    repositories.some((root) => isWithin(root, realpathSync(path.dirname(file))));
  const programs = searchPath
    .split(path.delimiter)
    .filter((folder) => path.isAbsolute(folder))
    .flatMap((folder) => names.map((name) => path.join(folder, name)))
    .filter(isExecutable);
  const found = programs.find((file) => !isTheirs(file));
  if (found !== undefined) return programBehind(found);
  const [theirs] = programs;
  throw new UsageError(
    theirs
      ? `${theirs} lies in the folder under test, so it was not run. If you trust it, name it with --claude.`
      : `Claude Code was not found on PATH. ${HOW_TO_GET_ONE}`,
  );
}

/** On Windows npm installs a batch file, which only a shell can start. Its last line names the real program. */
function programBehind(file: string): string {
  if (!/\.cmd$/i.test(file)) return realpathSync(file);
  const target = /"%~?dp0%?\\([^"]+)"\s+%\*/.exec(readFileSync(file, 'utf8'))?.[1];
  const program = target && path.join(path.dirname(file), ...target.split('\\'));
  if (program && isFile(program)) return realpathSync(program);
  throw new UsageError(`${file} is not a launcher as npm writes them. Give the program that it starts with --claude.`);
}

/** Asks the program for its version, in the same bare surroundings in which it will run. */
export async function identify(program: string, scratch: string, signal: AbortSignal): Promise<ClientProgram> {
  const home = mkdtempSync(path.join(scratch, 'home-'));
  prepareHome(home, []);
  const launch = { cwd: home, env: scrubbedEnvironment(home), stop: [signal] };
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
