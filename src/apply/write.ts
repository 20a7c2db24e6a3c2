import fs from 'node:fs';
import path from 'node:path';
import { encode } from '../text/bytes.ts';
import { checksum } from '../text/checksum.ts';

/** The name is fixed so that a later run can clear it, and does not end in `.md` so that nothing loads it. */
export function temporaryPath(file: string): string {
  return path.join(path.dirname(file), `.skill-migrate-${checksum(path.basename(file))}.tmp`);
}

/** Replaces or creates a file in one step, so that it is never seen torn. Mode and owner are kept. */
export function writeAtomically(file: string, text: string, newMode?: number): void {
  const old = fs.statSync(file, { throwIfNoEntry: false });
  const mode = old ? old.mode & 0o7777 : newMode;
  const temporary = temporaryPath(file);
  fs.rmSync(temporary, { force: true });
  try {
    const descriptor = fs.openSync(temporary, 'wx', mode === undefined ? 0o666 : 0o600);
    try {
      fs.writeFileSync(descriptor, encode(text));
      if (old) keepOwner(descriptor, old);
      if (mode !== undefined) fs.fchmodSync(descriptor, mode);
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
    // Windows does not rename over a read-only file.
    if (old && process.platform === 'win32') fs.chmodSync(file, 0o666);
    fs.renameSync(temporary, file);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

function keepOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, uid, gid);
  } catch {
    // Only root may give a file away. For anyone else it becomes theirs, as in most editors.
  }
}

/** Removes each folder that is empty, the deepest first. */
export function removeEmptyFolders(folders: readonly string[]): void {
  for (const folder of folders.toSorted((a, b) => b.length - a.length)) {
    try {
      fs.rmdirSync(folder);
    } catch {
      // It holds something of the user's, or is gone already.
    }
  }
}
