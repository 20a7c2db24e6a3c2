import { fieldOf } from '../claude/header.ts';
import type { MigrateOptions } from '../migrate/jobs.ts';
import { planMigration } from '../migrate/plan-migration.ts';
import type { Plan } from '../plan/plan.ts';
import { renderSummary } from '../report/summary.ts';
import { count } from '../text/words.ts';
import { readWorkspace, type Workspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { exitCode, present, type WriteFlags } from './present.ts';
import { say, viewOf, withStatus } from './terminal.ts';

export interface MigrateFlags extends WorkspaceOptions, MigrateOptions, WriteFlags {
  verbose?: boolean;
}

export async function run(flags: MigrateFlags): Promise<number> {
  const workspace = withStatus('Reading', () => readWorkspace(flags));
  const plan = withStatus(`Planning ${count(workspace.skills.length, 'skill')}`, () => planMigration(workspace, flags));
  const summary = renderSummary(plan, viewOf(process.stderr, flags.verbose));
  for (const hint of hints(workspace, plan, flags)) say(hint);
  const review = async () => (await import('./review.ts')).review(workspace, flags, plan);
  const ending = await present(plan, flags, { summary, review });
  if (ending === 'written')
    say('Then "skill-migrate verify" tests each skill in your own Claude Code. A held one has no sandbox, and fails.');
  return exitCode(
    ending,
    plan.findings.some(({ severity }) => severity === 'error'),
  );
}

/** For a path or a flag that did not do what the user will have expected. */
function hints({ skills, places, roots, targets }: Workspace, plan: Plan, { agentsDir }: MigrateFlags): string[] {
  const hasOthers = plan.skills.length === 0 && skills.some((skill) => fieldOf(skill, 'allowed-tools'));
  const isBelowRoot = targets.some((target) => !roots.includes(target));
  const hasCollection = places.some(({ kind }) => kind === 'collection');
  return [
    hasOthers && isBelowRoot && `There are skills with a list elsewhere in ${roots[0]}. Run this there.`,
    agentsDir !== undefined &&
      !hasCollection &&
      '--agents-dir has no effect: it is for collections, and there is none.',
  ].filter((hint) => hint !== false);
}
