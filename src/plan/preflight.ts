import fs from 'node:fs';
import path from 'node:path';
import { causeOf, errorCode } from '../base/errors.ts';
import type { Change } from '../text/change.ts';
import { ancestors, isWithin, relativePath } from '../text/paths.ts';
import { realPath } from '../workspace/files.ts';
import type { Plan } from './plan.ts';
import { readWritten } from './steps.ts';

/** Why a plan cannot be written to its end, as far as that can be told before it starts. */
export function planProblem(plan: Plan): string | undefined {
  const gone = plan.needs?.find((file) => !fs.existsSync(file));
  if (gone) return `${relativePath(plan.cwd, gone)} was removed since it was read; run again`;
  for (const change of plan.changes) {
    const problem = changeProblem(plan, change) ?? folderProblem(plan, change);
    if (problem) return problem;
  }
  return undefined;
}

/** Why a file is no longer the one that the change was made for. */
export function changeProblem({ cwd, roots }: Plan, { path: file, before }: Change): string | undefined {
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
  const folder = change.before === undefined ? (ancestors(parent).find(fs.existsSync) ?? parent) : parent;
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return undefined;
  } catch (error) {
    const cause = errorCode(error) === 'ENOENT' ? 'it was removed' : causeOf(error);
    return `Cannot write in the folder ${relativePath(cwd, folder) || '.'}: ${cause}`;
  }
}
