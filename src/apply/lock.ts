import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { errorCode, UsageError } from '../errors.ts';
import { isWithin } from '../text/paths.ts';
import { makeStateFolder } from './state.ts';

const ATTEMPTS = 4;
/** No run writes for this long, so an older lock is stale even if its process id was given out again. */
const LONGEST_RUN_MS = 60 * 60 * 1000;

/**
 * Runs `work` while no other run writes in `roots`. Each run announces itself in a file of its own and then looks
 * for the others, so there is no lock to take over and no race in clearing a stale one.
 */
export function withLock<Result>(roots: readonly string[], work: () => Result): Result {
  const folder = makeStateFolder('locks');
  const own = path.join(folder, String(process.pid));
  try {
    for (let attempt = 1; ; attempt++) {
      fs.writeFileSync(own, roots.join('\0'), { mode: 0o600 });
      const rival = fs
        .readdirSync(folder)
        .find((pid) => pid !== String(process.pid) && holds(path.join(folder, pid), roots));
      if (rival === undefined) return work();
      if (attempt === ATTEMPTS)
        throw new UsageError(`Another run (process ${rival}) is writing here. Try again when it ends.`);
      fs.rmSync(own);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20 + Math.random() * 200);
    }
  } finally {
    fs.rmSync(own, { force: true });
  }
}

function holds(lock: string, roots: readonly string[]): boolean {
  try {
    const age = Date.now() - fs.statSync(lock).mtimeMs;
    if (age > Math.min(LONGEST_RUN_MS, os.uptime() * 1000) || !isRunning(Number(path.basename(lock)))) {
      fs.rmSync(lock, { force: true });
      return false;
    }
    const theirs = fs.readFileSync(lock, 'utf8').split('\0').filter(Boolean);
    return theirs.some((other) => roots.some((root) => isWithin(root, other) || isWithin(other, root)));
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return false;
    throw error;
  }
}

function isRunning(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0) && !isZombie(pid);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

/** In a container with no init, nothing reaps a killed process. */
function isZombie(pid: number): boolean {
  return process.platform === 'linux' && /\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
}
