import path from 'node:path';
import { isWithin } from '../text/paths.ts';
import { BUILT_IN_AGENTS, grantedTools, qualifiedName, whyNotLoaded } from './agents.ts';
import { declaredString } from './frontmatter.ts';
import type { Agent, Place, Skill } from './types.ts';
import type { ClientVersion } from './versions.ts';

/** Agents by the name that their authors meant them to have, and by any other that a client gives them. */
export type AgentIndex = ReadonlyMap<string, readonly Agent[]>;

/** Where a skill runs on one client. Only `agent` with a list of tools is a boundary. */
export type Routing =
  | { kind: 'inline' }
  | { kind: 'default-agent' }
  | { kind: 'built-in'; name: string }
  | { kind: 'not-found'; name: string }
  | { kind: 'agent'; name: string; agent: Agent; tools: string[] | 'all' };

export function indexAgents(agents: readonly Agent[]): AgentIndex {
  const index = new Map<string, Agent[]>();
  for (const agent of agents) {
    const { oldest, newest } = agent.frontmatter.read;
    const names = [declaredName(agent), qualifiedName(agent, newest?.name), qualifiedName(agent, oldest?.name)];
    for (const name of new Set(names)) index.set(name, [...(index.get(name) ?? []), agent]);
  }
  return index;
}

export function declaredName(agent: Agent): string {
  return qualifiedName(agent, declaredString(agent, 'name'));
}

export function routingOf(skill: Skill, agents: AgentIndex, client: ClientVersion): Routing {
  const values = skill.frontmatter.read[client];
  if (values?.context !== 'fork' || (client === 'oldest' && skill.place.plugin)) return { kind: 'inline' };
  const written = client === 'newest' && Array.isArray(values.agent) ? values.agent[0] : values.agent;
  if (written === undefined || written === null || written === '') return { kind: 'default-agent' };
  const name = typeof written === 'object' ? JSON.stringify(Object.keys(written)) : String(written);
  const [agent] = loadedAgents(skill, name, agents, client);
  if (agent) return { kind: 'agent', name, agent, tools: grantedTools(agent.frontmatter.read[client]) };
  return { kind: BUILT_IN_AGENTS.includes(name) ? 'built-in' : 'not-found', name };
}

/** The agents that answer to `name` for this skill on a client, the winner first. */
export function loadedAgents(skill: Skill, name: string, agents: AgentIndex, client: ClientVersion): Agent[] {
  return agentsInReach(skill, name, agents).filter(
    (agent) => !whyNotLoaded(agent, client) && qualifiedName(agent, agent.frontmatter.read[client]?.name) === name,
  );
}

/** The agents that were meant to answer to `name` for this skill, loaded or not, the nearest first. */
export function agentsInReach(skill: Skill, name: string, agents: AgentIndex): Agent[] {
  return (agents.get(name) ?? [])
    .filter((agent) => isInReach(agent, skill.place, skill.loadedAt))
    .sort((a, b) => nearness(b, skill.place) - nearness(a, skill.place));
}

export function isInReach(agent: Agent, place: Place, from: string): boolean {
  switch (agent.kind) {
    case 'user':
    case 'plugin':
      return true;
    case 'collection':
      return place.kind === 'collection' && agent.folder === place.agentsDir;
    case 'project': {
      // Those who install a plugin do not have the agents of the repository that it is built in.
      const project = path.dirname(path.dirname(agent.folder));
      return place.kind !== 'plugin' && isWithin(place.root, project) && isWithin(project, from);
    }
  }
}

function nearness(agent: Agent, place: Place): number {
  if (agent.plugin) return agent.plugin.root === place.plugin?.root ? 1 : 0;
  return agent.kind === 'user' ? 0 : agent.folder.length;
}
