import fs from 'node:fs';
import path from 'node:path';

/** What stands at one path of the copy. A target is a path of the original, with its links resolved. */
export type Entry =
  | { kind: 'folder' }
  | { kind: 'file'; bytes: Buffer }
  | { kind: 'link'; target: string; isFolder: boolean }
  /** A file that names paths, as git's pointers do. */
  | { kind: 'template'; render(locate: Locate): string };

/** Gives the place in the copy of a path of the original. */
export type Locate = (original: string) => string;

/** Writes entries that are keyed by their original paths. */
export function writeEntries(entries: Iterable<[string, Entry]>, locate: Locate): void {
  for (const [original, entry] of entries) {
    const file = locate(original);
    const folder = path.dirname(file);
    fs.mkdirSync(entry.kind === 'folder' ? file : folder, { recursive: true });
    if (entry.kind === 'file') fs.writeFileSync(file, entry.bytes);
    if (entry.kind === 'template') fs.writeFileSync(file, entry.render(locate));
    if (entry.kind === 'link') {
      // On Windows a junction needs no privilege.
      fs.symlinkSync(path.relative(folder, locate(entry.target)) || '.', file, entry.isFolder ? 'junction' : 'file');
    }
  }
}
