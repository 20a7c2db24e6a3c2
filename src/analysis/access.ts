import { clientEntries, clientToolName, formatRule, parseRules, type Rule, toolsOf } from '../claude/permissions.ts';
import { isGuardable, rulesBeyond } from '../claude/scopes.ts';
import { acts, toolsBeyond } from '../claude/tools.ts';
import { type DenyListBinding, denyListFor } from '../enforcement/deny-list.ts';
import type { ForkBinding } from '../enforcement/fork.ts';
import { type GuardBinding, openingFlawOf } from '../enforcement/guard.ts';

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

export function accessOfSkill({ fork, guard, denyList }: Bindings): Access {
  const denied = denyList?.denied ?? [];
  if (!fork) return { allowed: 'all', denied };
  if (fork.tools === 'all')
    return { allowed: 'all', denied: [...denied, ...clientEntries(fork.values.disallowedTools).map(clientToolName)] };
  const scopes = guard && !openingFlawOf(guard) ? parseRules(guard.policy?.allow).filter(isGuardable) : [];
  const allowed = toolsBeyond(denied, fork.tools).flatMap((tool) => {
    const ofTool = scopes.filter((rule) => rule.tool === tool);
    return ofTool.length > 0 ? ofTool : { tool, written: tool };
  });
  return { allowed, denied: [] };
}

/** The agents that a skill starts have their own tools, less what the skill denies. */
export function accessOfChildren(ofSkill: Access, { denyList }: Bindings): Access {
  return canUse(ofSkill, 'Agent') ? { allowed: 'all', denied: denyList?.denied ?? [] } : NO_ACCESS;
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
  if (before.allowed === 'all') return before.denied.filter((tool) => canUse(after, tool));
  return after.allowed === 'all' ? ['*'] : rulesBeyond(before.allowed, after.allowed).map(formatRule);
}
