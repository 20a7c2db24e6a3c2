import path from 'node:path';
import { toolsOf } from '../claude/permissions.ts';
import { routingOf } from '../claude/routing.ts';
import { acts, isMcpTool } from '../claude/tools.ts';
import type { Place, Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import type { AgentTerms } from '../runtime/policy/agent.ts';
import type { SkillTerms, Terms } from '../runtime/policy/format.ts';
import type { Change } from '../text/change.ts';
import { relativePath } from '../text/paths.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';
import type { AgentSpec } from './fork/agent-file.ts';
import type { GuardBinding } from './guard/binding.ts';
import { guardOfAgent } from './guard/of-agent.ts';
import { fileInPlace, guardOfSkill, policyChanges } from './guard/of-skill.ts';
import type { SkillPolicy } from './guard/policy-files.ts';
import { whyNoGuard } from './guard/readiness.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

/** A hook checks each call against the skill's rules, and asks or refuses outside them. */
export const guard = { detect, plan, probes } satisfies Mechanism<GuardBinding>;

function detect(skill: Skill, workspace: Workspace, reader: Reader): GuardBinding | undefined {
  const own = reader === 'oldest' ? undefined : guardOfSkill(skill, workspace);
  if (own) return own;
  const routing = routingOf(skill, agentIndexOf(workspace), reader);
  return routing.kind === 'agent' ? guardOfAgent(routing.agent, workspace) : undefined;
}

/** The files that give the skill these terms in each place that loads it, or that take its terms away. */
function plan(skill: Skill, terms: Omit<SkillTerms, 'file'> | undefined): Change[] {
  const places = new Map([skill.place, ...skill.otherPlaces].map((place) => [place.base, place]));
  return [...places.values()].flatMap((place) =>
    policyChanges(place, skill.id, terms && policyFor(skill, place, terms)),
  );
}

export function policyFor(skill: Skill, place: Place, terms: Omit<SkillTerms, 'file'>): SkillPolicy {
  const alias = skill.kind === 'skill' && skill.name !== skill.id ? skill.name : undefined;
  return { ...terms, name: skill.id, alias, file: fileInPlace(skill, place) };
}

/** A generated agent carries its policy itself. */
export function guardAgent({ place, loadedAt }: Skill, agent: AgentSpec, terms: Terms | undefined): AgentSpec {
  if (!terms || whyNoGuard(place)) return agent;
  return withGuard(agent, { ...terms, skillDir: relativePath(place.base, path.dirname(loadedAt)) }, place);
}

function probes({ list, offered, unlisted, isGuarded }: ProbeInput): ProbeRequest[] {
  const onOffer = list.filter(({ tool }) => offered.includes(tool));
  const scoped = toolsOf(onOffer.filter(({ scope }) => scope !== undefined));
  const ofScopes = scoped.flatMap((tool): ProbeRequest[] => [
    { tool, purpose: 'out-of-scope' },
    { tool, purpose: 'within-scope' },
  ]);
  if (!isGuarded) return ofScopes;
  // Every tool stays on offer, so only calls can prove the list.
  const acting = unlisted.filter((tool) => offered.includes(tool) && acts(tool));
  const tried = new Set([...acting.slice(0, 2), ...acting.filter(isMcpTool).slice(0, 1)]);
  // Reading is free anyway, so a tool that acts shows more.
  const whole = toolsOf(onOffer).filter((tool) => !scoped.includes(tool));
  const listed = ['Bash', 'Write', 'Edit', 'Read'].filter((tool) => whole.includes(tool));
  return [
    ...ofScopes,
    ...[...tried].map((tool): ProbeRequest => ({ tool, purpose: 'unlisted' })),
    ...listed.map((tool): ProbeRequest => ({ tool, purpose: 'listed' })),
  ];
}

/** Puts the agent's calls before the guard. */
export function withGuard(agent: AgentSpec, policy: AgentTerms, { plugin }: Place): AgentSpec {
  return { ...agent, guard: { policy, isInPlugin: plugin !== undefined } };
}
