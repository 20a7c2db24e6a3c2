// The record of calls that were outside a list. The guard writes one file for each conversation, and `log` reads them all.
import { isRecord } from './call.ts';

/** In the Claude home. */
export const LOG_FOLDER = 'skill-migrate-log';

const LOG_FORMAT = 1;
const MOST_ENTRIES = 200;

/** `allowed` is by the user's yes, and `logged` is under `outside: log`. */
export const VERDICTS = ['allowed', 'stopped', 'logged'] as const;

export interface LogEntry {
  /** The folder in which Claude Code was started. */
  project: string;
  /** As it is typed, with its plugin. */
  skill: string;
  /** One that would cover the call. It holds none of a command's arguments. */
  rule: string;
  verdict: (typeof VERDICTS)[number];
  count: number;
  /** In milliseconds since 1970. */
  last: number;
}

export interface Log {
  entries: LogEntry[];
  /** Entries were dropped, since the file was full or damaged. */
  isIncomplete?: boolean;
}

/** What cannot be read is left out, and makes the log incomplete. */
export function parseLog(text: string): Log {
  try {
    const { format, entries, isIncomplete } = JSON.parse(text);
    const sound = format === LOG_FORMAT ? entries.filter(isEntry) : [];
    return { entries: sound, isIncomplete: isIncomplete === true || sound.length !== entries.length };
  } catch {
    return { entries: [], isIncomplete: true };
  }
}

/** Adds each count to that of its like. A negative count takes back a call whose verdict has changed. */
export function withEntries(text: string | undefined, added: readonly LogEntry[]): string {
  const log = text === undefined ? { entries: [] } : parseLog(text);
  const byKey = new Map<string, LogEntry>();
  for (const entry of [...log.entries, ...added]) {
    const key = JSON.stringify([entry.project, entry.skill, entry.rule, entry.verdict]);
    byKey.set(key, { ...entry, count: entry.count + (byKey.get(key)?.count ?? 0) });
  }
  const entries = [...byKey.values()].filter(({ count }) => count > 0).sort((a, b) => b.last - a.last);
  const isIncomplete = log.isIncomplete || entries.length > MOST_ENTRIES || undefined;
  return `${JSON.stringify({ format: LOG_FORMAT, isIncomplete, entries: entries.slice(0, MOST_ENTRIES) })}\n`;
}

function isEntry(value: unknown): value is LogEntry {
  if (!isRecord(value)) return false;
  const { project, skill, rule, verdict, count, last } = value;
  return (
    [project, skill, rule].every((text) => typeof text === 'string') &&
    [count, last].every(Number.isSafeInteger) &&
    VERDICTS.some((known) => known === verdict)
  );
}
