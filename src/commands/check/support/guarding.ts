import { cached } from '../../../base/cached.ts';
import { firesFor, type HookGroup, hookGroups } from '../../../claude/hooks.ts';
import { declaredName } from '../../../claude/routing.ts';
import type { Agent, Place } from '../../../claude/types.ts';
import { guardedNames, mentionsGuard } from '../../../enforcement/guard/hooks.ts';
import { guardState } from '../../../enforcement/guard/script.ts';
import { hookSettingsProblem, installedSharedHook, otherSharedHooks } from '../../../enforcement/guard/wiring.ts';
import { POLICY_PREFIX, type Policy, parsePolicy } from '../../../runtime/core/policy.ts';
import { lineAt } from '../../../text/lines.ts';
import { placeOf } from './agent-in-use.ts';
import type { RuleContext } from './context.ts';
import { valuesOfAgent } from './intended.ts';

/** The parts of the guard that one agent has. Any of them may be missing. */
export interface Guarding {
  place?: Place;
  policy?: Policy;
  /** The line of the policy, whether or not it can be read. */
  policyLine?: number;
  /** The guard's hook in the agent's frontmatter. */
  ownHook?: HookGroup;
  /** The guard's hook in the settings or the plugin's hooks, if it names this agent. */
  sharedHook?: HookGroup;
}

export const hooksOfPlace = cached(({ guard, hookSettings }: Place) => {
  const isRead = hookSettings !== undefined && !hookSettingsProblem(hookSettings);
  const ours = isRead ? installedSharedHook(hookSettings.text) : undefined;
  return {
    script: guardState(guard.text),
    ours,
    names: new Set(ours && guardedNames(ours)),
    others: isRead ? otherSharedHooks(hookSettings.text) : [],
  };
});

export function guardingOf(agent: Agent, survey: RuleContext): Guarding {
  const place = placeOf(agent, survey);
  const shared = place && hooksOfPlace(place);
  const policyAt = agent.text.slice(0, agent.frontmatter.range?.end ?? 0).indexOf(POLICY_PREFIX.trimEnd());
  return {
    place,
    policy: policyAt === -1 ? undefined : parsePolicy(agent.text),
    policyLine: policyAt === -1 ? undefined : lineAt(agent.text, policyAt),
    ownHook: firingHooks(agent).find(mentionsGuard),
    sharedHook: shared?.names.has(declaredName(agent)) ? shared.ours : undefined,
  };
}

/** The PreToolUse hooks in an agent's frontmatter. Those of a plugin's agent never fire. */
export function firingHooks(agent: Agent): HookGroup[] {
  return agent.plugin ? [] : hookGroups(valuesOfAgent(agent).hooks, 'PreToolUse');
}

export function firesForAny(groups: readonly HookGroup[], tools: readonly string[] | undefined): boolean {
  return groups.some((group) => tools?.some((tool) => firesFor(group, tool)) ?? true);
}
