import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ancestors } from '../text/paths.ts';

/** A folder, private to the user, for what must outlive a run and does not belong in a repository. */
export function stateFolder(name: 'journal' | 'locks'): string {
  return path.join(stateHome(), 'skill-migrate', name);
}

export function makeStateFolder(name: 'journal' | 'locks'): string {
  const folder = stateFolder(name);
  // Made recursively, a folder on a read-only disk would be reported as missing.
  fs.accessSync(ancestors(folder).find((parent) => fs.existsSync(parent)) ?? folder, fs.constants.W_OK);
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
