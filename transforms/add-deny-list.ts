import { fallbackDenials } from '../src/analysis/declared.ts';
import { lineOf } from '../src/claude/frontmatter.ts';
import { denyListKey } from '../src/claude/keys.ts';
import { toolsOf } from '../src/claude/permissions.ts';
import { denyList, denyListFor, readDenyList } from '../src/enforcement/deny-list.ts';
import { listed } from '../src/text/words.ts';
import { type Draft, isRewritten, note, withEdits, withNotes } from './draft.ts';

/** Denies the tools that act and were not granted, so that a lost agent no longer means all tools. */
export function addDenyList(draft: Draft): Draft {
  const { skill, decision, grants } = draft;
  if (decision.isFrozen) return draft;
  const { own } = readDenyList(skill);
  const both = isRewritten(draft) ? toolsOf(grants).filter((tool) => own.includes(tool)) : [];
  const key = denyListKey(skill);
  const warning =
    both.length > 0 &&
    note('tool-denied', lineOf(skill, key), `Its own "${key}" denies ${listed(both)}, and that stays.`);
  return withEdits(withNotes(draft, warning), denyList.plan(skill, toolsToDeny(draft)));
}

export function toolsToDeny(draft: Draft): string[] {
  if (!isRewritten(draft)) return [];
  return draft.decision.outcome === 'forked' ? fallbackDenials(draft) : denyListFor(toolsOf(draft.grants));
}
