import { lineOf } from '../src/claude/frontmatter.ts';
import { removeField, setList } from '../src/claude/frontmatter-edits.ts';
import { toolsOf } from '../src/claude/permissions.ts';
import { denyListFor, denyListKey, readDenyList } from '../src/enforcement/deny-list/entries.ts';
import { listed } from '../src/text/words.ts';
import { type Draft, isRewritten, note, withEdits, withNotes } from './draft.ts';

/** Denies the tools that act and were not granted, so that a lost agent no longer means all tools. */
export function addBackstop(draft: Draft): Draft {
  const { skill, decision } = draft;
  if (decision.isFrozen) return draft;
  const { own, backstop: present } = readDenyList(skill);
  const wanted = backstopOf(draft).filter((tool) => !own.includes(tool));
  const both = isRewritten(draft) ? toolsOf(draft.grants).filter((tool) => own.includes(tool)) : [];
  const key = denyListKey(skill);
  const noted = withNotes(
    draft,
    both.length > 0 &&
      note('tool-denied', lineOf(skill, key), `Its own "${key}" denies ${listed(both)}, and that stays.`),
  );
  if (wanted.join() === present.join()) return noted;
  const entries = [...own, ...wanted];
  return withEdits(noted, entries.length > 0 ? setList(skill, key, entries) : removeField(skill, key));
}

export function backstopOf(draft: Draft): string[] {
  const tools = toolsOf(draft.grants);
  // A denial reaches child agents and would strip the skill's workers.
  const sparesWorkers = tools.includes('Agent') && draft.decision.outcome === 'forked' && !draft.choice.confineTo;
  return isRewritten(draft) && !sparesWorkers ? denyListFor(tools) : [];
}
