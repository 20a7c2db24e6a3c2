import { forkTools, grantedTools, inlineServers } from '../claude/agents.ts';
import { valuesFor } from '../claude/keys.ts';
import type { Rule } from '../claude/permissions.ts';
import { isOfOtherPlugin, routingOf } from '../claude/routing.ts';
import { acts } from '../claude/tools.ts';
import type { Agent, Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import type { Values } from '../text/yaml.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';
import { denyList } from './deny-list.ts';
import type { AgentSpec } from './fork/agent-file.ts';
import { carriedHooks } from './fork/carried-hooks.ts';
import { describeAgent } from './fork/names.ts';
import { ownershipOf } from './fork/ownership.ts';
import type { GeneratedAgent } from './fork/stamp.ts';
import type { Mechanism, ProbeInput, ProbeRequest } from './mechanism.ts';

export { carriedHooks };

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
  const generated = ownershipOf(workspace).all.get(agent.path);
  // A generated agent is left behind when its skill moves, and whoever installs the new plugin does not get it.
  return generated && isOfOtherPlugin(agent, skill) ? undefined : { agent, values, tools, generated };
}

function plan(skill: Skill, name: string, rules: readonly Rule[], model: string | undefined): AgentSpec {
  return { name, description: describeAgent(skill.name), tools: forkTools(rules), model, hooks: carriedHooks(skill) };
}

/** The tools on offer show most of it. One call confirms that, unless calls to test a deny list are made anyway. */
function probes(trial: ProbeInput): ProbeRequest[] {
  const { unlisted, offered } = trial;
  const tool =
    unlisted.find((each) => offered.includes(each) && acts(each)) ?? unlisted.find((each) => !offered.includes(each));
  return tool && denyList.probes(trial).length === 0 ? [{ tool, purpose: 'unlisted' }] : [];
}
