import { clientEntries, clientToolName, formatRule, parseRules, type Rule, toolsOf } from '../claude/permissions.ts';
import { commonRules, isGuardable, rulesBeyond } from '../claude/scopes.ts';
import { acts, toolsBeyond } from '../claude/tools.ts';
import { denyListFor } from '../enforcement/deny-list/authorship.ts';
import type { DenyListBinding } from '../enforcement/deny-list.ts';
import type { ForkBinding } from '../enforcement/fork.ts';
import { type GuardBinding, openingFlawOf } from '../enforcement/guard/binding.ts';
import { impliedTools } from './implied-tools.ts';

/** The mechanisms that are in place for a skill. */
export interface Bindings {
  fork?: ForkBinding;
  guard?: GuardBinding;
  denyList?: DenyListBinding;
}

/** What can be done without the user's yes at the guard's prompt. */
export interface Access {
  /** Nothing else can be used. */
  allowed: Rule[] | 'all';
  /** Where all is allowed, the tools that are taken away. */
  denied: string[];
}

const NO_ACCESS: Access = { allowed: [], denied: [] };

/** `lacked` are the tools that a built-in agent, to which the skill forks, does not have. */
export function accessOfSkill({ fork, guard, denyList }: Bindings, lacked: readonly string[] = []): Access {
  const granted = fork?.tools ?? 'all';
  const byAgent = granted === 'all' ? clientEntries(fork?.values.disallowedTools).map(clientToolName) : [];
  const denied = [...new Set([...(denyList?.denied ?? []), ...byAgent, ...lacked])];
  const offered = granted === 'all' ? undefined : granted.map((tool) => ({ tool, written: tool }));
  const passed = guard && !openingFlawOf(guard) ? rulesPassedBy(guard, offered) : undefined;
  const allowed = offered && passed ? commonRules(offered, passed) : (offered ?? passed);
  if (!allowed) return { allowed: 'all', denied };
  return { allowed: allowed.filter(({ tool }) => toolsBeyond(denied, [tool]).length > 0), denied: [] };
}

/** What the guard lets through unasked. Nothing, if that is everything. */
function rulesPassedBy({ subject, policy }: GuardBinding, offered: Rule[] | undefined): Rule[] | undefined {
  const { allow = [], confined } = policy ?? {};
  const rules = parseRules(allow).map((rule) => (isGuardable(rule) ? rule : { tool: rule.tool, written: rule.tool }));
  // An agent's `tools` decide on all that its policy does not scope.
  if (subject === 'agent') {
    const decided = [...toolsOf(rules), ...impliedTools(rules)];
    return offered && [...rules, ...offered.filter(({ tool }) => !decided.includes(tool))];
  }
  const readsFreely = !confined && !rules.some(({ tool, scope }) => tool === 'Read' && scope);
  const reading = readsFreely ? parseRules(toolsBeyond(toolsOf(rules), ['Read', 'Grep', 'Glob'])) : [];
  return toolsOf(rules).includes('*') ? undefined : [...rules, ...reading];
}

/** The agents that a skill starts have their own tools, less what the skill denies, unless the guard follows them. */
export function accessOfChildren(ofSkill: Access, { guard, denyList }: Bindings): Access {
  if (!canUse(ofSkill, 'Agent')) return NO_ACCESS;
  return bindsChildren(guard) ? ofSkill : { allowed: 'all', denied: denyList?.denied ?? [] };
}

export function bindsChildren(guard: GuardBinding | undefined): boolean {
  return guard?.policy?.children === 'list' && guard.seesChildren && !openingFlawOf(guard);
}

/** Whether the guard restricts the skill itself, and not only an agent that it runs in. */
export function isGuarded({ guard }: Bindings): boolean {
  return guard?.subject === 'skill' && !openingFlawOf(guard);
}

/** Whether any call of the tool can be made. */
export function canUse({ allowed, denied }: Access, tool: string): boolean {
  return allowed === 'all'
    ? toolsBeyond(denied, [tool]).length > 0
    : toolsBeyond(toolsOf(allowed), [tool]).length === 0;
}

/** The tools that act and can be used, though `list` lacks them. */
export function unlistedTools(list: readonly Rule[], { allowed, denied }: Access): string[] {
  const listed = toolsOf(list);
  return allowed === 'all'
    ? toolsBeyond(denied, denyListFor(listed))
    : toolsBeyond(listed, toolsOf(allowed)).filter(acts);
}

/** The rules that `after` allows and `before` did not. `*` stands for every tool that `before` did not name. */
export function gainedRules(before: Access, after: Access): string[] {
  if (before.allowed === 'all') {
    if (after.allowed === 'all') return toolsBeyond(after.denied, before.denied);
    return after.allowed.filter(({ tool }) => !canUse(before, tool)).map(formatRule);
  }
  return after.allowed === 'all' ? ['*'] : rulesBeyond(before.allowed, after.allowed).map(formatRule);
}

/** The scoped rules among what is allowed. */
export function scopesIn({ allowed }: Access): string[] {
  return allowed === 'all' ? [] : allowed.filter(({ scope }) => scope !== undefined).map(formatRule);
}
