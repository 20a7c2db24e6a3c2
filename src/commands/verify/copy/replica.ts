import fs from 'node:fs';
import path from 'node:path';
import { PROJECT_FOLDER } from '../../../claude/layout.ts';
import { isWithin } from '../../../text/paths.ts';
import { writeEntries } from './entries.ts';
import type { Snapshot } from './snapshot.ts';

/**
 * A snapshot on disk, inside the client's home, because Claude Code looks for `.claude` folders in every parent up to
 * there. All clients share it, but each has a Claude home to itself.
 */
export class Replica {
  readonly home: string;
  readonly snapshot: Snapshot;
  readonly #originalClaudeHome: string;

  constructor(home: string, snapshot: Snapshot, originalClaudeHome: string) {
    this.home = home;
    this.snapshot = snapshot;
    this.#originalClaudeHome = originalClaudeHome;
    writeEntries(snapshot.entries, (original) => this.locate(original));
  }

  /** Where a path of the original lies in the copy. */
  locate(original: string, claudeHome = path.join(this.home, PROJECT_FOLDER)): string {
    return isWithin(this.#originalClaudeHome, original)
      ? path.join(claudeHome, path.relative(this.#originalClaudeHome, original))
      : path.join(this.home, 'disk', original.replace(/^(\w):/, '$1'));
  }

  newClaudeHome(): string {
    const claudeHome = fs.mkdtempSync(path.join(this.home, 'claude-'));
    const personal = [...this.snapshot.entries].filter(([file]) => isWithin(this.#originalClaudeHome, file));
    writeEntries(personal, (original) => this.locate(original, claudeHome));
    return claudeHome;
  }
}
