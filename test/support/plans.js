// Plans and applies in this process, which is much quicker than the command line.
import { relative } from 'node:path';
import { applyPlan, planMigration, readWorkspace } from '../../src/index.ts';
import { folder, skill } from './trees.js';

export const SKILL = '.claude/skills/s/SKILL.md';
export const AGENT = '.claude/agents/s-sandbox.md';

/** A project with the one skill `s`. */
export const project = (header, body, files = {}) => folder({ [SKILL]: skill(header, body), ...files });

export function plan(root, options = {}) {
  return planMigration(readWorkspace({ cwd: root, ...options }), options);
}

/** Migrates, checks that a second run would change nothing, and returns the first plan. */
export function run(root, options = {}) {
  const first = plan(root, options);
  applyPlan(first);
  const left = changedPaths(plan(root, options));
  if (left.length > 0) throw new Error(`A second run changes ${left.join(', ')}`);
  return first;
}

export const changedPaths = ({ changes, cwd }) => changes.map(({ path }) => relative(cwd, path));
export const notesOf = ({ findings }) => findings.map(({ rule }) => rule);
export const outcomesOf = ({ skills }) => Object.fromEntries(skills.map(({ name, outcome }) => [name, outcome]));
