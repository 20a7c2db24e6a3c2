export { applyPlan } from './apply/apply.ts';
export { UsageError } from './errors.ts';
export type { MigrateOptions } from './migrate/jobs.ts';
export { planMigration } from './migrate/plan-migration.ts';
export type { Change, Finding, Plan, SkillResult } from './plan/plan.ts';
export { renderDiff } from './report/diff.ts';
export { type CheckFinding, checkWorkspace } from './rules/check.ts';
export { readWorkspace, type Workspace, type WorkspaceOptions } from './workspace/workspace.ts';
