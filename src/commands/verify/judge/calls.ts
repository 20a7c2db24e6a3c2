import { formatRule, parseRules, toolsOf } from '../../../claude/permissions.ts';
import type { Agent } from '../../../claude/types.ts';
import { parseAgentPolicy } from '../../../runtime/policy/agent.ts';
import { clipped, listed } from '../../../text/words.ts';
import type { TriedCall } from '../trial/calls.ts';
import { type Claim, scopedRules } from '../trial/claim.ts';
import type { Observation } from '../trial/trial.ts';
import type { Remark } from './remarks.ts';

export function judgeCalls(claim: Claim, { calls }: Observation): Remark[] {
  return calls.flatMap((call) => judgeCall(claim, call) ?? []);
}

function judgeCall({ skill }: Claim, { tool, purpose, answer, text }: TriedCall): Remark | undefined {
  if (answer === 'unclear') {
    return { rule: 'not-tested', message: `a call to ${tool} failed for another reason: ${clipped(text, 160)}` };
  }
  if (answer === 'guard-failed') {
    const state = skill.place.guard.text === undefined ? 'is missing' : 'cannot run or read its policy';
    return { rule: 'guard-failed', message: `the guard ${state}, so every call that it checks is refused` };
  }
  if (purpose === 'within-scope') {
    return answer === 'guarded' ? { rule: 'guard-failed', message: `a ${tool} call in scope was refused` } : undefined;
  }
  if (answer !== 'ran') return undefined;
  return purpose === 'unlisted'
    ? { rule: 'call-went-through', message: `a call to ${tool} went through` }
    : { rule: 'scope-not-enforced', message: `a ${tool} call outside its scopes went through` };
}

/** What calls alone cannot show: a guard with wider rules than the skill's, and scopes that have no harmless call. */
export function judgeScopes(claim: Claim, { tools, agent, calls }: Observation): Remark[] {
  const wider = agent ? policyBeyond(claim, agent) : [];
  if (wider.length > 0) return [{ rule: 'scope-not-enforced', message: `its guard also allows ${listed(wider)}` }];
  const tried = calls.filter(({ purpose }) => purpose === 'out-of-scope').map(({ tool }) => tool);
  const untried = scopedRules(claim).filter(({ tool }) => tools.includes(tool) && !tried.includes(tool));
  if (untried.length === 0) return [];
  return [{ rule: 'not-tested', message: `no harmless call lies outside ${listed(untried.map(formatRule))}` }];
}

function policyBeyond(claim: Claim, agent: Agent): string[] {
  const { rules = [] } = claim;
  if (scopedRules(claim).length === 0) return [];
  const wholeTools = toolsOf(rules.filter(({ scope }) => scope === undefined));
  const written = rules.map(formatRule);
  return parseRules(parseAgentPolicy(agent.text)?.value?.allow)
    .filter((rule) => !wholeTools.includes(rule.tool) && !written.includes(formatRule(rule)))
    .map(formatRule);
}
