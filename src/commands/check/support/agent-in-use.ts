import path from 'node:path';
import type { Agent, Place } from '../../../claude/types.ts';
import type { GeneratedAgent } from '../../../enforcement/fork/stamp.ts';
import { count } from '../../../text/words.ts';
import type { Values } from '../../../text/yaml.ts';
import type { RuleContext } from './context.ts';
import { declaredLine, valuesOfAgent } from './intended.ts';
import type { Sandbox } from './sandbox.ts';

/** An agent, with the skills that fork to it. */
export interface AgentInUse {
  agent: Agent;
  values: Values;
  users: Sandbox[];
  generated?: GeneratedAgent;
}

/** The agents that skills fork to, and those that Claude Code loads besides. A collection's may be another tool's. */
export function agentsInUse(sandboxes: readonly Sandbox[], { workspace, ownership }: RuleContext): AgentInUse[] {
  const users = new Map<Agent, Sandbox[]>(workspace.agents.map((agent) => [agent, []]));
  for (const sandbox of sandboxes) {
    if (sandbox.agent && sandbox.forks && !sandbox.skill.neverLoaded) users.get(sandbox.agent)?.push(sandbox);
  }
  // One file is met twice when a plugin and a project or collection share a folder.
  const usedFiles = new Set([...users].flatMap(([agent, itsUsers]) => (itsUsers.length > 0 ? agent.path : [])));
  return [...users].flatMap(([agent, itsUsers]) => {
    const generated = ownership.all.get(agent.path);
    const isClaudes =
      generated || (agent.kind !== 'collection' && (agent.frontmatter.range || agent.frontmatter.faults.newest));
    const isWorthALook = itsUsers.length > 0 || (isClaudes && !usedFiles.has(agent.path));
    return isWorthALook ? { agent, values: valuesOfAgent(agent), users: itsUsers, generated } : [];
  });
}

export function inAgent(agent: Agent, key: string): { file: Agent; line: number } {
  return { file: agent, line: declaredLine(agent, 'agent', key) };
}

/** Who is affected by a fault in the agent: "/audit", "/audit, like 2 other skills,", or "it". */
export function affected({ users }: AgentInUse): string {
  const [first] = users;
  if (!first) return 'it';
  return users.length === 1
    ? `/${first.skill.id}`
    : `/${first.skill.id}, like ${count(users.length - 1, 'other skill')},`;
}

/** The place whose guard and hooks serve the agent. */
export function placeOf(agent: Agent, { workspace }: RuleContext): Place | undefined {
  const folder = agent.plugin ? undefined : path.dirname(agent.folder);
  return workspace.places.find((place) =>
    agent.plugin ? place.plugin === agent.plugin : !place.plugin && place.base === folder,
  );
}
