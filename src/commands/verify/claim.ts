import { BUILT_IN_AGENTS } from '../../claude/agents.ts';
import { declaredString, declaredValue, fieldOf, type MarkdownFile } from '../../claude/frontmatter.ts';
import { clientEntries, clientToolName, parseRules, type Rule } from '../../claude/permissions.ts';
import { type AgentIndex, agentsInReach } from '../../claude/routing.ts';
import type { Agent, Place, Skill } from '../../claude/types.ts';
import { denyListKey } from '../../enforcement/deny-list/entries.ts';
import { confinedRules } from '../../enforcement/fork/confinement.ts';
import { configuredChoice, matchesGlob } from '../../workspace/config/choices.ts';
import type { Config } from '../../workspace/config/config.ts';

/** What a skill's author wrote about its sandbox, whether or not Claude Code can read it. */
export interface Claim {
  /** Its `place` is the one in which it is tested. */
  skill: Skill;
  /** All that the skill may use. Absent when neither it nor its agent has a list. */
  rules: Rule[] | undefined;
  /** The tools that `disallowed-tools` denies whole. */
  denied: string[];
  agentName: string | undefined;
  /** The files that were meant to answer to that name, the nearest first. */
  agents: Agent[];
  /** Whether the skill is meant to run in an agent that has a file. */
  needsAgent: boolean;
  /** Whether the configuration says that the agent lives elsewhere, and it is not here. */
  isAgentElsewhere: boolean;
}

/** An agent's list counts as meant under the keys that people mistake for `tools`, too. */
const AGENT_LIST_KEY = /^(allowed[-_]?)?tools$/i;

export function makesClaim(skill: Skill): boolean {
  return fieldOf(skill, 'allowed-tools') !== undefined || declaredString(skill, 'agent') !== undefined;
}

export function claimOf(original: Skill, place: Place, index: AgentIndex, config?: Config): Claim {
  const skill = { ...original, place };
  const agentName = declaredString(skill, 'agent');
  const agents = agentName === undefined ? [] : agentsInReach(skill, agentName, index);
  const isBuiltIn = agents.length === 0 && BUILT_IN_AGENTS.includes(agentName ?? '');
  const isExternal = config?.externalAgents.some((pattern) => agentName && matchesGlob(pattern, agentName)) ?? false;
  const confinedTo = agents[0] && confinedRules(skill, agents[0]);
  const own = confinedTo
    ? parseRules(confinedTo)
    : listOf(skill, 'allowed-tools', configuredChoice(config, skill).addTools);
  return {
    skill,
    rules: own ?? agentListOf(agents[0]),
    denied: deniedTools(skill),
    agentName,
    agents,
    needsAgent: agentName !== undefined && !isBuiltIn && declaredString(skill, 'context')?.toLowerCase() === 'fork',
    isAgentElsewhere: agents.length === 0 && isExternal,
  };
}

export function scopedRules({ rules = [] }: Claim): Rule[] {
  return rules.filter(({ scope }) => scope !== undefined);
}

/** Where the frontmatter loads, a denial counts only as Claude Code reads it: not every denied tool can be tried. */
function deniedTools(skill: Skill): string[] {
  const key = denyListKey(skill);
  const entries = clientEntries((skill.frontmatter.read.newest ?? { [key]: declaredValue(skill, key) })[key]);
  return entries.filter((entry) => !/\((?!\*?\))/.test(entry)).map(clientToolName);
}

function agentListOf(agent: Agent | undefined): Rule[] | undefined {
  if (!agent) return undefined;
  const keys = ['tools', ...agent.frontmatter.fields.map(({ key }) => key).filter((key) => AGENT_LIST_KEY.test(key))];
  return keys.map((key) => listOf(agent, key)).find(Boolean);
}

/** On a skill `*` allows everything. Among an agent's tools it is a slip, and the others are what was meant. */
function listOf(file: MarkdownFile, key: string, added: string[] = []): Rule[] | undefined {
  const field = fieldOf(file, key);
  if (!field) return undefined;
  const rules = parseRules([field.value, ...added]);
  if (key === 'allowed-tools' && rules.some(({ tool }) => tool === '*')) return undefined;
  const named = rules.filter(({ tool }) => tool !== '*');
  return named.length === 0 && rules.length > 0 ? undefined : named;
}
