import { removeField, setList } from '../src/claude/header-edits.ts';
import { toolsOf } from '../src/claude/permissions.ts';
import { backstopFor, denyListKey, readDenyList } from '../src/sandbox/backstop.ts';
import { type Draft, isRewritten, withEdits } from './draft.ts';

/** Denies the tools that act and were not granted, so that a lost agent no longer means all tools. */
export function addBackstop(draft: Draft): Draft {
  const { skill, decision } = draft;
  if (decision.isFrozen) return draft;
  const { own, backstop: present } = readDenyList(skill);
  const wanted = backstopOf(draft).filter((tool) => !own.includes(tool));
  // A list that we did not write may have the shape of a backstop, and a held skill keeps it.
  const isOurs = isRewritten(draft) || draft.wasForked || present.includes('CronCreate');
  if (wanted.join() === present.join() || !isOurs) return draft;
  const entries = [...own, ...wanted];
  const key = denyListKey(skill);
  return withEdits(draft, entries.length > 0 ? setList(skill, key, entries) : removeField(skill, key));
}

export function backstopOf(draft: Draft): string[] {
  const tools = toolsOf(draft.grants);
  // A denial reaches child agents and would strip the skill's workers.
  const sparesWorkers = tools.includes('Agent') && draft.decision.outcome === 'forked' && !draft.choice.confineTo;
  return isRewritten(draft) && !sparesWorkers ? backstopFor(tools) : [];
}
