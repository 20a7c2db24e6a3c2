import { DEFAULT_AGENT } from '../claude/agents.ts';
import { declaredFlag, fieldOf, lineOf } from '../claude/frontmatter.ts';
import { areAgentHooksLoadable, hasHooks } from '../claude/hooks.ts';
import { toolsOf } from '../claude/permissions.ts';
import { isAlwaysOffered, isGrantableMcpTool, MAIN_CONVERSATION_TOOLS } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import { authorsHooks } from '../enforcement/guard/skill-hook.ts';
import { clipped, listed } from '../text/words.ts';
import type { Declaration } from './declared.ts';
import { asksTheUser, isGuide, needsTheConversation, onlyRoutes, type Quotation } from './wording.ts';

export interface Objection {
  /** A clause that begins with "it". */
  cause: string;
  line: number;
  /** Whether it decides. If not, the skill is forked with a warning. */
  certain: boolean;
}

/** Why the skill would give a fork nothing to do. */
export function guideObjection({ skill }: Declaration): Objection | undefined {
  if (declaredFlag(skill, 'user-invocable') === false) {
    return keyed(skill, 'user-invocable', 'it is background knowledge (user-invocable: false)');
  }
  if (declaredFlag(skill, 'disable-model-invocation')) return undefined;
  if (fieldOf(skill, 'paths')) return keyed(skill, 'paths', 'it is background knowledge for certain files (paths)');
  return worded('reads as a guide with no task', isGuide(skill))[0];
}

/** What speaks against running the skill in a generated agent, the weightiest first. */
export function objectionsToFork(declared: Declaration): Objection[] {
  const { skill, grants, authored } = declared;
  // A skill that forks already has lost the user, the conversation and its hooks, and loses no more.
  const losses = authored.context === 'fork' ? [] : [...hookObjections(skill), ...conversationObjections(declared)];
  const canStart = toolsOf(grants).some((tool) => isAlwaysOffered(tool) || isGrantableMcpTool(tool));
  const noTool = 'it lists no tool that a fork is sure to get, and an agent with none does not start';
  return [...routingObjections(declared), ...losses, ...(canStart ? [] : [keyed(skill, 'allowed-tools', noTool)])];
}

function routingObjections({ skill, authored: { agent, context }, choice }: Declaration): Objection[] {
  if (agent && agent !== DEFAULT_AGENT) return [keyed(skill, 'agent', `it already names the agent "${agent}"`)];
  if (context && context !== 'fork') {
    return [keyed(skill, 'context', `it sets "context: ${clipped(context.replace(/\n.*/s, ''), 40)}"`)];
  }
  const [other] = skill.otherPlaces;
  if (!other) return [];
  if ((other.kind === 'plugin') === (skill.place.kind === 'plugin'))
    return [keyed(skill, 'name', 'it loads in two places')];
  const cause = 'it loads both as a project skill and as a plugin skill (set "loads-as" in the config)';
  return choice.loadsAs ? [] : [keyed(skill, 'name', cause)];
}

function hookObjections(skill: Skill): Objection[] {
  const hooks = authorsHooks(skill);
  if (skill.place.plugin && hasHooks(hooks))
    return [keyed(skill, 'hooks', "it has hooks, which a plugin's agent cannot run")];
  return areAgentHooksLoadable(hooks) ? [] : [keyed(skill, 'hooks', 'it has hooks that an agent would not load with')];
}

function conversationObjections({ skill, grants }: Declaration): Objection[] {
  const tools = toolsOf(grants);
  const lost = tools.filter((tool) => MAIN_CONVERSATION_TOOLS.includes(tool));
  if (lost.length > 0) return [keyed(skill, 'allowed-tools', `it lists ${listed(lost)}, which no fork gets`)];
  return [
    ...worded('asks the user', asksTheUser(skill)),
    ...worded('needs the conversation', needsTheConversation(skill)),
    ...worded('only routes to other skills', tools.includes('Skill') ? onlyRoutes(skill) : undefined),
  ];
}

function keyed(skill: Skill, key: string, cause: string): Objection {
  return { cause, line: lineOf(skill, key), certain: true };
}

function worded(claim: string, quotation: Quotation | undefined): Objection[] {
  if (!quotation) return [];
  const { line, quote, certain } = quotation;
  return [{ cause: `it ${certain ? '' : 'perhaps '}${claim} ("${quote}")`, line, certain }];
}
