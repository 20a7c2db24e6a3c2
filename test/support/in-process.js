// The migration and its undo without a process each, for tests that run them hundreds of times.
import { applyPlan, applyUndo } from '../../src/apply/apply.ts';
import { entriesFor } from '../../src/apply/journal.ts';
import { planUndo } from '../../src/apply/undo.ts';
import { planMigration } from '../../src/migrate/plan-migration.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import './trees.js';

export const plan = (cwd, options) => planMigration(readWorkspace({ cwd }), options);

export function migrate(cwd, options) {
  const planned = plan(cwd, options);
  applyPlan(planned);
  return planned;
}

/** Returns the plan that it wrote, or nothing if there was no run to undo. */
export function undo(cwd) {
  const history = entriesFor([cwd]);
  if (history.length === 0) return undefined;
  const planned = planUndo(history[0], cwd);
  applyUndo(planned, history[0], history);
  return planned;
}
