import { declaredFlag, declaredValue } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { controlFileWriteOf, type GrantableNeed, purposeOf, unmetNeedsIn } from '../needs/index.ts';
import { covers, isGuardable, rulesBeyond } from '../policy/covers.ts';
import { AGENT_POLICY_PREFIX, type Terms } from '../policy/formats.ts';
import { commandMatches, formatRule, parseRule, parseRules, type Rule, toolsOf } from '../policy/rules.ts';
import { listed, listedFirst } from '../text/words.ts';
import { stopsCalls } from './access.ts';
import type { Declaration } from './declaration.ts';
import type { Facts } from './gaps.ts';

const MOST_NAMED = 4;

/** A need with only the rules that the list lacks. */
export type UnmetNeed = GrantableNeed & {
  /** The called skill whose need it is. The line and the quotation are then those of the call. */
  callee?: string;
};

/**
 * What the skill surely needs and its list does not allow, once for each rule that would meet it.
 * A guide or a reference page has none: its commands are samples for other work.
 */
export function unmetNeedsOf({ skill, grants: rules, calls }: Declaration, isForked: boolean): UnmetNeed[] {
  const unmetIn = (subject: Skill): GrantableNeed[] =>
    unmetNeedsIn(subject, rules, { isForked, certainOnly: true }).filter(
      (need) => need.kind !== 'skill' || calls.resolve(need, subject),
    );
  const ofCallees = calls.calleesOf(skill).flatMap(({ skill: callee, call: { line, quote, certain } }) => {
    if (!certain || declaredValue(callee, 'context') === 'fork' || !setsTask(callee)) return [];
    // Under the guard a callee brings its own list, and answers for that. A fork's agent binds it too.
    if (!isForked && listOf(callee).length > 0) return [];
    return unmetIn(callee).map((need): UnmetNeed => ({ ...need, line, quote, callee: callee.name }));
  });
  const unmet = [...unmetIn(skill), ...ofCallees];
  if (unmet.length === 0 || (!isForked && (isGuide(skill) || purposeOf(skill).isReference))) return [];

  const meant = meantRulesOf(rules);
  const seen = new Set<string>();
  return unmet.flatMap((need) => {
    // Where a rule has a slip, the scope that its author meant is all that is missing.
    const fitting = meant.filter(
      ({ scope }) => need.kind !== 'command' || commandMatches(`*${scope?.replace(/[: ]?\*$/, '')}*`, need.sample),
    );
    const asMeant = (rule: string) => fitting.find((mended) => covers(parseRule(rule), mended))?.written ?? rule;
    const fresh = need.rules.map(asMeant).filter((rule) => !seen.has(rule));
    for (const rule of fresh) seen.add(rule);
    return fresh.length > 0 ? { ...need, rules: fresh } : [];
  });
}

