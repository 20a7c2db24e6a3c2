import { grantedTools } from '../claude/agents.ts';
import { declaredValue, fieldOf } from '../claude/frontmatter.ts';
import { declaredValues, denyListKey, resemblesFork, valuesOfAgent } from '../claude/keys.ts';
import { isKnownTool, parseRules, type Rule, toolsOf, whollyDenied } from '../claude/permissions.ts';
import { agentNameIn, declaredAgent } from '../claude/routing.ts';
import { toolsBeyond } from '../claude/tools.ts';
import type { Agent, Skill } from '../claude/types.ts';
import { denyListFor } from '../enforcement/deny-list.ts';
import { hasConfinementNotice } from '../enforcement/fork/confinement.ts';
import { whyNoGuard } from '../enforcement/guard/readiness.ts';
import type { Values } from '../text/yaml.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';
import { type CallGraph, callGraphOf } from './called-skills.ts';
import { type History, historyOf, type Instructions } from './history.ts';
import { impliedTools } from './implied-tools.ts';

/** What a skill's author and its user have said about it, whether or not Claude Code reads it that way. */
export interface Declaration extends History {
  /** Of a skill that loads in two places, `place` is the one that the user chose. */
  skill: Skill;
  values: Values;
  /** Its `allowed-tools` or configured `tools`, and what the user added, or else what the user confined it to. */
  grants: Rule[];
  /** What the skill may use. Absent when it has no list, or allows everything. */
  list?: Rule[];
  /** `*` in the list, by which an author says that no restriction is wanted. */
  allowsAll: boolean;
  /** The tools that its deny list takes away whole. */
  denied: string[];
  forks: boolean;
  agentName?: string;
  /** The file that was written to answer to that name, whether or not it loads. */
  agent?: Agent;
  /** The tools that it would have in that agent. Absent unless it forks to an agent that has a list. */
  tools?: string[];
  /** Whether skill-migrate has forked it at some time. */
  isMigrated: boolean;
  /** Who calls whom among the skills around it. */
  calls: CallGraph;
}

export function declarationOf(original: Skill, workspace: Workspace, instructions: Instructions): Declaration {
  const skill = inChosenPlace(original, instructions);
  const history = historyOf(skill, workspace, instructions);
  const { choice, earlier, wasForked } = history;
  const values = declaredValues(skill, 'skill');
  const grants = parseRules(
    choice.confineTo ?? [choice.tools ?? declaredValue(skill, 'allowed-tools'), choice.addTools],
  );
  const list =
    fieldOf(skill, 'allowed-tools') || choice.tools || choice.confineTo ? grants : misspeltList(skill, values);
  const allowsAll = toolsOf(list ?? []).includes('*');
  const denied = whollyDenied(values[denyListKey(skill)]);
  const forks = resemblesFork(values.context);
  const agentName = agentNameIn(values.agent);
  const agent = agentName === undefined ? undefined : declaredAgent(skill, agentName, agentIndexOf(workspace));
  const granted = forks && agent ? grantedTools(valuesOfAgent(agent)) : 'all';
  // When the migration takes a fork back, it keeps only an agent that was edited.
  const hasLeftItsAgent = earlier !== undefined && (forks || !earlier.isEdited);
  return {
    ...history,
    skill,
    values,
    grants,
    list: allowsAll ? undefined : list,
    allowsAll,
    denied,
    forks,
    agentName,
    agent,
    tools: granted === 'all' ? undefined : toolsBeyond(denied, granted),
    isMigrated: wasForked || hasLeftItsAgent || hasConfinementNotice(skill),
    calls: callGraphOf(workspace),
  };
}

function inChosenPlace(skill: Skill, { loadsAs }: Instructions): Skill {
  const places = [skill.place, ...skill.otherPlaces];
  const place = loadsAs && places.find(({ kind }) => (kind === 'plugin') === (loadsAs === 'plugin'));
  return place ? { ...skill, place, otherPlaces: places.filter((other) => other !== place) } : skill;
}

/** A list under a key such as `allowed_tools`. In a collection, `tools` is another tool's key. */
function misspeltList(skill: Skill, values: Values): Rule[] | undefined {
  const rules = parseRules(values['allowed-tools']);
  const isForeign = skill.place.kind === 'collection' && fieldOf(skill, 'tools') !== undefined;
  return !isForeign && toolsOf(rules).some(isKnownTool) ? rules : undefined;
}

/** The deny list of a forked skill. One that starts agents gets none, as it would take their tools too. */
export function fallbackDenials(declared: Declaration): string[] {
  const tools = [...toolsOf(declared.grants), ...impliedToolsOf(declared)];
  return tools.includes('Agent') && !declared.choice.confineTo ? [] : denyListFor(tools);
}

/** What a generated agent is given beyond the list. Only the guard keeps those tools to their purpose. */
export function impliedToolsOf({ skill, grants, choice, earlier }: Declaration): string[] {
  if (choice.confineTo || choice.guard === false || whyNoGuard(skill.place)) return [];
  const had = earlier && choice.outside !== 'ask' ? grantedTools(valuesOfAgent(earlier.agent)) : [];
  return impliedTools(grants, had === 'all' ? [] : had);
}

/** The rules from which a generated agent's `tools` are made. */
export function agentRulesOf(declared: Declaration): Rule[] {
  return [...declared.grants, ...parseRules(impliedToolsOf(declared))];
}
