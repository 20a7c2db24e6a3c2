import fs from 'node:fs';
import path from 'node:path';
import { causeOf, errorCode, UsageError } from '../errors.ts';
import type { Change, Plan } from '../plan/plan.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import { readText, realPath } from '../workspace/files.ts';
import { clearLeftovers, forget, type Recorded, record, stepsOf } from './journal.ts';
import { withLock } from './lock.ts';
import { stateFolder } from './state.ts';
import { removeEmptyFolders, writeAtomically } from './write.ts';

/** Writes a plan, and records it for `undo`. Throws, with nothing written, if a file changed since it was read. */
export function applyPlan(plan: Plan): void {
  if (plan.changes.length > 0) write(plan, { first: () => record(plan) });
}

/** Writes the inverse of a recorded run, clears what that run left if it was cut off, and forgets it. */
export function applyUndo(plan: Plan, entry: Recorded): void {
  write(plan, {
    last: () => {
      clearLeftovers(stepsOf(entry));
      removeEmptyFolders(entry.folders);
      forget(entry);
    },
  });
}

function write(plan: Plan, { first, last }: { first?: () => void; last?: () => void }): void {
  try {
    withLock(plan.roots, () => {
      for (const change of plan.changes) assertUnchanged(plan, change, 'Nothing was written');
      first?.();
      plan.changes.forEach((change, done) => {
        writeChange(plan, change, done);
      });
      last?.();
    });
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    throw new UsageError(
      `Cannot keep the undo journal in ${stateFolder('journal')}: ${causeOf(error)}. XDG_STATE_HOME moves it.`,
    );
  }
}

function writeChange(plan: Plan, change: Change, done: number): void {
  const progress = `${done} of ${plan.changes.length} changes are made, and no skill lacks its agent`;
  assertUnchanged(plan, change, progress);
  try {
    if (change.before === undefined) fs.mkdirSync(path.dirname(change.path), { recursive: true });
    if (change.after === undefined) fs.rmSync(change.path);
    else writeAtomically(change.path, change.after, change.mode);
  } catch (error) {
    const file = relativePath(plan.cwd, change.path);
    throw new UsageError(
      `Cannot write ${file}: ${causeOf(error)}. ${progress}. Run again to finish, or run "skill-migrate undo".`,
    );
  }
}

function assertUnchanged({ cwd, roots }: Plan, { path: file, before }: Change, progress: string): void {
  const refuse = (cause: string): never => {
    throw new UsageError(`${relativePath(cwd, file)} ${cause}. ${progress}.`);
  };
  if (!roots.some((root) => isWithin(root, file)) || realPath(file) !== file)
    refuse('lies outside the tree, or behind a new link');
  let now: string | undefined;
  try {
    now = readText(file);
  } catch (error) {
    refuse(`cannot be written: ${causeOf(error)}`);
  }
  if (now !== before) refuse('changed since it was read; run again');
}
