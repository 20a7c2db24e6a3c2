import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { firingHooks } from '../claude/agents.ts';
import { hookObstacleOf } from '../claude/hook-loading.ts';
import { firesFor, type HookGroup, hookGroups } from '../claude/hooks.ts';
import { formatRule, parseRules, type Rule, toolsOf } from '../claude/permissions.ts';
import { declaredName, routingOf } from '../claude/routing.ts';
import { isGuardable } from '../claude/scopes.ts';
import type { Agent, Place, Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import { POLICY_FORMAT, POLICY_PREFIX, type Policy, parsePolicy } from '../runtime/core/policy.ts';
import { lineAt } from '../text/lines.ts';
import { relativePath } from '../text/paths.ts';
import { agentIndexOf, placeOf, type Workspace } from '../workspace/workspace.ts';
import type { AgentSpec } from './fork/agent-file.ts';
import { withoutPrefix } from './fork/names.ts';
import { ownershipOf } from './fork/ownership.ts';
import { agentHook, mentionsGuard } from './guard/hooks.ts';
import { whyNoGuard } from './guard/readiness.ts';
import { wiringOf } from './guard/wiring.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

/** The guard's parts for one agent. Any of them may be missing. */
export interface GuardBinding {
  place: Place;
  policy?: Policy;
  /** The line of the policy in the agent, whether or not it can be read. */
  policyLine?: number;
  flaws: GuardFlaw[];
}

export type GuardFlaw =
  | 'policy-unreadable'
  | 'policy-misplaced'
  | 'script-missing'
  | 'script-stale'
  | 'script-edited'
  | 'hooks-off'
  | 'no-shared-hook'
  | 'no-agent-hook'
  | 'agent-hook-edited';

const OPENING_FLAWS: GuardFlaw[] = [
  'script-edited',
  'hooks-off',
  'no-shared-hook',
  'no-agent-hook',
  'agent-hook-edited',
];

/** A hook checks each call against the skill's rules, scopes included. */
export const guard = { detect, plan, probes } satisfies Mechanism<GuardBinding>;

function detect(skill: Skill, workspace: Workspace, reader: Reader): GuardBinding | undefined {
  const routing = routingOf(skill, agentIndexOf(workspace), reader);
  return routing.kind === 'agent' ? guardOfAgent(routing.agent, workspace) : undefined;
}

function plan(skill: Skill, agent: AgentSpec, rules: readonly Rule[]): AgentSpec {
  const { place, loadedAt } = skill;
  if (!rules.some(isGuardable) || whyNoGuard(place)) return agent;
  return withGuard(agent, rules, place, relativePath(place.base, path.dirname(loadedAt)));
}

function probes({ list, offered }: ProbeInput): ProbeRequest[] {
  const scoped = toolsOf(list.filter(({ tool, scope }) => scope !== undefined && offered.includes(tool)));
  return scoped.flatMap((tool): ProbeRequest[] => [
    { tool, purpose: 'out-of-scope' },
    { tool, purpose: 'within-scope' },
  ]);
}

/** Puts the agent's calls before the guard, which checks them against `rules`. */
export function withGuard(spec: AgentSpec, rules: readonly Rule[], place: Place, skillDir?: string): AgentSpec {
  const policy: Policy = { format: POLICY_FORMAT, allow: rules.map(formatRule), skillDir };
  // The hooks in a plugin agent's frontmatter never fire.
  if (place.plugin) return { ...spec, policy };
  const PreToolUse = [agentHook(spec.name), ...hookGroups(spec.hooks, 'PreToolUse')];
  return { ...spec, policy, hooks: { ...spec.hooks, PreToolUse } };
}

export function guardOfAgent(agent: Agent, workspace: Workspace): GuardBinding | undefined {
  const place = placeOf(agent, workspace);
  if (!place) return undefined;
  const name = declaredName(agent);
  const wiring = wiringOf(place);
  const policyAt = agent.text.slice(0, agent.frontmatter.range?.end ?? 0).indexOf(POLICY_PREFIX.trimEnd());
  const ownHook = firingHooks(agent).find(mentionsGuard);
  if (policyAt === -1 && !ownHook && !wiring.names.has(name)) return undefined;

  const policy = parsePolicy(agent.text);
  const scoped = toolsOf(parseRules(policy?.allow).filter(isGuardable));
  const fires = (group: HookGroup | undefined): boolean => scoped.every((tool) => group && firesFor(group, tool));
  const isEdited = ownershipOf(workspace).all.get(agent.path)?.isEdited && !isDeepStrictEqual(ownHook, agentHook(name));
  const flaws: (GuardFlaw | false | undefined)[] = [
    !policy && 'policy-unreadable',
    policy && ![agent.path, agent.loadedAt].includes(policyFileOf(agent, place)) && 'policy-misplaced',
    wiring.script !== 'current' && `script-${wiring.script}`,
    policy && hookObstacleOf(place)?.loses === 'all' && 'hooks-off',
    policy &&
      place.hookSettings &&
      !(wiring.isIntact && wiring.names.has(name) && fires(wiring.hook)) &&
      'no-shared-hook',
    policy && !place.plugin && (fires(ownHook) ? isEdited && 'agent-hook-edited' : 'no-agent-hook'),
  ];
  const policyLine = policyAt === -1 ? undefined : lineAt(agent.text, policyAt);
  return { place, policy, policyLine, flaws: flaws.filter((flaw) => typeof flaw === 'string') };
}

/** The guard looks for an agent's policy in the file that is named after it. */
export function policyFileOf(agent: Agent, { agentsDir }: Place): string {
  return path.join(agentsDir, `${withoutPrefix(declaredName(agent))}.md`);
}

/** A flaw by which a call may go unchecked. With any other, the guard still refuses. */
export function openingFlawOf({ flaws }: GuardBinding): GuardFlaw | undefined {
  return flaws.find((flaw) => OPENING_FLAWS.includes(flaw));
}