export function setsTask(skill: Skill): boolean {
  return !isGuide(skill) && purposeOf(skill).kind === 'task';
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

/** A sentence, if the config's `tools` differs from the list that it replaces, whose author may not know of it. */
export function describeReplacedList({ skill, choice, grants }: Declaration): string | undefined {
  const written = choice.tools && !choice.confineTo ? parseRules(declaredValue(skill, 'allowed-tools')) : [];
  if (written.length === 0) return undefined;
  const [more, fewer] = [rulesBeyond(written, parseRules(choice.tools)), rulesBeyond(grants, written)];
  const differences = Object.entries({ adds: more, 'leaves out': fewer }).flatMap(([verb, rules]) =>
    rules.length > 0 ? `${verb} ${listedFirst(rules.map(formatRule), MOST_NAMED)}` : [],
  );
  return differences[0] && `"tools" in the config replaces this list. It ${differences.join(', and ')}.`;
}

/** A sentence, if the skill lists scopes that the policy in a hand-written or edited agent stops. */
export function describeScopesLostInAgent({ declared, fork, guard, agentGuard = guard }: Facts): string | undefined {
  if (agentGuard?.subject !== 'agent' || !stopsCalls(agentGuard) || fork?.generated?.isEdited === false)
    return undefined;
  const allowed = parseRules(agentGuard.policy?.allow);
  const scoped = declared.grants.filter((rule) => isGuardable(rule) && toolsOf(allowed).includes(rule.tool));
  const lost = rulesBeyond(allowed, scoped).map(formatRule);
  return lost.length > 0
    ? `The line "${AGENT_POLICY_PREFIX.trimEnd()}" in its agent does not allow ${listed(lost)}.`
    : undefined;
}

/** The first place where the skill's text asks for a change that the guard stops whatever the list. */
export function protectedWriteOf(
  skill: Skill,
  outside: Terms['outside'],
): { line: number; message: string } | undefined {
  const write = outside !== 'log' && controlFileWriteOf(skill);
  if (!write) return undefined;
  const answer = outside === 'ask' ? 'so the guard will ask you each time' : 'which the guard refuses';
  return { line: write.line, message: `It changes settings, hooks or agents ("${write.quote}"), ${answer}.` };
}

/** A rule that no call can match. */
export interface DeadRule {
  rule: Rule;
  /** A clause. */
  cause: string;
  /** What its author meant. */
  mended: string;
}

/** What authors write for the skill's folder, and Claude Code leaves as it is. */
const FOLDER_PLACEHOLDER = /(?:\$?\{\{?|<)(?:base|skill)[_ -]?(?:dir|path|root)(?:\}\}?|>)|\$(?:CLAUDE_)?SKILL_DIR\b/gi;

const SLIPS: { tools: RegExp; pattern: RegExp; replacement: string; cause(found: string): string }[] = [
  {
    tools: /^Bash$/,
    pattern: FOLDER_PLACEHOLDER,
    replacement: '$${CLAUDE_SKILL_DIR}',
    cause: (found) => `Claude Code does not expand ${found}`,
  },
  {
    tools: /^Bash$/,
    pattern: /:\*(?= \S)/g,
    replacement: ' *',
    cause: () => '":*" stands for any arguments only at the end',
  },
  {
    tools: /^Bash$/,
    pattern: /^([\w.-]+):(?=[a-z-])/g,
    replacement: '$1 ',
    cause: (found) => `a space goes where "${found}" has a colon`,
  },
  {
    tools: /^WebFetch$/,
    pattern: /^(?!domain:)(?:https?:\/\/)?([\w*.-]+\.[a-z]+)(?:\/\**)?$/gi,
    replacement: 'domain:$1',
    cause: () => 'a WebFetch rule takes only "domain:" and a host',
  },
];

export function deadRulesOf(rules: readonly Rule[]): DeadRule[] {
  return rules.flatMap((rule) => {
    const { tool, scope = '' } = rule;
    const slips = SLIPS.filter(({ tools, pattern }) => tools.test(tool) && scope.search(pattern) !== -1);
    if (!slips[0]) return [];
    const mended = slips.reduce((text, { pattern, replacement }) => text.replace(pattern, replacement), scope);
    const cause = slips[0].cause(scope.match(slips[0].pattern)?.[0] ?? '');
    return { rule, cause, mended: formatRule({ ...rule, scope: mended }) };
  });
}

export function meantRulesOf(rules: readonly Rule[]): Rule[] {
  return deadRulesOf(rules).map(({ mended }) => parseRule(mended));
}

/** Those of its list, and the names for its plugin's own MCP tools that still leave it without them. */
export function deadRulesIn({ list = [], withheld }: Declaration): DeadRule[] {
  const cause = "the tools of a plugin's own server have the plugin in their names";
  return [
    ...deadRulesOf(list),
    ...withheld.map(({ tool, written }) => ({ rule: parseRule(written), cause, mended: tool })),
  ];
}

export function describeDeadRule({ rule, cause }: DeadRule): string {
  return `${formatRule(rule)} can never match, as ${cause}.`;
}
