import { cached } from '../../base/cached.ts';
import type { Skill } from '../../claude/types.ts';
import { actionsAskedFor, actionsDescribed } from './actions.ts';
import { bodyOf } from './body.ts';
import { calledSkills } from './called-skills.ts';
import { commandsIn } from './commands.ts';
import { bundledFiles } from './files.ts';
import { namedTools } from './named-tools.ts';
import { sessionNeeds } from './session.ts';
import type { Need } from './types.ts';

export { isReadable } from './language.ts';
export { type Purpose, purposeOf } from './purpose.ts';
export type * from './types.ts';

/** What a skill's own text shows that it needs, in the order of its lines. A need comes once for each place. */
export const needsOf = cached((skill: Skill): Need[] => {
  const body = bodyOf(skill);
  const needs = [
    ...namedTools(body),
    ...commandsIn(body),
    ...actionsAskedFor(body),
    ...actionsDescribed(skill),
    ...bundledFiles(body),
    ...calledSkills(body, [skill.name, skill.id]),
    ...sessionNeeds(skill),
  ];
  return needs.sort((a, b) => a.line - b.line);
});
