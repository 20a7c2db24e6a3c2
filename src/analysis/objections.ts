import { DEFAULT_AGENT } from '../claude/agents.ts';
import { declaredFlag, fieldOf } from '../claude/frontmatter.ts';
import { hasHooks } from '../claude/hooks.ts';
import { toolsOf } from '../claude/permissions.ts';
import { reservedForPlugins } from '../claude/settings.ts';
import { isAlwaysOffered, isGrantableMcpTool } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import { authorsHooks } from '../enforcement/guard/skill-hook.ts';
import { clipped } from '../text/words.ts';
import { type Declaration, impliedToolsOf } from './declared.ts';
import { doubtAboutList, keyed, type Objection, quoted, sessionCosts } from './fork-costs.ts';
import { purposeOf } from './needs/index.ts';

/** Why the skill would give a fork nothing to do. */
export function guideObjection({ skill }: Declaration): Objection | undefined {
  if (declaredFlag(skill, 'user-invocable') === false) {
    return keyed(skill, 'user-invocable', 'it is background knowledge (user-invocable: false)');
  }
  if (declaredFlag(skill, 'disable-model-invocation')) return undefined;
  if (fieldOf(skill, 'paths')) return keyed(skill, 'paths', 'it is background knowledge for certain files (paths)');
  const { kind, ...evidence } = purposeOf(skill);
  return kind === 'guide' ? quoted('reads as a guide with no task', { ...evidence, certain: true }) : undefined;
}

/** What speaks against running the skill in a generated agent, the weightiest first. */
export function objectionsToFork(declared: Declaration): Objection[] {
  const { skill, grants, authored } = declared;
  // A skill that forks already has lost the user, the conversation and its hooks, and loses no more.
  const losses = authored.context === 'fork' ? [] : [...hookObjections(skill), ...sessionCosts(skill, grants)];
  const canStart = toolsOf(grants).some((tool) => isAlwaysOffered(tool) || isGrantableMcpTool(tool));
  const noTool = 'it lists no tool that a fork is sure to get, and an agent with none does not start';
  return [...routingObjections(declared), ...losses, ...(canStart ? [] : [keyed(skill, 'allowed-tools', noTool)])];
}

/** A fork fails in silence, so a new one takes evidence: of a task, and of a list that is all that the task needs. */
export function doubtAboutFork(declared: Declaration): Objection | undefined {
  const { skill, grants, authored } = declared;
  if (authored.context === 'fork') return undefined;
  const { kind, ...evidence } = purposeOf(skill);
  return (
    doubtAboutList(skill, grants, impliedToolsOf(declared)) ??
    (kind === 'task' ? undefined : quoted('sets no task', { ...evidence, certain: false }))
  );
}

function routingObjections({ skill, authored: { agent, context }, choice }: Declaration): Objection[] {
  if (agent && agent !== DEFAULT_AGENT) return [keyed(skill, 'agent', `it already names the agent "${agent}"`)];
  if (context && context !== 'fork') {
    return [keyed(skill, 'context', `it sets "context: ${clipped(context.replace(/\n.*/s, ''), 40)}"`)];
  }
  const policy = !skill.place.plugin && reservedForPlugins(skill.place.settings, 'agents');
  if (policy) return [keyed(skill, 'name', `"${policy.key}" in the managed settings lets only plugins have agents`)];
  const [other] = skill.otherPlaces;
  if (!other) return [];
  if ((other.kind === 'plugin') === (skill.place.kind === 'plugin'))
    return [keyed(skill, 'name', 'it loads in two places')];
  const cause = 'it loads both as a project skill and as a plugin skill (set "loads-as" in the config)';
  return choice.loadsAs ? [] : [keyed(skill, 'name', cause)];
}

/** A copy in the agent ends with the fork, and is skipped in a plugin or an untrusted folder. */
function hookObjections(skill: Skill): Objection[] {
  return hasHooks(authorsHooks(skill)) ? [keyed(skill, 'hooks', 'it has hooks, which do not fire in a fork')] : [];
}
