// Runs the rules in this process, which is far quicker than the command line.

import { checkWorkspace } from '../../src/commands/check/check.ts';
import { planFixes } from '../../src/commands/check/fix.ts';
import { planMigration } from '../../src/commands/migrate/plan-migration.ts';
import { applyPlan } from '../../src/plan/apply.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { folder } from '../support/trees.js';

/** A repository with these files. An empty `.git` is all that makes it one. */
export const repository = (files) => folder({ '.git/HEAD': '', ...files });

export const findingsIn = (cwd, options) => checkWorkspace(readWorkspace({ cwd, ...options }));
export const fixesFor = (cwd, options) => planFixes(readWorkspace({ cwd, ...options }));

/** The errors and warnings, each as "severity rule". */
export const faultsIn = (cwd, options) =>
  findingsIn(cwd, options)
    .filter(({ severity }) => severity !== 'info')
    .map(({ severity, rule }) => `${severity} ${rule}`)
    .sort();

/** Applies the repairs, and returns their plan. */
export function fix(cwd, options) {
  const plan = fixesFor(cwd, options);
  applyPlan(plan);
  return plan;
}

export function migrated(cwd, options) {
  applyPlan(planMigration(readWorkspace({ cwd }), options));
  return cwd;
}
