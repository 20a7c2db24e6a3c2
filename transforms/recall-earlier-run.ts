import { meantText } from '../src/claude/header.ts';
import { agentsInReach } from '../src/claude/routing.ts';
import { isCandidateName, withoutPrefix } from '../src/sandbox/names.ts';
import { asGenerated, type Route } from '../src/sandbox/stamp.ts';
import type { Context, Draft } from './draft.ts';

/** Tells what the author wrote from what an earlier run added, and recalls what the user chose then. */
export function recallEarlierRun(draft: Draft, { agents, generated }: Context): Draft {
  const { skill, choice } = draft;
  const written: Route = {
    context: meantText(skill, 'context'),
    agent: meantText(skill, 'agent'),
    background: meantText(skill, 'background'),
  };
  const earlier = generated.get(skill.path);
  const [named] = written.agent ? agentsInReach(skill, written.agent, agents) : [];
  const name = withoutPrefix(written.agent ?? '');
  // A copy of a migrated skill names an agent that belongs to the original.
  const source = named ? asGenerated(named) : earlier?.agent.header.read.newest?.name === name ? earlier : undefined;
  const hasLostItsAgent = !named && written.context === 'fork' && isCandidateName(skill, name);
  const wasForked = source !== undefined || hasLostItsAgent;
  const stamp = (source ?? (written.agent ? undefined : earlier))?.stamp;
  const confineTo = choice.confineTo ?? stamp?.confinedTo;
  // Only `--strategy deny` or another `sandbox` lifts a confinement.
  const isForced = (confineTo !== undefined && choice.strategy !== 'deny') || (stamp?.forced && !choice.strategy);
  return {
    ...draft,
    choice: { ...choice, confineTo, strategy: isForced ? 'fork' : choice.strategy },
    authored: wasForked ? (stamp?.had ?? {}) : written,
    wasForked,
    earlier,
  };
}
