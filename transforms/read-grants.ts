import { declaredValue } from '../src/claude/frontmatter.ts';
import { parseRules } from '../src/claude/permissions.ts';
import type { Draft } from './draft.ts';

/** What the skill may use: its `allowed-tools` and what the user added, or else what the user confined it to. */
export function readGrants(draft: Draft): Draft {
  const { skill, choice } = draft;
  const grants = parseRules(choice.confineTo ?? [declaredValue(skill, 'allowed-tools'), choice.addTools]);
  return { ...draft, grants };
}
