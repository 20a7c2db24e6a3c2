import path from 'node:path';
import { valuesOfAgent } from '../../claude/keys.ts';
import { declaredName, withoutPrefix } from '../../claude/routing.ts';
import type { Agent, Place } from '../../claude/types.ts';
import { AGENT_POLICY_PREFIX, agentPolicyIn } from '../../runtime/policy/agent.ts';
import { lineAt } from '../../text/lines.ts';
import { placeOf, type Workspace } from '../../workspace/workspace.ts';
import { flawsOfPlace, type GuardBinding, type GuardFlaw } from './binding.ts';
import { findAgentHook } from './frontmatter-hooks.ts';
import { wiringOf } from './wiring.ts';

export function guardOfAgent(agent: Agent, workspace: Workspace): GuardBinding | undefined {
  const place = placeOf(agent, workspace);
  if (!place) return undefined;
  const name = declaredName(agent);
  const { shared } = wiringOf(place);
  const policyAt = agent.text.slice(0, agent.frontmatter.range?.end ?? 0).indexOf(AGENT_POLICY_PREFIX.trimEnd());
  // The hooks in a plugin agent's frontmatter never fire.
  const ownHook = place.plugin ? undefined : findAgentHook(valuesOfAgent(agent).hooks, name);
  const isNamed = shared.state === 'released' && shared.agents.includes(name);
  if (policyAt === -1 && (ownHook ?? 'missing') === 'missing' && !isNamed) return undefined;

  const policy = agentPolicyIn(agent.text);
  // A personal agent's own hooks always fire.
  const needsSharedHook = place.kind === 'project' || place.kind === 'plugin';
  const flaws: (GuardFlaw | false | undefined)[] = [
    !policy && 'policy-unreadable',
    policy && ![agent.path, agent.loadedAt].includes(policyFileOf(agent, place)) && 'policy-misplaced',
    ...flawsOfPlace(place, shared.state === 'intact' || ownHook === 'intact'),
    policy && needsSharedHook && shared.state !== 'intact' && !isNamed && 'no-shared-hook',
    policy && ownHook === 'missing' && 'no-agent-hook',
    policy && ownHook === 'edited' && 'agent-hook-edited',
  ];
  return {
    subject: 'agent',
    agent,
    place,
    policy,
    storedAt: policyAt === -1 ? undefined : { file: agent, line: lineAt(agent.text, policyAt) },
    flaws: flaws.filter((flaw) => typeof flaw === 'string'),
    seesChildren: shared.state === 'intact' && shared.reach === 'sessions',
  };
}

/** The guard looks for an agent's policy in the file that is named after it. */
export function policyFileOf(agent: Agent, { agentsDir }: Place): string {
  return path.join(agentsDir, `${withoutPrefix(declaredName(agent))}.md`);
}
