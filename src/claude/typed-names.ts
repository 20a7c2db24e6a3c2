import type { Skill } from './types.ts';

/** What the user types after the slash, such as `kit:notes`. */
export function typedName({ id, place }: Skill): string {
  return place.plugin ? `${place.plugin.name}:${id}` : id;
}

/** Every name by which a user may know the skill. */
export function namesOf(skill: Skill): string[] {
  const own = [skill.id, skill.name];
  const { plugin } = skill.place;
  return [...new Set([...(plugin ? own.map((name) => `${plugin.name}:${name}`) : []), ...own])];
}

/** The plugin for whose skills `kit:*` stands. */
export function wholePluginIn(word: string): string | undefined {
  return /^\/?([^:/\\]+):\*$/.exec(word)?.[1];
}

/** A name as it is typed wins over a short name or an alias. */
export function skillsNamed(skills: readonly Skill[], word: string): Skill[] {
  const plugin = wholePluginIn(word);
  if (plugin !== undefined) return skills.filter(({ place }) => place.plugin?.name === plugin);
  const name = word.replace(/^\//, '');
  const exact = skills.filter((skill) => typedName(skill) === name);
  return exact.length > 0 ? exact : skills.filter((skill) => namesOf(skill).includes(name));
}
