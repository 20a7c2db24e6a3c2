import { declaredString, lineOf } from '../src/claude/frontmatter.ts';
import { type Draft, note, withNotes } from './draft.ts';

/** The chosen model, or else the one that the agent has. Without either, no `model` is written. */
export function chooseModel(draft: Draft): Draft {
  const { skill, agent, choice, earlier } = draft;
  if (!agent) {
    const isIgnored = choice.model && draft.decision.outcome === 'deny-listed';
    return withNotes(
      draft,
      isIgnored && note('own-model', 1, `It gets no generated agent, so ${choice.model} is not set.`),
    );
  }
  const own = declaredString(skill, 'model');
  const model = choice.model ?? (earlier && declaredString(earlier.agent, 'model'));
  const isOverruled = own && own !== 'inherit' && choice.model && own !== choice.model;
  return withNotes(
    { ...draft, agent: { ...agent, model } },
    isOverruled && note('own-model', lineOf(skill, 'model'), `Its own "model: ${own}" wins over ${choice.model}.`),
  );
}
