import { type Draft, isRewritten } from '../../../transforms/draft.ts';
import { routeOf } from '../../../transforms/route-skill.ts';
import { grantedTools } from '../../claude/agents.ts';
import { declaredString } from '../../claude/frontmatter.ts';
import { toolsOf } from '../../claude/permissions.ts';
import { toolsBeyond } from '../../claude/tools.ts';
import type { Agent } from '../../claude/types.ts';
import { compareVersions, firstToRead, SINCE } from '../../claude/versions.ts';
import { readDenyList } from '../../enforcement/deny-list/entries.ts';
import type { Enforcement, SkillResult } from '../../plan/plan.ts';
import { parsePolicy } from '../../runtime/core/policy.ts';

export function toResult(draft: Draft, isChanged: boolean): SkillResult {
  const { skill, decision, agent, grants } = draft;
  const kept = keptAgent(draft);
  const tools = kept ? grantedTools(kept.frontmatter.read.newest) : agent?.tools;
  const isInStep = !isChanged && isRewritten(draft);
  const enforcement = enforcementOf(draft);
  const ownModel = declaredString(skill, 'model');
  const agentModel = kept ? declaredString(kept, 'model') : agent?.model;
  return {
    path: skill.path,
    name: skill.name,
    outcome: isInStep ? 'unchanged' : decision.outcome,
    reason: isInStep ? `Already ${decision.outcome}.` : decision.reason,
    line: decision.line,
    agent: (decision.isFrozen ? declaredString(skill, 'agent') : routeOf(draft).agent) ?? null,
    tools: Array.isArray(tools) ? tools : toolsOf(grants),
    model: (ownModel === 'inherit' ? (agentModel ?? ownModel) : (ownModel ?? agentModel)) ?? null,
    enforcement,
    minVersion: isRewritten(draft) ? minVersionOf(draft) : null,
  };
}

function keptAgent({ earlier, agent }: Draft): Agent | undefined {
  return earlier?.isEdited && earlier.agent.path === agent?.path ? earlier.agent : undefined;
}

function enforcementOf(draft: Draft): Enforcement {
  const { decision, grants, notes, agent } = draft;
  if (draft.hasTightAgent && decision.outcome === 'unchanged') return 'children unrestricted';
  if (decision.outcome === 'deny-listed') return draft.hasTightAgent ? 'own agent' : 'deny list';
  const wasRewritten = draft.wasForked || (decision.isFrozen && readDenyList(draft.skill).backstop.length > 0);
  if (decision.outcome === 'held' && decision.isFrozen && wasRewritten) return 'earlier rewrite';
  if (decision.outcome !== 'forked') return 'nothing';
  if (toolsOf(grants).includes('Agent')) return 'children unrestricted';
  const kept = keptAgent(draft);
  if (kept && agent) {
    const tools = grantedTools(kept.frontmatter.read.newest);
    const isWider = tools === 'all' || toolsBeyond(agent.tools, tools).length > 0;
    if (isWider || agent.policy || parsePolicy(kept.text)) return 'edited agent';
  }
  if (notes.some(({ kind }) => kind === 'scope-open' || kind === 'guard-gap')) return 'tool list, scopes open';
  return agent?.policy ? 'tool list and scopes' : 'tool list';
}

function minVersionOf({ skill, decision, minVersion, hasTightAgent }: Draft): string {
  const { oldest } = skill.frontmatter.faults;
  const ofFrontmatter = oldest && !skill.frontmatter.read.oldest ? firstToRead(oldest.kind) : minVersion;
  const ofFork = skill.place.plugin ? SINCE.pluginFork : SINCE.fork;
  const ofRewrite = decision.outcome === 'forked' || hasTightAgent ? ofFork : SINCE.disallowedTools;
  return ofFrontmatter && compareVersions(ofFrontmatter, ofRewrite) > 0 ? ofFrontmatter : ofRewrite;
}
