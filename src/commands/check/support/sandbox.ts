import { choosePlace } from '../../../../transforms/choose-place.ts';
import { type Draft, startDraft } from '../../../../transforms/draft.ts';
import { readGrants } from '../../../../transforms/read-grants.ts';
import { recallEarlierRun } from '../../../../transforms/recall-earlier-run.ts';
import { grantedTools, qualifiedName } from '../../../claude/agents.ts';
import { fieldOf } from '../../../claude/frontmatter.ts';
import { declaredValues, resemblesFork } from '../../../claude/keys.ts';
import { isKnownTool, parseRules, type Rule, toolsOf, whollyDenied } from '../../../claude/permissions.ts';
import { agentsInReach, loadedAgents } from '../../../claude/routing.ts';
import { toolsBeyond } from '../../../claude/tools.ts';
import type { Agent, Skill } from '../../../claude/types.ts';
import { denyListKey } from '../../../enforcement/deny-list/entries.ts';
import { hasConfinementNotice } from '../../../enforcement/fork/confinement.ts';
import type { Values } from '../../../text/yaml.ts';
import { configuredChoice } from '../../../workspace/config/choices.ts';
import { configOf } from '../../../workspace/workspace.ts';
import type { RuleContext } from './context.ts';
import { declaredLine, valuesOfAgent } from './intended.ts';

/** A skill, and what its author meant to confine it with. */
export interface Sandbox {
  skill: Skill;
  values: Values;
  /** The migration's view of the skill, up to its grants. */
  draft: Draft;
  /** What the skill may use. Absent when it has no list, or allows everything. */
  list?: Rule[];
  /** `allowed-tools: "*"`, by which an author says that no restriction is meant. */
  allowsAll: boolean;
  /** The tools that its deny list takes away whole. */
  denied: string[];
  forks: boolean;
  agentName?: string;
  /** The file that is meant to answer to that name, whether or not it loads. */
  agent?: Agent;
  /** The tools that it can use in that agent. Absent unless it forks to an agent that has a list. */
  tools?: string[];
  /** Whether skill-migrate has forked it at some time. */
  isMigrated: boolean;
}

export function sandboxOf(original: Skill, survey: RuleContext): Sandbox {
  const choice = configuredChoice(configOf(survey.workspace, original.loadedAt), original);
  const draft = readGrants(recallEarlierRun(choosePlace(startDraft(original, choice)), survey.context));
  const { skill, grants } = draft;
  const values = declaredValues(skill, 'skill');
  const list = fieldOf(skill, 'allowed-tools') || draft.choice.confineTo ? grants : misspeltList(skill, values);
  const allowsAll = toolsOf(list ?? []).includes('*');
  const denied = whollyDenied(values[denyListKey(skill)]);
  const forks = resemblesFork(values.context);
  const agentName = nameIn(values.agent);
  const agent = agentName === undefined ? undefined : intendedAgent(skill, agentName, survey);
  const granted = forks && agent ? grantedTools(valuesOfAgent(agent)) : 'all';
  // When the migration takes a fork back, it keeps only an agent that was edited.
  const hasLeftItsAgent = draft.earlier !== undefined && (forks || !draft.earlier.isEdited);
  return {
    skill,
    values,
    draft,
    list: allowsAll ? undefined : list,
    allowsAll,
    denied,
    forks,
    agentName,
    agent,
    tools: granted === 'all' ? undefined : toolsBeyond(denied, granted),
    isMigrated: draft.wasForked || hasLeftItsAgent || hasConfinementNotice(skill),
  };
}

export function at({ skill }: Sandbox, key: string): { file: Skill; line: number } {
  return { file: skill, line: declaredLine(skill, 'skill', key) };
}

/** A list under a key such as `allowed_tools`. In a collection, `tools` is another tool's key. */
function misspeltList(skill: Skill, values: Values): Rule[] | undefined {
  const rules = parseRules(values['allowed-tools']);
  const isForeign = skill.place.kind === 'collection' && fieldOf(skill, 'tools') !== undefined;
  return !isForeign && toolsOf(rules).some(isKnownTool) ? rules : undefined;
}

function nameIn(agent: unknown): string | undefined {
  const [name] = [agent].flat();
  if (name === undefined || name === null || name === '') return undefined;
  return typeof name === 'object' ? JSON.stringify(name) : String(name);
}

function intendedAgent(skill: Skill, name: string, { context }: RuleContext): Agent | undefined {
  const [loaded] = loadedAgents(skill, name, context.agents, 'newest');
  const meant = agentsInReach(skill, name, context.agents).find((agent) => {
    const own = valuesOfAgent(agent).name;
    return agent === loaded || qualifiedName(agent, typeof own === 'number' ? String(own) : own) === name;
  });
  return loaded && loaded.folder === meant?.folder ? loaded : meant;
}
