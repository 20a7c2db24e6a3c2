import { declaredString } from '../claude/frontmatter.ts';
import { agentsInReach, withoutPrefix } from '../claude/routing.ts';
import type { Skill } from '../claude/types.ts';
import { hasConfinementNotice, rulesOfAgent } from '../enforcement/fork/confinement.ts';
import { isCandidateName } from '../enforcement/fork/names.ts';
import { ownershipOf } from '../enforcement/fork/ownership.ts';
import { asGenerated, type GeneratedAgent, type Route } from '../enforcement/fork/stamp.ts';
import { rivalForName, type StoredPolicy, storedPolicyOf } from '../enforcement/guard/of-skill.ts';
import type { Choice } from '../workspace/config/config.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';

/** What the user has decided about a skill, by a flag, in the config or in an earlier run. */
export interface Instructions extends Choice {
  /** Rules that replace `allowed-tools`, from the `sandbox` command. */
  confineTo?: string[];
  /** A hand-written agent to run in, from the `sandbox` command. */
  useAgent?: string;
  /** The user has said that a deny list which looks like ours is ours. */
  adoptsDenyList?: boolean;
}

/** What earlier runs did to a skill. */
export interface History {
  choice: Instructions;
  /** The routing that the author wrote, without what an earlier run put in its place. */
  authored: Route;
  /** Whether the skill's routing is an earlier run's. */
  wasForked: boolean;
  /** The agent that an earlier run generated for this skill. */
  earlier?: GeneratedAgent;
  /** What an earlier run stored for the guard under the skill's name. */
  stored?: StoredPolicy;
  /** The skill that has that name in its place, if it is another. */
  rival?: Skill;
}

/** Tells what the author wrote from what an earlier run added, and recalls what the user chose then. */
export function historyOf(skill: Skill, workspace: Workspace, choice: Instructions): History {
  const written: Route = {
    context: declaredString(skill, 'context')?.trim(),
    agent: declaredString(skill, 'agent'),
    background: declaredString(skill, 'background'),
  };
  const earlier = ownershipOf(workspace).bySkill.get(skill.path);
  const [named] = written.agent ? agentsInReach(skill, written.agent, agentIndexOf(workspace)) : [];
  const name = withoutPrefix(written.agent ?? '');
  // A copy of a migrated skill names an agent that belongs to the original.
  const source = named
    ? asGenerated(named)
    : earlier?.agent.frontmatter.read.newest?.name === name
      ? earlier
      : undefined;
  const hasLostItsAgent = !named && written.context === 'fork' && isCandidateName(skill, name);
  const wasForked = source !== undefined || hasLostItsAgent;
  const stamp = (source ?? (written.agent ? undefined : earlier))?.stamp;
  const isPinned = !source && hasConfinementNotice(skill) && !choice.confineTo;
  const pinned = isPinned && named ? { useAgent: written.agent, confineTo: rulesOfAgent(named) } : undefined;
  const stored = storedPolicyOf(skill, workspace);
  const confinedByGuard = !choice.confineTo && stored?.policy?.confined ? stored.policy.allow : undefined;
  const confineTo = choice.confineTo ?? confinedByGuard ?? pinned?.confineTo ?? stamp?.confinedTo;
  const confinedBy = confinedByGuard || (choice.confineTo && choice.strategy === 'guard') ? 'guard' : 'fork';
  const strategy = choice.strategy ?? (stamp?.forced ? 'fork' : undefined);
  return {
    // No flag and no config widens what the user has confined.
    choice: confineTo
      ? { ...choice, ...pinned, confineTo, strategy: confinedBy, guard: true }
      : { ...choice, strategy },
    authored: wasForked ? (stamp?.had ?? {}) : written,
    wasForked,
    stored,
    rival: rivalForName(skill, workspace),
    // A new confinement cannot live in an agent that is kept as it is, so it gets another.
    earlier: choice.confineTo && earlier?.isEdited ? undefined : earlier,
  };
}
