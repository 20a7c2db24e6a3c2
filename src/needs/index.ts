// The questions that can be asked of a skill's text. Ask the narrowest: each searches only for its own answer.
import { cached } from '../base/collections.ts';
import type { Skill } from '../claude/types.ts';
import { isControlFile } from '../policy/files.ts';
import type { Rule } from '../policy/rules.ts';
import { bodyOf, passageAt } from './body.ts';
import { commandsIn } from './commands.ts';
import { bundledFiles, calledSkills, namedTools, writtenFiles } from './references.ts';
import { sessionNeedsOf } from './session.ts';
import { mayBeNoOrder } from './stance.ts';
import type { Clue, GrantableNeed, Need, Passage, SkillNeed } from './types.ts';
import { mayLack, unmetInFork, unmetUnder } from './unmet.ts';
import { wordingIn } from './wording.ts';

export { signInCjk } from './cjk.ts';
export { isReadable, languageOf } from './language.ts';
export { type Purpose, purposeOf } from './purpose.ts';
export { namedSkill, stepsElsewhere } from './references.ts';
export { asksTheUser, SESSION_CLAIMS, sessionNeedOf, sessionNeedsOf } from './session.ts';
export type * from './types.ts';

/** What a skill's own text shows that it needs, in the order of its lines. */
export const needsOf = cached((skill: Skill): Need[] =>
  [...needsForTools(skill, () => true), ...sessionNeedsOf(skill)].sort((a, b) => a.line - b.line),
);

export function needsForTools(skill: Skill, isWanted: (tool: string) => boolean): GrantableNeed[] {
  return placed(skill, [...cluesIn(skill, isWanted), ...wordingIn(bodyOf(skill), isWanted)]);
}

/** The needs that `rules` do not meet, under the guard or in a fork, each with only the rules that it lacks. */
export function unmetNeedsIn(
  skill: Skill,
  rules: readonly Rule[],
  { isForked = false, certainOnly = false } = {},
): GrantableNeed[] {
  const isWanted = mayLack(rules, isForked);
  const isAsked = ({ certain }: Clue): boolean => certain || !certainOnly;
  const clues = [
    ...cluesIn(skill, isWanted).filter(isAsked),
    ...(certainOnly ? [] : wordingIn(bodyOf(skill), isWanted)),
  ];
  return placed(
    skill,
    clues.flatMap((clue) => (isForked ? unmetInFork : unmetUnder)(rules, clue) ?? []).filter(isAsked),
  );
}

/** The first need to change settings, hooks or agents. */
export function controlFileWriteOf(skill: Skill): GrantableNeed | undefined {
  const writes = /\.claude\//i.test(skill.text) ? placed(skill, writtenFiles(bodyOf(skill))) : [];
  return writes.find((need) => need.kind === 'tool' && isControlFile(need.path ?? ''));
}

export const skillsCalledBy = cached((skill: Skill): SkillNeed[] => placed(skill, calledSkills(skill)));

function cluesIn(skill: Skill, isWanted: (tool: string) => boolean): Clue[] {
  const body = bodyOf(skill);
  return [
    ...(isWanted('Bash') ? commandsIn(body) : []),
    ...namedTools(body, isWanted),
    ...(isWanted('Write') || isWanted('Edit') ? writtenFiles(body) : []),
    ...(isWanted('Read') || isWanted('Bash') ? bundledFiles(body) : []),
    ...(isWanted('Skill') ? calledSkills(skill) : []),
  ].map((clue) => (clue.certain && mayBeNoOrder(body, clue.offset) ? { ...clue, certain: false } : clue));
}

/** Gives each clue its line and its quotation, in the order of the text. */
function placed<Found extends Clue>({ text }: Skill, clues: Found[]): (Found & Passage)[] {
  return clues.toSorted((a, b) => a.offset - b.offset).map((clue) => Object.assign(passageAt(text, clue.offset), clue));
}
