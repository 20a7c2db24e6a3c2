import { type Rule, toolsOf } from '../claude/permissions.ts';
import { coversTool } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import { denyListFor } from '../enforcement/deny-list/authorship.ts';
import type { Declaration } from './declared.ts';
import { grantableNeedsOf, skillsCalledBy } from './needs/index.ts';
import { unmetUnder } from './needs/unmet.ts';
import { listOf } from './unmet-needs.ts';

/** What a deny list would take that is needed: by the skill, by one that it calls, or by one that calls it. */
export function costOfDenyList({ skill, grants, calls }: Declaration): { cause: string; line?: number } | undefined {
  const denyList = denyListFor(toolsOf(grants));
  const isDenied = (tool: string): boolean => denyList.some((entry) => coversTool(entry, tool));
  const takenFrom = (other: Skill): string | undefined =>
    toolsOf(listOf(other)).find(isDenied) ?? lostNeed(other, grants, isDenied)?.tool;

  const own = lostNeed(skill, grants, isDenied);
  if (own) return { cause: `it would lose ${own.tool} ("${own.quote}")`, line: own.line };
  const callees = calls.calleesOf(skill);
  for (const { skill: callee, call } of callees) {
    const tool = takenFrom(callee);
    if (tool) return { cause: `"${callee.name}", which it calls, would lose ${tool}`, line: call.line };
  }
  const unknown = skillsCalledBy(skill).find((call) => call.certain && !calls.resolve(call, skill));
  if (unknown) return { cause: 'a skill that it calls would lose the denied tools too', line: unknown.line };
  for (const caller of calls.callersOf(skill)) {
    const tool = takenFrom(caller);
    if (tool) return { cause: `"${caller.name}", which calls it, would lose ${tool} for the rest of the turn` };
  }
  return undefined;
}

function lostNeed(skill: Skill, rules: readonly Rule[], isDenied: (tool: string) => boolean) {
  // The guard would pass Write under `Edit(docs/**)`, and a deny list knows no scopes.
  const unscoped = rules.map(({ tool, written, scope }) => ({
    tool,
    written,
    scope: tool === 'Edit' ? undefined : scope,
  }));
  const lost = grantableNeedsOf(skill, rules).filter((need) => isDenied(need.tool) && unmetUnder(unscoped, need));
  return lost.find(({ certain }) => certain) ?? lost[0];
}
