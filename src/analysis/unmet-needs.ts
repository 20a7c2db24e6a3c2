import { declaredFlag, declaredValue } from '../claude/frontmatter.ts';
import { parseRules, type Rule } from '../claude/permissions.ts';
import type { Skill } from '../claude/types.ts';
import { listed } from '../text/words.ts';
import type { Declaration } from './declared.ts';
import { unmetInFork } from './needs/in-fork.ts';
import { type GrantableNeed, grantableNeedsOf, purposeOf } from './needs/index.ts';
import { unmetUnder } from './needs/unmet.ts';

/** A need with only the rules that the list lacks. */
export type UnmetNeed = GrantableNeed & {
  /** The called skill whose need it is. The line and the quotation are then those of the call. */
  callee?: string;
};

/**
 * What the skill surely needs and its list does not allow, once for each rule that would meet it.
 * A guide has none: its commands are samples for other work.
 */
export function unmetNeedsOf({ skill, grants: rules, calls }: Declaration, isForked: boolean): UnmetNeed[] {
  const judge = isForked ? unmetInFork : unmetUnder;
  const unmetIn = (subject: Skill, allowed: readonly Rule[]): GrantableNeed[] =>
    grantableNeedsOf(subject, allowed).flatMap((need) => (need.certain && judge(allowed, need)) || []);

  const ofCallees = calls.calleesOf(skill).flatMap(({ skill: callee, call: { line, quote, certain } }) => {
    if (!certain || declaredValue(callee, 'context') === 'fork' || isGuide(callee)) return [];
    // Under the guard a callee brings its own list, and answers for that. A fork's agent binds it too.
    if (!isForked && listOf(callee).length > 0) return [];
    return unmetIn(callee, rules).map((need): UnmetNeed => ({ ...need, line, quote, callee: callee.name }));
  });
  const unmet = onceForEachRule([...unmetIn(skill, rules), ...ofCallees].filter(({ certain }) => certain));
  return unmet.length > 0 && !isForked && isGuide(skill) ? [] : unmet;
}

export function isGuide(skill: Skill): boolean {
  return declaredFlag(skill, 'user-invocable') === false || purposeOf(skill).kind === 'guide';
}

export function listOf(skill: Skill): Rule[] {
  return parseRules(declaredValue(skill, 'allowed-tools')).filter(({ tool }) => tool !== '*');
}

export function describeUnmetNeed({ rules, quote, callee }: UnmetNeed): string {
  return callee
    ? `It calls "${callee}", which needs ${listed(rules)}, and the list does not allow that.`
    : `It needs ${listed(rules)} ("${quote}"), and the list does not allow that.`;
}

function onceForEachRule(needs: UnmetNeed[]): UnmetNeed[] {
  // "Run the tests" needs all of Bash only while no command says how.
  const hasCommand = needs.some(
    (need) => need.kind === 'command' && need.source !== 'prose' && !need.rules.includes('Bash'),
  );
  const seen = new Set<string>(hasCommand ? ['Bash'] : []);
  return needs.flatMap((need) => {
    const rules = need.rules.filter((rule) => !seen.has(rule));
    for (const rule of rules) seen.add(rule);
    return rules.length > 0 ? { ...need, rules } : [];
  });
}
