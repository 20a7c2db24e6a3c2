import { forkTools, grantedTools, inlineServers } from '../claude/agents.ts';
import { areAgentHooksLoadable, hasHooks } from '../claude/hooks.ts';
import { valuesFor } from '../claude/keys.ts';
import type { Rule } from '../claude/permissions.ts';
import { routingOf } from '../claude/routing.ts';
import { acts } from '../claude/tools.ts';
import type { Agent, Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';
import { denyList } from './deny-list.ts';
import type { AgentSpec } from './fork/agent-file.ts';
import { describeAgent } from './fork/names.ts';
import { ownershipOf } from './fork/ownership.ts';
import type { GeneratedAgent } from './fork/stamp.ts';
import { authorsHooks } from './guard/skill-hook.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

/** The agent that a skill runs in. */
export interface ForkBinding {
  agent: Agent;
  values: Values;
  /** What the agent is given. Scopes do not count there. */
  tools: string[] | 'all';
  generated?: GeneratedAgent;
}

/** The skill runs in an agent, which has no tool that its `tools` leaves out. */
export const fork = { detect, plan, probes } satisfies Mechanism<ForkBinding>;

function detect(skill: Skill, workspace: Workspace, reader: Reader): ForkBinding | undefined {
  const routing = routingOf(skill, agentIndexOf(workspace), reader);
  if (routing.kind !== 'agent') return undefined;
  const { agent } = routing;
  const values = valuesFor(reader, agent, 'agent') ?? {};
  const granted = grantedTools(values);
  const tools = granted === 'all' ? granted : [...new Set([...granted, ...inlineServers(values)])];
  return { agent, values, tools, generated: ownershipOf(workspace).all.get(agent.path) };
}

function plan(skill: Skill, name: string, rules: readonly Rule[], model: string | undefined): AgentSpec {
  return { name, description: describeAgent(skill.name), tools: forkTools(rules), model, hooks: carriedHooks(skill) };
}

/** A skill's own hooks stop firing once it is forked, so its agent takes them where it can. */
export function carriedHooks(skill: Skill): Values | undefined {
  const hooks = authorsHooks(skill);
  return !skill.place.plugin && isRecord(hooks) && hasHooks(hooks) && areAgentHooksLoadable(hooks) ? hooks : undefined;
}

/** The tools on offer show most of it. One call confirms that, unless calls to test a deny list are made anyway. */
function probes(trial: ProbeInput): ProbeRequest[] {
  const { unlisted, offered } = trial;
  const tool =
    unlisted.find((each) => offered.includes(each) && acts(each)) ?? unlisted.find((each) => !offered.includes(each));
  return tool && denyList.probes(trial).length === 0 ? [{ tool, purpose: 'unlisted' }] : [];
}
