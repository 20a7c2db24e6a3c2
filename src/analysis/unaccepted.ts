import type { Skill } from '../claude/types.ts';
import type { SkillTerms } from '../runtime/policy/format.ts';
import { listUnguardedCode, type UnguardedCode } from '../runtime/policy/unguarded.ts';
import { isGuarded } from './access.ts';
import type { Facts } from './find-gaps.ts';

/** The `!` lines and hooks for which the guard refuses to start a confined skill. While there are any, none of them runs. */
export function unacceptedCode(facts: Facts): UnguardedCode[] {
  const { skill } = facts.declared;
  const policy = isGuarded(facts) ? facts.guard?.policy : undefined;
  if (!policy?.confined) return [];
  const accepted = acceptedFor(skill, policy);
  return listUnguardedCode(skill.text).filter(({ fingerprint }) => !accepted.includes(fingerprint));
}

export function acceptedFor({ id }: Skill, { accepted = {} }: Pick<SkillTerms, 'accepted'> = {}): string[] {
  return Object.hasOwn(accepted, id) ? (accepted[id] ?? []) : [];
}
