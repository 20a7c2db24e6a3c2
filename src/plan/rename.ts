import fs from 'node:fs';
import { errorCode } from '../base/errors.ts';
import { sleep } from './processes.ts';

const FILE_IS_OPEN = ['EPERM', 'EACCES', 'EBUSY'];
const PAUSES_MS = [10, 20, 50, 100, 200, 500, 1000];

/** Windows refuses to rename a file that a virus scanner or an indexer has open, which is seldom for long. */
export function rename(from: string, to: string): void {
  for (const pause of process.platform === 'win32' ? PAUSES_MS : []) {
    try {
      fs.renameSync(from, to);
      return;
    } catch (error) {
      if (!FILE_IS_OPEN.includes(errorCode(error) ?? '')) throw error;
      sleep(pause);
    }
  }
  fs.renameSync(from, to);
}
