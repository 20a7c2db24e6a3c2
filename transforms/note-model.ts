import { declaredString, lineOf } from '../src/claude/frontmatter.ts';
import { type Draft, isRewritten, note, withNotes } from './draft.ts';

/** Says where the model that the user chose has no effect. */
export function noteModel(draft: Draft): Draft {
  const {
    skill,
    planned,
    choice: { model },
    decision,
  } = draft;
  if (!model) return draft;
  const own = declaredString(skill, 'model');
  return withNotes(
    draft,
    isRewritten(draft) &&
      decision.outcome !== 'forked' &&
      note('own-model', 1, `It gets no generated agent, so ${model} is not set.`),
    planned &&
      own &&
      own !== 'inherit' &&
      own !== model &&
      note('own-model', lineOf(skill, 'model'), `Its own "model: ${own}" wins over ${model}.`),
  );
}
