import { UsageError } from '../base/errors.ts';
import { typedName } from '../claude/typed-names.ts';
import type { Skill } from '../claude/types.ts';
import { matchesGlob, matchesSkill } from './config/choices.ts';
import { isTargeted, type Workspace } from './workspace.ts';

/** Globs for the names or paths of skills. */
export interface Selection {
  only?: readonly string[];
  exclude?: readonly string[];
}

/** The skills in the paths that the user gave, narrowed by `--only` and `--exclude`. */
export function selectSkills(workspace: Workspace, { only = [], exclude = [] }: Selection): Skill[] {
  const matches = (patterns: readonly string[], skill: Skill): boolean =>
    patterns.some(
      (pattern) =>
        matchesGlob(pattern, typedName(skill)) || matchesSkill(pattern, skill, [workspace.cwd, skill.place.root]),
    );
  const wanted = workspace.skills.filter(
    (skill) => isTargeted(workspace, skill) && (only.length === 0 || matches(only, skill)),
  );
  if (only.length > 0 && wanted.length === 0) throw new UsageError(`--only "${only.join('", "')}" matches no skill.`);
  return wanted.filter((skill) => !matches(exclude, skill));
}
