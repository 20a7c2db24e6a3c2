import path from 'node:path';
import { cached } from '../../base/cached.ts';
import { declaredString } from '../../claude/frontmatter.ts';
import { agentsInReach } from '../../claude/routing.ts';
import type { Skill } from '../../claude/types.ts';
import { isWithin } from '../../text/paths.ts';
import { CONCEALMENTS } from '../../workspace/checkout.ts';
import { agentIndexOf, type Workspace } from '../../workspace/workspace.ts';
import { asGenerated, type GeneratedAgent } from './stamp.ts';

export interface Ownership {
  /** Every generated agent in the roots, by its path. */
  all: Map<string, GeneratedAgent>;
  /** The agent that belongs to each skill, by the skill's path. */
  bySkill: Map<string, GeneratedAgent>;
  /** The skills that name each generated agent, by the agent's path. */
  users: Map<string, Skill[]>;
}

/** An agent belongs to the skill in its stamp, unless another names it and that one does not: it was moved. */
export const ownershipOf = cached((workspace: Workspace): Ownership => {
  const { agents, skills, roots } = workspace;
  const index = agentIndexOf(workspace);
  const inRoots = agents.filter((agent) => roots.some((root) => isWithin(root, agent.path)));
  const all = new Map(inRoots.flatMap((agent) => asGenerated(agent) ?? []).map((found) => [found.agent.path, found]));
  const users = new Map<string, Skill[]>();
  for (const skill of all.size > 0 ? skills : []) {
    const name = declaredString(skill, 'agent');
    const agent = name ? agentsInReach(skill, name, index).find((candidate) => all.has(candidate.path)) : undefined;
    if (agent) users.set(agent.path, [...(users.get(agent.path) ?? []), skill]);
  }
  const bySkill = new Map<string, GeneratedAgent>();
  const inUseLast = [...all.values()].sort((a, b) => Number(users.has(a.agent.path)) - Number(users.has(b.agent.path)));
  for (const generated of inUseLast) {
    const naming = (users.get(generated.agent.path) ?? []).map((skill) => skill.path);
    const isMoved = !naming.includes(generated.owner) && !generated.isEdited;
    bySkill.set((isMoved ? naming[0] : undefined) ?? path.normalize(generated.owner), generated);
  }
  return { all, bySkill, users };
});

const skillPaths = cached(({ skills }: Workspace): Set<string> => new Set(skills.map((skill) => skill.path)));

/** Whether the skill that an agent was made for is among those that were read. */
export function isOwnerRead({ owner }: GeneratedAgent, workspace: Workspace): boolean {
  return skillPaths(workspace).has(owner);
}

/** Why the skill that an agent was made for may exist though it was not read, as a clause. */
export function whyOwnerIsUnseen(generated: GeneratedAgent, workspace: Workspace): string | undefined {
  if (isOwnerRead(generated, workspace)) return undefined;
  const concealment = workspace.checkout.concealmentOf(generated.owner, generated.agent.path);
  return concealment && CONCEALMENTS[concealment];
}
