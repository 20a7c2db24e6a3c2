// Plans and applies in this process, which is much quicker than the command line.
import { relative } from 'node:path';
import { applyPlan, planMigration, readWorkspace } from '../../src/index.ts';
import { applyUndo } from '../../src/plan/apply.ts';
import { entriesFor } from '../../src/plan/journal.ts';
import { planUndo } from '../../src/plan/undo.ts';
import { folder, skill } from './trees.js';

export const SKILL = '.claude/skills/s/SKILL.md';
export const AGENT = '.claude/agents/s-sandbox.md';

/** A project with the one skill `s`. */
export const project = (frontmatter, body, files = {}) => folder({ [SKILL]: skill(frontmatter, body), ...files });

export function plan(root, options = {}) {
  return planMigration(readWorkspace({ cwd: root, ...options }), options);
}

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

/** Migrates, checks that a second run would change nothing, and returns the first plan. */
export function run(root, options = {}) {
  const first = migrate(root, options);
  const left = changedPaths(plan(root, options));
  if (left.length > 0) throw new Error(`A second run changes ${left.join(', ')}`);
  return first;
}

export const changedPaths = ({ changes, cwd }) => changes.map(({ path }) => relative(cwd, path));
export const notesOf = ({ findings }) => findings.map(({ rule }) => rule);
export const outcomesOf = ({ skills }) => Object.fromEntries(skills.map(({ name, outcome }) => [name, outcome]));
