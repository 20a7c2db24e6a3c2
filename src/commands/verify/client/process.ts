import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';

export interface Launch {
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeLimitMs?: number;
  /** Ends the process early. That is no error. */
  stop: AbortSignal[];
  /** Takes over stdin and stdout. Otherwise stdin is empty. */
  connect?(input: Writable, output: Readable): void;
}

export interface Exit {
  /** The end of stderr, and of stdout unless that was taken over. */
  output: string;
  succeeded: boolean;
  timedOut: boolean;
}

const TIME_LIMIT_MS = 60_000;
const OUTPUT_LIMIT = 16_384;
const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** Runs a program until it exits, is stopped or runs out of time, and leaves none of its children behind. */
export async function runProcess(path: string, launch: Launch): Promise<Exit> {
  const { args, cwd, env, stop, connect, timeLimitMs = TIME_LIMIT_MS } = launch;
  const [program, allArgs] = /\.[cm]?js$/.test(path) ? [process.execPath, [path, ...args]] : [path, args];
  const child = spawn(program, allArgs, { cwd, env, detached: HAS_PROCESS_GROUPS });
  const exit: Exit = { output: '', succeeded: false, timedOut: false };
  // A program may end without reading its input.
  child.stdin.on('error', () => {});
  if (connect) connect(child.stdin, child.stdout);
  else child.stdin.end();
  for (const pipe of connect ? [child.stderr] : [child.stdout, child.stderr]) {
    pipe.setEncoding('utf8').on('data', (text) => {
      exit.output = (exit.output + text).slice(-OUTPUT_LIMIT);
    });
  }

  const kill = (): void => {
    killGroup(child);
    // A grandchild in a group of its own would hold the pipes open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const timer = setTimeout(() => {
    exit.timedOut = true;
    kill();
  }, timeLimitMs);
  for (const signal of stop) signal.addEventListener('abort', kill);
  if (stop.some((signal) => signal.aborted)) kill();
  child.once('exit', () => killGroup(child));
  try {
    const [status] = await once(child, 'close');
    return { ...exit, succeeded: status === 0 };
  } finally {
    clearTimeout(timer);
    for (const signal of stop) signal.removeEventListener('abort', kill);
  }
}

function killGroup({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  try {
    process.kill(HAS_PROCESS_GROUPS ? -pid : pid, 'SIGKILL');
  } catch {
    // Nothing of it is left.
  }
}
