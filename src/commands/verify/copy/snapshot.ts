import { createHmac, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { isFolder, realPath } from '../../../workspace/files.ts';
import type { Entry } from './entries.ts';
import { type InertFile, inertFile, kindOf } from './file.ts';
import { gitBoundary } from './git.ts';
import type { StandIn } from './markdown.ts';
import type { Omission } from './omission.ts';

/** A harmless picture of the files that are added to it, each under its real path. */
export class Snapshot {
  readonly entries = new Map<string, Entry>();
  /** By the real path of their file. */
  readonly omissions = new Map<string, Omission[]>();
  readonly #secret = randomUUID();
  readonly #standIn: StandIn;

  constructor(standIn: StandIn) {
    this.#standIn = standIn;
  }

  /** Text that only the body of this file's copy holds, and that no description can imitate. */
  markerOf(realFile: string): string {
    return createHmac('sha256', this.#secret).update(realFile).digest('hex');
  }

  /** Adds a folder without its content, and each link on the way there. Gives its real path. */
  addFolder(folder: string): string {
    if (this.entries.get(folder)?.kind === 'folder' || folder === path.dirname(folder)) return folder;
    const here = path.join(this.addFolder(path.dirname(folder)), path.basename(folder));
    const real = realPath(here);
    if (real !== here) this.entries.set(here, { kind: 'link', target: real, isFolder: true });
    this.entries.set(real, { kind: 'folder' });
    return real;
  }

  addFile(file: string): void {
    const here = path.join(this.addFolder(path.dirname(file)), path.basename(file));
    if (this.entries.has(here)) return;
    const real = realPath(here);
    // Through a link between two kinds, what is harmless as the one would be read as the other.
    if (real !== here && kindOf(real) === kindOf(here) && fs.existsSync(real)) {
      this.entries.set(here, { kind: 'link', target: real, isFolder: false });
      this.addFile(real);
    } else {
      this.put(here, this.inertCopyOf(here));
    }
  }

  /** Makes the copy without adding it, and notes what it lacks. */
  inertCopyOf(file: string, makeInert = inertFile): InertFile {
    const real = realPath(file);
    const copy = makeInert(file, this.markerOf(real), this.#standIn);
    if (copy.omissions.length > 0) this.omissions.set(real, copy.omissions);
    return copy;
  }

  put(file: string, { bytes }: Pick<InertFile, 'bytes'>): void {
    if (bytes) this.entries.set(file, { kind: 'file', bytes });
  }

  /** Gives the main checkout, if the folder is a worktree. */
  addGitBoundary(folder: string): string | undefined {
    const { entries, mainCheckout } = gitBoundary(realPath(folder));
    for (const [file, entry] of entries) if (!this.entries.has(file)) this.entries.set(file, entry);
    return mainCheckout !== undefined && isFolder(mainCheckout) ? mainCheckout : undefined;
  }
}
