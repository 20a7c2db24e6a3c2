import { wideningOf } from '../analysis/widening.ts';
import type { Change } from '../text/change.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Plan } from './plan.ts';
import { supportOnDisk } from './support.ts';

/** The plan of a command that changes files and gives no skill an outcome. */
export function planOfChanges(workspace: Workspace, changes: Change[]): Omit<Plan, 'findings'> {
  const { cwd, roots } = workspace;
  return { cwd, roots, skills: [], changes, widened: wideningOf(workspace, changes), needs: supportOnDisk(workspace) };
}
