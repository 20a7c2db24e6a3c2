import type { Instructions } from '../../analysis/history.ts';
import { UsageError } from '../../base/errors.ts';
import { modelProblem } from '../../claude/models.ts';
import type { Skill } from '../../claude/types.ts';
import { configuredChoice, matchesSkill, mergeChoices } from '../../workspace/config/choices.ts';
import type { Choice, Strategy } from '../../workspace/config/config.ts';
import { configOf, isTargeted, type Workspace } from '../../workspace/workspace.ts';

export interface MigrateOptions {
  /** An alias such as `haiku`, or a full model id. */
  model?: string;
  strategy?: Strategy;
  /** `false` leaves scopes unenforced. */
  guard?: boolean;
  /** Names, paths or globs. */
  only?: readonly string[];
  exclude?: readonly string[];
}

/** A skill to rewrite, with all that the user has decided about it. */
export interface Job {
  skill: Skill;
  choice: Instructions;
  /** The text on disk, if `skill` has been edited already. */
  onDisk?: string;
}

/** The skills that the options pick, each with its choices from the config and the flags. */
export function migrationJobs(workspace: Workspace, options: MigrateOptions): Job[] {
  const { model, strategy, guard, only = [], exclude = [] } = options;
  const problem = model === undefined ? undefined : modelProblem(model);
  if (problem) throw new UsageError(problem);
  const flags: Choice = { model, strategy, guard };
  const targeted = workspace.skills.filter((skill) => isTargeted(workspace, skill));
  const matching = (skill: Skill) => (pattern: string) =>
    matchesSkill(pattern, skill, [workspace.cwd, skill.place.root]);
  if (only.length > 0 && !targeted.some((skill) => only.some(matching(skill)))) {
    throw new UsageError(`--only "${only.join('", "')}" matches no skill.`);
  }
  return targeted.flatMap((skill) => {
    if ((only.length > 0 && !only.some(matching(skill))) || exclude.some(matching(skill))) return [];
    return { skill, choice: mergeChoices(configuredChoice(configOf(workspace, skill.loadedAt), skill), flags) };
  });
}
