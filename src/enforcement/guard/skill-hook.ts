import { declaredValue } from '../../claude/frontmatter.ts';
import { addField, removeField } from '../../claude/frontmatter-edits.ts';
import type { Skill } from '../../claude/types.ts';
import type { SkillTerms } from '../../runtime/policy/format.ts';
import { isWithin } from '../../text/paths.ts';
import type { Splice } from '../../text/splice.ts';
import { findSkillHook, skillHookLine } from './frontmatter-hooks.ts';
import { fileInPlace } from './of-skill.ts';

// Claude Code reads a project's settings only when it starts at the root, so a project's skill also carries a hook itself.

/** Why a project's skill cannot carry the hook. */
export type SkillHookObstacle = 'own-hooks' | 'forks' | 'guide' | 'elsewhere' | 'not-editable';

/** The hooks that the skill's author wrote: not ours. */
export function authorsHooks(skill: Skill): unknown {
  const hooks = declaredValue(skill, 'hooks');
  return isOurs(hooks, skill) ? undefined : hooks;
}

/** Whether the newest client runs our hook from the skill's frontmatter. */
export function hasSkillHook(skill: Skill): boolean {
  return isOurs(skill.frontmatter.read.newest?.hooks, skill);
}

export function skillHookObstacle(
  skill: Skill,
  { forksTo, typedOnly }: Partial<SkillTerms>,
  isEditable: boolean,
): SkillHookObstacle | undefined {
  if (forksTo !== undefined) return 'forks';
  if (typedOnly) return 'guide';
  if (!isEditable) return 'not-editable';
  if (authorsHooks(skill) !== undefined) return 'own-hooks';
  // The hook finds the guard from the skill's own folder.
  const isBesideGuard =
    skill.path === skill.loadedAt && isWithin(skill.place.base, skill.path) && skill.otherPlaces.length === 0;
  return isBesideGuard && lineFor(skill) ? undefined : 'elsewhere';
}

/** The edits that add our hook to the frontmatter, or take it out. */
export function setSkillHook(skill: Skill, isWanted: boolean): Splice[] {
  if (isWanted && hasSkillHook(skill)) return [];
  const removal = isOurs(declaredValue(skill, 'hooks'), skill) ? removeField(skill, 'hooks') : [];
  const line = isWanted && lineFor(skill);
  return line ? [...removal, addField(skill, line)] : removal;
}

function lineFor(skill: Skill): string | undefined {
  return skillHookLine(fileInPlace(skill, skill.place), !skill.frontmatter.fields.some(({ isLoose }) => isLoose));
}

function isOurs(hooks: unknown, skill: Skill): boolean {
  return hooks !== undefined && findSkillHook(hooks, fileInPlace(skill, skill.place)) === 'intact';
}
