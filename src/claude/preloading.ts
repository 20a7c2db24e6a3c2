import { cached } from '../base/cached.ts';
import { valuesOfAgent } from './keys.ts';
import { listEntries } from './permissions.ts';
import type { Agent, Skill } from './types.ts';

const agentsByPreloadedName = cached((agents: readonly Agent[]): Map<string, Agent[]> => {
  const index = new Map<string, Agent[]>();
  for (const agent of agents) {
    for (const name of listEntries(valuesOfAgent(agent).skills)) index.set(name, [...(index.get(name) ?? []), agent]);
  }
  return index;
});

/** The agents whose `skills` puts the skill's body into their prompt. That invokes nothing, so it restricts nothing. */
export function agentsThatPreload({ id, name, place: { plugin } }: Skill, agents: readonly Agent[]): Agent[] {
  const index = agentsByPreloadedName(agents);
  const named = (prefix: string): Agent[] => [id, name].flatMap((own) => index.get(prefix + own) ?? []);
  const nearby = named('').filter((agent) => !plugin || agent.plugin?.name === plugin.name);
  return [...new Set([...nearby, ...(plugin ? named(`${plugin.name}:`) : [])])];
}
