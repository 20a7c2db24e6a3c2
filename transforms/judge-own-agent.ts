import { hookGroups } from '../src/claude/hooks.ts';
import { parseRules } from '../src/claude/permissions.ts';
import { declaredName, routingOf } from '../src/claude/routing.ts';
import { rulesBeyond } from '../src/claude/scopes.ts';
import type { Agent, Place } from '../src/claude/types.ts';
import { rulesOfAgent } from '../src/enforcement/fork/confinement.ts';
import { guardedNames, mentionsGuard } from '../src/enforcement/guard/hooks.ts';
import { installedSharedHook } from '../src/enforcement/guard/wiring.ts';
import { parsePolicy } from '../src/runtime/core/policy.ts';
import type { Context, Draft } from './draft.ts';

/** A skill that forks to a hand-written agent which grants no more than its list has its sandbox already. */
export function judgeOwnAgent(draft: Draft, { agents }: Context): Draft {
  const { skill, grants, wasForked, choice } = draft;
  if (wasForked || choice.confineTo) return draft;
  const routing = routingOf(skill, agents, 'newest');
  if (routing.kind === 'agent' && parsePolicy(routing.agent.text) && !callsGuard(routing.agent, skill.place))
    return draft;
  const rules = routing.kind === 'agent' ? rulesOfAgent(routing.agent) : undefined;
  return rules && rulesBeyond(grants, parseRules(rules)).length === 0 ? { ...draft, hasTightAgent: true } : draft;
}

/** A policy is only a comment until a hook runs the guard. */
function callsGuard(agent: Agent, { hookSettings }: Place): boolean {
  const shared = installedSharedHook(hookSettings?.text);
  if (hookSettings && !(shared && guardedNames(shared).includes(declaredName(agent)))) return false;
  return (
    agent.plugin !== undefined || hookGroups(agent.frontmatter.read.newest?.hooks, 'PreToolUse').some(mentionsGuard)
  );
}
