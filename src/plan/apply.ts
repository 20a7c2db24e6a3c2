import fs from 'node:fs';
import path from 'node:path';
import { causeOf, errorCode, UsageError } from '../base/errors.ts';
import type { Change } from '../text/edits.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import { nearestExisting, realPath } from '../workspace/files.ts';
import {
  clearLeftovers,
  type Entry,
  entriesFor,
  forget,
  openEntries,
  readWritten,
  record,
  setOpen,
} from './journal.ts';
import { stateFolder, withLock } from './lock.ts';
import type { Plan } from './plan.ts';
import { attempt, removeEmptyFolders, writeAtomically } from './write.ts';

/** Writes a plan, and records it for `undo`. Throws, with nothing written, if a file changed since it was read. */
export function applyPlan(plan: Plan): void {
  if (plan.changes.length === 0) {
    attempt(() => openEntries(plan.roots).length > 0 && withLock(plan.roots, () => clearLeftovers(plan.roots)));
    return;
  }
  whenSafe(plan, () => {
    const entry = record(plan);
    writeChanges(plan, 'Run again to finish, or run "skill-migrate undo".');
    attempt(() => removeEmptyFolders(plan.emptied ?? []));
    attempt(() => setOpen(entry, false));
  });
}

/** Writes the inverse of a recorded run and forgets it. `history` is that of its roots when the plan was made. */
export function applyUndo(plan: Plan, entry: Entry, history: readonly Entry[]): void {
  whenSafe(plan, () => {
    if (entriesFor(plan.roots)[0]?.file !== history[0]?.file) {
      throw new UsageError('Another run wrote here in the meantime; run again. Nothing was written.');
    }
    const opened = setOpen(entry, true);
    const wayOn = 'Run "skill-migrate undo" again to finish.';
    writeChanges(plan, wayOn);
    try {
      removeEmptyFolders(entry.folders);
    } catch (error) {
      throw new UsageError(`Cannot remove a folder that the run made: ${causeOf(error)}. ${wayOn}`);
    }
    forget(opened);
  });
}

/** Runs `work` with no other run at work, and with the files as the plan knows them. */
function whenSafe(plan: Plan, work: () => void): void {
  try {
    withLock(plan.roots, () => {
      const problem = planProblem(plan);
      if (problem) throw new UsageError(`${problem}. Nothing was written.`);
      clearLeftovers(plan.roots);
      work();
    });
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    const folder = path.dirname(stateFolder('journal'));
    throw new UsageError(`Cannot keep the undo journal in ${folder}: ${causeOf(error)}. XDG_STATE_HOME moves it.`);
  }
}

function writeChanges(plan: Plan, wayOn: string): void {
  for (const [done, change] of plan.changes.entries()) {
    // No lock keeps an editor out, so each file is looked at once more, just before it is replaced.
    const problem = changeProblem(plan, change) ?? tryToWrite(plan, change);
    if (!problem) continue;
    const progress = `${done} of ${plan.changes.length} changes are made, and no skill lacks its agent.`;
    throw new UsageError(`${problem}. ${progress} ${wayOn}`);
  }
}

function tryToWrite({ cwd }: Plan, { path: file, before, after, mode }: Change): string | undefined {
  try {
    if (before === undefined) fs.mkdirSync(path.dirname(file), { recursive: true });
    if (after === undefined) fs.rmSync(file);
    else writeAtomically(file, after, mode);
    return undefined;
  } catch (error) {
    return `Cannot write ${relativePath(cwd, file)}: ${causeOf(error)}`;
  }
}

/** Why a plan cannot be written to its end, as far as that can be told before it starts. */
function planProblem(plan: Plan): string | undefined {
  const gone = plan.needs?.find((file) => !fs.existsSync(file));
  if (gone) return `${relativePath(plan.cwd, gone)} was removed since it was read; run again`;
  for (const change of plan.changes) {
    const problem = changeProblem(plan, change) ?? folderProblem(plan, change);
    if (problem) return problem;
  }
  return undefined;
}

/** Why a file is no longer the one that the change was made for. */
function changeProblem({ cwd, roots }: Plan, { path: file, before }: Change): string | undefined {
  const name = relativePath(cwd, file);
  if (!roots.some((root) => isWithin(root, file)) || realPath(file) !== file) {
    return `${name} lies outside the tree, or behind a new link`;
  }
  try {
    return readWritten(file) === before ? undefined : `${name} changed since it was read; run again`;
  } catch (error) {
    return `Cannot write ${name}: ${causeOf(error)}`;
  }
}

/** A file is replaced through its folder, so the folder's permissions count and the file's own do not. */
function folderProblem({ cwd }: Plan, change: Change): string | undefined {
  const parent = path.dirname(change.path);
  const folder = change.before === undefined ? nearestExisting(parent) : parent;
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return undefined;
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'it was removed' : causeOf(error);
    return `Cannot write in the folder ${relativePath(cwd, folder) || '.'}: ${cause}`;
  }
}
