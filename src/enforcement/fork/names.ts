import { declaredString, readFrontmatter } from '../../claude/frontmatter.ts';
import { withoutPrefix } from '../../claude/routing.ts';
import type { Place, Skill } from '../../claude/types.ts';
import { checksum } from '../../text/checksum.ts';
import { relativePath } from '../../text/paths.ts';
import { clipped } from '../../text/words.ts';

const LONGEST_SLUG = 40;

/** The names that a skill's agent may have, best first. They depend on that skill alone, so they are stable. */
export function* candidateNames(skill: Skill): Generator<string> {
  const slug = slugOf(skill.name) || slugOf(skill.id);
  if (slug) yield `${slug}-sandbox`;
  const distinct = `${slug || 'skill'}-${checksum(relativePath(skill.place.root, skill.path)).slice(0, 6)}`;
  yield `${distinct}-sandbox`;
  for (let attempt = 2; ; attempt++) yield `${distinct}-${attempt}-sandbox`;
}

export function isCandidateName(skill: Skill, name: string): boolean {
  const [first, second] = candidateNames(skill);
  return name === first || name === second;
}

function slugOf(name: string): string {
  const latin = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return latin
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, LONGEST_SLUG)
    .replace(/^-|-$/g, '');
}

/** What a skill in `place` must call an agent of that place. */
export function referenceTo(place: Place, name: string): string {
  return place.plugin ? `${place.plugin.name}:${name}` : name;
}

/** The agent that the text of a skill names, without a plugin's prefix. */
export function agentNamedIn(text: string): string {
  return withoutPrefix(declaredString({ path: '', text, frontmatter: readFrontmatter(text) }, 'agent') ?? '');
}

/** Every agent's description goes into the main prompt and invites delegation, so it is short and declines. */
export function describeAgent(skillName: string): string {
  return `Runs the /${clipped(skillName, 64)} skill. Not for direct use.`;
}
