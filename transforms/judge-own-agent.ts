import { parseRules, toolsOf } from '../src/claude/permissions.ts';
import { routingOf } from '../src/claude/routing.ts';
import { rulesBeyond } from '../src/claude/scopes.ts';
import { rulesOfAgent } from '../src/enforcement/fork/confinement.ts';
import type { Context, Draft } from './draft.ts';

/** A skill that forks to a hand-written agent which grants no more than its list has its sandbox already. */
export function judgeOwnAgent(draft: Draft, { agents }: Context): Draft {
  const { skill, grants, wasForked, choice } = draft;
  if (wasForked || choice.confineTo || toolsOf(grants).includes('Agent')) return draft;
  const routing = routingOf(skill, agents, 'newest');
  const rules = routing.kind === 'agent' ? rulesOfAgent(routing.agent) : undefined;
  return rules && rulesBeyond(grants, parseRules(rules)).length === 0 ? { ...draft, hasTightAgent: true } : draft;
}
