import { causeOf, errorCode } from '../../../base/errors.ts';
import {
  type AssistantRecord,
  readRecord,
  type ToolOutcome,
  type ToolUse,
  type TranscriptRecord,
  type UserRecord,
} from '../../../claude/transcripts.ts';
import { linesOf } from './lines.ts';

export interface Call extends ToolUse, ToolOutcome {
  /** The folder in which the session began. */
  project: string;
  isFromChild: boolean;
}

/** Takes what one skill did. */
export interface Recorder {
  addRun(): void;
  addCall(call: Call): void;
}

/** The recorder for the skill that has this name in a session in `cwd`, if that skill is asked about. */
export type RecorderLookup = (name: string, cwd: string) => Recorder | undefined;

/** What was read, and what could not be. None of it is text from a transcript. */
export interface Reading {
  transcripts: number;
  /** Records of an unknown shape, or too long to read. */
  skippedRecords: number;
  /** Files that say nothing of skills and decisions in any way that is known, with the client that wrote them. */
  unknownFormats: { path: string; version?: string }[];
  unreadable: { path: string; cause: string }[];
}

/** Where the reading of one file stands. */
interface Thread {
  /** Where the session began. Later records follow its `cd`. */
  cwd?: string;
  version?: string;
  promptId?: string;
  /** The calls that have no result yet, by id. */
  pending: Map<string, { call: Omit<Call, 'hasUnknownProgram'>; recorder: Recorder }>;
  /** The skills that have had their run counted in this turn. */
  running: Set<Recorder>;
  has: { unknownRecords?: true; outcomes?: true; decisions?: true };
}

/** Hands each call that ran to its skill's recorder, once, and keeps none of them. */
export class TranscriptReader {
  readonly reading: Reading = { transcripts: 0, skippedRecords: 0, unknownFormats: [], unreadable: [] };
  readonly #recorderFor: RecorderLookup;
  readonly #seen = new Set<string>();

  constructor(recorderFor: RecorderLookup) {
    this.#recorderFor = recorderFor;
  }

  async read(path: string, onRead: (bytes: number) => void): Promise<void> {
    const thread: Thread = { pending: new Map(), running: new Set(), has: {} };
    try {
      for await (const line of linesOf(path, onRead)) if (line?.trim() !== '') this.#take(parse(line), thread);
    } catch (error) {
      if (!errorCode(error)) throw error;
      this.reading.unreadable.push({ path, cause: causeOf(error) });
      return;
    }
    this.reading.transcripts++;
    const { has, cwd, version } = thread;
    const isUnknown = has.outcomes ? !has.decisions : has.unknownRecords && cwd === undefined;
    if (isUnknown) this.reading.unknownFormats.push({ path, version });
  }

  #take(record: TranscriptRecord | undefined, thread: Thread): void {
    if (!record) {
      this.reading.skippedRecords++;
      thread.has.unknownRecords = true;
    } else if (record.type !== 'bookkeeping') {
      thread.cwd ??= record.cwd;
      thread.version = record.version ?? thread.version;
      if (record.type === 'user') this.#takeResults(record, thread);
      else this.#takeCalls(record, thread);
    }
  }

  #takeCalls(record: AssistantRecord, { cwd, pending, running }: Thread): void {
    const recorder = record.skill && cwd && this.#recorderFor(record.skill, cwd);
    if (!recorder || !cwd) return;
    const isCopy = this.#seen.has(record.uuid);
    if (!isCopy && !record.isFromChild && !running.has(recorder)) recorder.addRun();
    running.add(recorder);
    if (isCopy) return;
    if (record.uuid) this.#seen.add(record.uuid);
    const { isFromChild } = record;
    for (const use of record.uses) pending.set(use.id, { call: { ...use, project: cwd, isFromChild }, recorder });
  }

  #takeResults({ promptId, outcomes, decision }: UserRecord, thread: Thread): void {
    if (outcomes.length === 0 && promptId !== thread.promptId) {
      thread.promptId = promptId;
      thread.running.clear();
    }
    if (decision) thread.has.decisions = true;
    for (const { id, hasUnknownProgram } of outcomes) {
      thread.has.outcomes = true;
      const made = thread.pending.get(id);
      thread.pending.delete(id);
      if (decision === 'ran') made?.recorder.addCall({ ...made.call, hasUnknownProgram });
    }
  }
}

/** The parser's own message would quote the line, which may hold a secret. */
function parse(line: string | undefined): TranscriptRecord | undefined {
  try {
    return line === undefined ? undefined : readRecord(JSON.parse(line.trimStart()));
  } catch {
    return undefined;
  }
}
