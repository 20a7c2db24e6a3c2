import { guard } from '../src/enforcement/guard.ts';
import type { Draft } from './draft.ts';

/** An agent's `tools` throws scopes away, so the guard enforces them. */
export function addGuard(draft: Draft): Draft {
  const { skill, planned, grants, choice } = draft;
  if (!planned || choice.guard === false) return draft;
  return { ...draft, planned: { ...planned, spec: guard.plan(skill, planned.spec, grants) } };
}
