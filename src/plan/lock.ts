import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { errorCode, UsageError } from '../base/errors.ts';
import { overlap } from '../text/paths.ts';
import { nearestExisting } from '../workspace/files.ts';
import { discard, isRunning, sleep, startOf } from './write.ts';

type StateFolder = 'journal' | 'locks' | 'answers';

/** A folder, private to the user, for what must outlive a run and does not belong in a repository. */
export function stateFolder(name: StateFolder): string {
  return path.join(stateHome(), 'skill-migrate', name);
}

export function makeStateFolder(name: StateFolder): string {
  const folder = stateFolder(name);
  // Made recursively, a folder on a read-only disk would be reported as missing.
  fs.accessSync(nearestExisting(folder), fs.constants.W_OK);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

function stateHome(): string {
  const { XDG_STATE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_STATE_HOME && path.isAbsolute(XDG_STATE_HOME)) return XDG_STATE_HOME;
  if (process.platform === 'win32') return LOCALAPPDATA || path.join(os.homedir(), 'AppData', 'Local');
  return path.join(
    os.homedir(),
    ...(process.platform === 'darwin' ? ['Library', 'Application Support'] : ['.local', 'state']),
  );
}

const ATTEMPTS = 4;
/** No run writes for this long, so an older lock is stale even if its process id was given out again. */
const LONGEST_RUN_MS = 60 * 60 * 1000;

/**
 * Runs `work` while no other run writes in `roots`. Each run announces itself in a file of its own and then looks
 * for the others, so there is no lock to take over and no race in clearing a stale one.
 */
export function withLock(roots: readonly string[], work: () => void): void {
  const folder = makeStateFolder('locks');
  const own = path.join(folder, `${process.pid}-${startOf(process.pid)}`);
  try {
    for (let attempt = 1; ; attempt++) {
      fs.writeFileSync(own, roots.join('\0'), { mode: 0o600 });
      const others = fs.readdirSync(folder).map((name) => path.join(folder, name));
      const [rival] = others.filter((lock) => lock !== own && overlap(lockedRoots(lock), roots));
      if (rival === undefined) break;
      if (attempt === ATTEMPTS) {
        throw new UsageError(`Another run is writing here, and holds ${rival}. Try again when it ends.`);
      }
      // Two runs that see each other both step back, for different times.
      fs.rmSync(own);
      sleep(20 + Math.random() * 200);
    }
    work();
  } finally {
    discard(own);
  }
}

/** A stale lock holds nothing, and is removed. */
function lockedRoots(lock: string): string[] {
  const [pid, start] = path.basename(lock).split('-');
  try {
    const age = Date.now() - fs.statSync(lock).mtimeMs;
    if (age < Math.min(LONGEST_RUN_MS, os.uptime() * 1000) && isRunning(Number(pid), start)) {
      return fs.readFileSync(lock, 'utf8').split('\0').filter(Boolean);
    }
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return [];
    throw error;
  }
  discard(lock);
  return [];
}
