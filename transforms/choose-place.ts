import type { Draft } from './draft.ts';

/** A skill that loads both as a project skill and as a plugin skill is forked for the one that the user chose. */
export function choosePlace(draft: Draft): Draft {
  const { skill, choice } = draft;
  const places = [skill.place, ...skill.otherPlaces];
  const chosen = choice.loadsAs && places.find((place) => (place.kind === 'plugin') === (choice.loadsAs === 'plugin'));
  if (!chosen) return draft;
  return { ...draft, skill: { ...skill, place: chosen, otherPlaces: places.filter((place) => place !== chosen) } };
}
