import path from 'node:path';
import { lineOf } from '../src/claude/frontmatter.ts';
import { isWithin, relativePath } from '../src/text/paths.ts';
import { type Context, type Draft, isRewritten, note, withNotes } from './draft.ts';

/** Says where other files, or the skill's place in the tree, can undo the rewrite. */
export function noteSurroundings(draft: Draft, { agents }: Context): Draft {
  if (!isRewritten(draft)) return draft;
  const { skill, agent } = draft;
  const { place, shadowedBy } = skill;
  const line = lineOf(skill, 'agent');
  const shown = (file: string): string => relativePath(place.root, file);
  const isInProject = agent !== undefined && place.kind === 'project';
  const rival =
    isInProject &&
    agents
      .get(agent.name)
      ?.find((other) => other.kind === 'project' && other.path !== agent.path && isWithin(place.root, other.path));
  const isNested = isInProject && !isWithin(place.base, skill.loadedAt);
  return withNotes(
    draft,
    shadowedBy && note('shadowed', 1, `${shadowedBy} has the same name, and runs in its place.`),
    rival && note('shadowed', line, `${shown(rival.path)} has its agent's name, and wins where it is nearer.`),
    isNested &&
      agent.policy &&
      note(
        'nested-guard',
        line,
        `Its scopes are open if Claude Code starts below ${path.basename(place.root)}/ in an untrusted folder.`,
      ),
    isNested &&
      !place.isRepository &&
      note(
        'agent-apart',
        1,
        `With no git repository to go by, its agent goes to ${place.agentsDir}. If it belongs to a project of its own, migrate that one.`,
      ),
    agent &&
      place.areAgentsIgnored &&
      note('agent-apart', 1, 'Git ignores its agent but not the skill, so a clone has only the backstop.'),
  );
}
