import { applyUndo } from '../apply/apply.ts';
import { entriesFor } from '../apply/journal.ts';
import { planUndo } from '../apply/undo.ts';
import { renderJson } from '../report/json.ts';
import { located } from '../report/summary.ts';
import { locate, type WorkspaceOptions } from '../workspace/workspace.ts';
import { EXIT } from './exit.ts';
import { exitCode, present, type WriteFlags } from './present.ts';
import { isInteractive, print, say, viewOf } from './terminal.ts';

export async function run(flags: WorkspaceOptions & WriteFlags): Promise<number> {
  const { cwd, roots } = locate(flags);
  const isTreeNamed = flags.user || flags.paths?.length;
  const [entry, ...older] = entriesFor(roots, isTreeNamed ? undefined : cwd);
  if (!entry) {
    if (flags.format === 'json') await print(renderJson({ cwd }, { written: false }));
    say('Nothing to undo in this tree.');
    return EXIT.done;
  }
  const plan = planUndo(entry, cwd);
  const view = viewOf(process.stderr);
  const kept = plan.findings.flatMap((finding) => located(finding, cwd, view, '  '));
  const summary = [`Undoing the run of ${entry.time.replace('T', ' ').slice(0, 19)} UTC.`, ...kept, ''].join('\n');
  const ending = await present(plan, flags, { summary, apply: (final) => applyUndo(final, entry) });
  // A run with nothing left to reverse must not stand in the way of older ones.
  const isSpent = ending === 'nothing to write' && !flags.dryRun && (flags.yes || isInteractive());
  if (isSpent) applyUndo(plan, entry);
  if ((isSpent || ending === 'written') && older.length > 0) say('Run it again to go one further back.');
  return exitCode(ending, false);
}
