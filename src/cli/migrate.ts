import { type MigrateOptions, planMigration } from '../migrate/plan-migration.ts';
import { renderSummary } from '../report/summary.ts';
import { count } from '../text/words.ts';
import { readWorkspace, type WorkspaceOptions } from '../workspace/workspace.ts';
import { exitCode, present, type WriteFlags } from './present.ts';
import { say, viewOf, withStatus } from './terminal.ts';

export interface MigrateFlags extends WorkspaceOptions, MigrateOptions, WriteFlags {
  verbose?: boolean;
}

export async function run(flags: MigrateFlags): Promise<number> {
  const workspace = withStatus('Reading', () => readWorkspace(flags));
  const plan = withStatus(`Planning ${count(workspace.skills.length, 'skill')}`, () => planMigration(workspace, flags));
  const summary = renderSummary(plan, viewOf(process.stderr, flags.verbose));
  const review = async () => (await import('./review.ts')).review(workspace, flags, plan);
  const ending = await present(plan, flags, { summary, review });
  if (ending === 'written') say('Then "skill-migrate verify" proves each sandbox in your own Claude Code.');
  return exitCode(
    ending,
    plan.findings.some(({ severity }) => severity === 'error'),
  );
}
