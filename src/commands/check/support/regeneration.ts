import { addBackstop } from '../../../../transforms/add-backstop.ts';
import { addGuard } from '../../../../transforms/add-guard.ts';
import { carryHooks } from '../../../../transforms/carry-hooks.ts';
import { chooseModel } from '../../../../transforms/choose-model.ts';
import { chooseName } from '../../../../transforms/choose-name.ts';
import type { Draft } from '../../../../transforms/draft.ts';
import { renderAgent } from '../../../../transforms/render-agent.ts';
import { grantedTools } from '../../../claude/agents.ts';
import { parseRules } from '../../../claude/permissions.ts';
import { rulesBeyond } from '../../../claude/scopes.ts';
import { toolsBeyond } from '../../../claude/tools.ts';
import { parsePolicy } from '../../../runtime/core/policy.ts';
import { spliceBetween } from '../../../text/splice.ts';
import type { RuleContext } from './context.ts';
import { valuesOfAgent } from './intended.ts';
import type { Fix } from './rule.ts';
import type { Sandbox } from './sandbox.ts';

/** The agent that the migration would now give a skill which runs in its own generated agent, unedited. */
export function redraft({ draft, agent, allowsAll, forks }: Sandbox, { context }: RuleContext): Draft | undefined {
  const { earlier, choice } = draft;
  if (!earlier || earlier.isEdited || earlier.agent.path !== agent?.path || !forks) return undefined;
  if (allowsAll || draft.grants.length === 0) return undefined;
  const kept: Draft = {
    ...draft,
    choice: earlier.stamp.unguarded ? { ...choice, guard: false } : choice,
    decision: { outcome: 'forked', reason: '', line: 1, isForced: earlier.stamp.forced },
  };
  const steps = [chooseName, chooseModel, carryHooks, addGuard];
  const wanted = steps.reduce((current, step) => step(current, context), kept);
  // The migration names an agent after its file, and renaming one is no repair.
  return wanted.agent?.name === valuesOfAgent(agent).name ? wanted : undefined;
}

/** Generates the skill's agent and backstop again, if they then grant nothing that they do not grant now. */
export function regeneration(sandbox: Sandbox, survey: RuleContext): Fix | undefined {
  const { skill, agent } = sandbox;
  const draft = redraft(sandbox, survey);
  const { agent: wanted, edits = [] } = draft ? addBackstop(renderAgent(draft, survey.context)) : {};
  if (!agent || wanted?.text === undefined || wanted.path !== agent.path) return undefined;
  const tools = grantedTools(valuesOfAgent(agent));
  const policy = parsePolicy(agent.text);
  const isWider =
    (tools !== 'all' && toolsBeyond(tools, wanted.tools).length > 0) ||
    (policy && rulesBeyond(parseRules(policy.allow), parseRules(wanted.policy?.allow ?? wanted.tools)).length > 0);
  if (isWider || wanted.tools.length === 0) return undefined;
  return {
    edits: [
      { file: agent, splices: [spliceBetween(agent.text, wanted.text)] },
      { file: skill, splices: edits },
    ],
    place: skill.place,
  };
}
