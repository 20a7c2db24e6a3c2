import path from 'node:path';
import { cached, indexBy } from '../base/collections.ts';
import { listEntries } from '../policy/rules.ts';
import type { ClientVersion, Reader } from '../policy/versions.ts';
import { folderAbove, isWithin } from '../text/paths.ts';
import { BUILT_IN_AGENTS, qualifiedName, whyNotLoaded } from './agents.ts';
import { declaredString } from './frontmatter.ts';
import { resemblesFork, saysFork, valuesFor, valuesOfAgent } from './keys.ts';
import { PROJECT_FOLDER } from './layout.ts';
import { reservedForPlugins } from './settings.ts';
import type { Agent, Place, Skill } from './types.ts';

/** Agents by the name that their authors meant them to have, and by any other that a client gives them. */
export type AgentIndex = ReadonlyMap<string, readonly Agent[]>;

/** Where a skill runs for one reader. Only an `agent` that has a list of tools is a boundary. */
export type Routing =
  | { kind: 'inline' }
  | { kind: 'default-agent' }
  | { kind: 'built-in' | 'not-found'; name: string }
  | { kind: 'agent'; name: string; agent: Agent };

export function indexAgents(agents: readonly Agent[]): AgentIndex {
  return indexBy(agents, (agent) => {
    const { oldest, newest } = agent.frontmatter.read;
    return new Set([declaredName(agent), qualifiedName(agent, newest?.name), qualifiedName(agent, oldest?.name)]);
  });
}

export function declaredName(agent: Agent): string {
  return qualifiedName(agent, declaredString(agent, 'name'));
}

export function routingOf(skill: Skill, agents: AgentIndex, reader: Reader): Routing {
  const { context, agent: written } = valuesFor(reader, skill, 'skill') ?? {};
  const forks = reader === 'author' ? resemblesFork(context) : saysFork(context, reader);
  if (!forks || (reader === 'oldest' && skill.place.plugin)) return { kind: 'inline' };
  const name = agentNameIn(reader === 'oldest' ? [written] : written);
  if (name === undefined) return { kind: 'default-agent' };
  const agent = reader === 'author' ? declaredAgent(skill, name, agents) : loadedAgents(skill, name, agents, reader)[0];
  if (agent) return { kind: 'agent', name, agent };
  return { kind: BUILT_IN_AGENTS.includes(name) ? 'built-in' : 'not-found', name };
}

/** The name that a value of `agent` stands for. Of a list, the first item counts. */
export function agentNameIn(value: unknown): string | undefined {
  const [name] = [value].flat();
  if (name === undefined || name === null || name === '') return undefined;
  return typeof name === 'object' ? JSON.stringify(name) : String(name);
}

/** The file that was written to answer to `name`, whether or not it loads. */
export function declaredAgent(skill: Skill, name: string, agents: AgentIndex): Agent | undefined {
  const [loaded] = loadedAgents(skill, name, agents, 'newest');
  const nearest = agentsInReach(skill, name, agents).find((agent) => {
    const own = valuesOfAgent(agent).name;
    return agent === loaded || qualifiedName(agent, typeof own === 'number' ? String(own) : own) === name;
  });
  return loaded && loaded.folder === nearest?.folder ? loaded : nearest;
}

/** The agents that answer to `name` for this skill on a client, the winner first. */
export function loadedAgents(skill: Skill, name: string, agents: AgentIndex, client: ClientVersion): Agent[] {
  return agentsInReach(skill, name, agents).filter(
    (agent) =>
      !whyNotLoaded(agent, client) &&
      qualifiedName(agent, agent.frontmatter.read[client]?.name) === name &&
      (agent.plugin || !reservedForPlugins(skill.place.settings, 'agents')),
  );
}

/** The agents that were meant to answer to `name` for this skill, loaded or not, the nearest first. */
export function agentsInReach(skill: Skill, name: string, agents: AgentIndex): Agent[] {
  return (agents.get(name) ?? [])
    .filter((agent) => isInReach(agent, skill.place, skill.loadedAt))
    .sort((a, b) => nearness(b, skill.place) - nearness(a, skill.place));
}

export function isInReach({ kind, folder }: Agent, place: Place, from: string): boolean {
  if (kind === 'collection') return place.kind === 'collection' && folder === place.agentsDir;
  if (kind !== 'project') return true;
  // Those who install a plugin do not have the agents of the repository that it is built in.
  if (place.kind === 'plugin') return false;
  // Agents further down than the skill's own `.claude`, as in `.claude/.claude`, are not loaded with it.
  const project = path.dirname(path.dirname(folder));
  return isWithin(place.root, project) && isWithin(project, folderAbove(PROJECT_FOLDER, from) ?? from);
}

/** Whether a plugin's skill finds the agent only where another plugin is installed too. */
export function isOfOtherPlugin({ plugin }: Agent, { place, otherPlaces }: Skill): boolean {
  return !!plugin && !!place.plugin && [place, ...otherPlaces].every((each) => each.plugin?.name !== plugin.name);
}

function nearness(agent: Agent, place: Place): number {
  if (agent.plugin) return agent.plugin.root === place.plugin?.root ? 1 : 0;
  return agent.kind === 'user' ? 0 : agent.folder.length;
}

export function withoutPrefix(reference: string): string {
  return reference.slice(reference.lastIndexOf(':') + 1);
}

const agentsByPreloadedName = cached((agents: readonly Agent[]) =>
  indexBy(agents, (agent) => listEntries(valuesOfAgent(agent).skills)),
);

/** The agents whose `skills` puts the skill's body into their prompt. That invokes nothing, so it restricts nothing. */
export function agentsThatPreload({ id, name, place: { plugin } }: Skill, agents: readonly Agent[]): Agent[] {
  const index = agentsByPreloadedName(agents);
  const named = (prefix: string): Agent[] => [id, name].flatMap((own) => index.get(prefix + own) ?? []);
  const nearby = named('').filter((agent) => !plugin || agent.plugin?.name === plugin.name);
  return [...new Set([...nearby, ...(plugin ? named(`${plugin.name}:`) : [])])];
}
