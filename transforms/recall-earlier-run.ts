import { declaredString } from '../src/claude/frontmatter.ts';
import { agentsInReach } from '../src/claude/routing.ts';
import { hasConfinementNotice, rulesOfAgent } from '../src/enforcement/fork/confinement.ts';
import { isCandidateName, withoutPrefix } from '../src/enforcement/fork/names.ts';
import { asGenerated, type Route } from '../src/enforcement/fork/stamp.ts';
import type { Context, Draft } from './draft.ts';

/** Tells what the author wrote from what an earlier run added, and recalls what the user chose then. */
export function recallEarlierRun(draft: Draft, { agents, generated }: Context): Draft {
  const { skill, choice } = draft;
  const written: Route = {
    context: declaredString(skill, 'context'),
    agent: declaredString(skill, 'agent'),
    background: declaredString(skill, 'background'),
  };
  const earlier = generated.get(skill.path);
  const [named] = written.agent ? agentsInReach(skill, written.agent, agents) : [];
  const name = withoutPrefix(written.agent ?? '');
  // A copy of a migrated skill names an agent that belongs to the original.
  const source = named
    ? asGenerated(named)
    : earlier?.agent.frontmatter.read.newest?.name === name
      ? earlier
      : undefined;
  const hasLostItsAgent = !named && written.context === 'fork' && isCandidateName(skill, name);
  const wasForked = source !== undefined || hasLostItsAgent;
  const stamp = (source ?? (written.agent ? undefined : earlier))?.stamp;
  const isPinned = !source && hasConfinementNotice(skill) && !choice.confineTo;
  const pinned = isPinned && named ? { useAgent: written.agent, confineTo: rulesOfAgent(named) } : undefined;
  const confineTo = choice.confineTo ?? pinned?.confineTo ?? stamp?.confinedTo;
  const strategy = choice.strategy ?? (stamp?.forced ? 'fork' : undefined);
  return {
    ...draft,
    // No flag and no config widens what the user has confined.
    choice: confineTo ? { ...choice, ...pinned, confineTo, strategy: 'fork', guard: true } : { ...choice, strategy },
    authored: wasForked ? (stamp?.had ?? {}) : written,
    wasForked,
    // A new confinement cannot live in an agent that is kept as it is, so it gets another.
    earlier: choice.confineTo && earlier?.isEdited ? undefined : earlier,
  };
}
