import { hasOwnPowers } from '../../claude/agents.ts';
import { whollyDenied } from '../../claude/permissions.ts';
import { type AgentIndex, indexAgents, routingOf } from '../../claude/routing.ts';
import { toolsBeyond } from '../../claude/tools.ts';
import type { Agent, Skill } from '../../claude/types.ts';
import { denyListKey } from '../../enforcement/deny-list/entries.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/** What the newest client lets a skill do. */
interface Reach {
  agent?: Agent;
  tools: string[] | 'all';
  denied: string[];
}

/** The files of the skills that can do more in `after`, and of their agents. Both list the same skills. */
export function widenedFiles(before: Workspace, after: Workspace): Set<string> {
  const [agentsBefore, agentsAfter] = [indexAgents(before.agents), indexAgents(after.agents)];
  const files = after.skills.flatMap((skill, index) => {
    const was = reachOf(before.skills[index] ?? skill, agentsBefore);
    const is = reachOf(skill, agentsAfter);
    return isWider(is, was) ? [skill.path, is.agent?.path, was.agent?.path] : [];
  });
  return new Set(files.filter((file) => file !== undefined));
}

function reachOf(skill: Skill, agents: AgentIndex): Reach {
  const routing = routingOf(skill, agents, 'newest');
  const denied = whollyDenied(skill.frontmatter.read.newest?.[denyListKey(skill)]);
  if (routing.kind !== 'agent') return { tools: 'all', denied };
  return { agent: routing.agent, tools: routing.tools === 'all' ? 'all' : toolsBeyond(denied, routing.tools), denied };
}

function isWider(is: Reach, was: Reach): boolean {
  const hasPowers = ({ agent }: Reach): boolean => hasOwnPowers(agent?.frontmatter.read.newest);
  if ((hasPowers(is) && !hasPowers(was)) || toolsBeyond(is.denied, was.denied).length > 0) return true;
  return was.tools !== 'all' && (is.tools === 'all' || toolsBeyond(was.tools, is.tools).length > 0);
}
