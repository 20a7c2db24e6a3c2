import fs from 'node:fs';
import { errorCode } from '../base/errors.ts';

/** Whether a process runs. Given what `startOf` said of it, a later process with the same id does not count. */
export function isRunning(pid: number, start?: string): boolean {
  try {
    if (!(pid > 0)) return false;
    process.kill(pid, 0);
  } catch (error) {
    if (errorCode(error) !== 'EPERM') return false;
  }
  const status = linuxStatus(pid);
  // In a container with no init, a killed process stays behind as a zombie.
  return status === undefined || (status.state !== 'Z' && (!start || status.start === start));
}

/** When a process started, in the system's own terms, or nothing where the system does not say. */
export function startOf(pid: number): string {
  return linuxStatus(pid)?.start ?? '';
}

function linuxStatus(pid: number): { state?: string; start?: string } | undefined {
  if (process.platform !== 'linux') return undefined;
  try {
    const line = fs.readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = line.slice(line.lastIndexOf(')') + 2).split(' ');
    return { state: fields[0], start: fields[19] };
  } catch {
    return undefined;
  }
}

export function sleep(milliseconds: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}
