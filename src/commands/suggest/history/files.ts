import fs from 'node:fs';
import path from 'node:path';
import { TRANSCRIPTS_FOLDER, transcriptFolderPrefix } from '../../../claude/transcripts.ts';
import { folderEntries } from '../../../workspace/files.ts';

export interface TranscriptFile {
  path: string;
  bytes: number;
}

/** The transcripts that may be of sessions in `projects` or below them, with those of their forks and agents. */
export function findTranscripts(home: string, projects: readonly string[]): TranscriptFile[] {
  const store = path.join(home, TRANSCRIPTS_FOLDER);
  const prefixes = projects.map(transcriptFolderPrefix);
  return folderEntries(store)
    .filter((name) => prefixes.some((prefix) => name.startsWith(prefix)))
    .flatMap((name) => within(path.join(store, name)))
    .flatMap((session) => [session, ...within(path.join(session, 'subagents'))])
    .filter((file) => file.endsWith('.jsonl'))
    .sort()
    .flatMap((file) => {
      const stats = fs.lstatSync(file, { throwIfNoEntry: false });
      return stats?.isFile() ? { path: file, bytes: stats.size } : [];
    });
}

function within(folder: string): string[] {
  return folderEntries(folder).map((name) => path.join(folder, name));
}
