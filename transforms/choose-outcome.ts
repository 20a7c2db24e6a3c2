import { outcomeFor } from '../src/analysis/outcome.ts';
import { type Draft, note, withNotes } from './draft.ts';

/** Takes the outcome that suits the skill, and warns of a fork that may not. */
export function chooseOutcome(draft: Draft): Draft {
  const decision = outcomeFor({ declared: draft, enforcement: draft.enforcement });
  const { doubt } = decision;
  const warning =
    doubt && note(doubt.certain ? 'forced' : 'may-need-user', doubt.line, `Forked, though ${doubt.cause}.`);
  return withNotes({ ...draft, decision }, warning);
}
