import { forkTools } from '../../claude/agents.ts';
import { formatRule, isKnownTool, listEntries, parseRules, type Rule } from '../../claude/permissions.ts';
import { isGuardable } from '../../claude/scopes.ts';
import { KNOWN_TOOLS, MAIN_CONVERSATION_TOOLS } from '../../claude/tools.ts';
import { didYouMean } from '../../text/nearest.ts';

/** Why a list that the user typed cannot be enforced as it is, if so. Claude Code would ignore the fault. */
export function toolsProblem(list: string): string | undefined {
  const rules = parseRules(list);
  if (rules.length === 0) return 'Name at least one tool.';
  return rules.map(ruleProblem).find((problem) => problem !== undefined) ?? overriddenScopeProblem(list, rules);
}

/** Whoever types a scope means a limit, which the bare tool beside it would lift without a word. */
function overriddenScopeProblem(list: string, rules: readonly Rule[]): string | undefined {
  const whole = rules.filter(({ scope }) => scope === undefined).map(({ tool }) => tool);
  const scoped = listEntries(list)
    .flatMap((entry) => parseRules(entry))
    .find(({ tool, scope }) => scope !== undefined && whole.includes(tool));
  return (
    scoped &&
    `"${scoped.tool}" grants the whole tool, so ${formatRule(scoped)} would limit nothing. Keep one of the two.`
  );
}

/** The same for a skill's limit, which may also name what only the main conversation has: the guard then enforces it. */
export function limitProblem(list: string): string | undefined {
  const rules = parseRules(list).filter(({ tool }) => !MAIN_CONVERSATION_TOOLS.includes(tool));
  return rules.map(ruleProblem).find((problem) => problem !== undefined);
}

function ruleProblem(rule: Rule): string | undefined {
  const { tool, scope } = rule;
  if (tool === '*') return '"*" grants every tool, which is no sandbox.';
  if (!isKnownTool(tool)) return `"${tool}" is no known tool.${didYouMean(tool, KNOWN_TOOLS)}`;
  if (forkTools([rule]).length === 0) {
    return tool.includes('*')
      ? `"${tool}" grants nothing. Name one MCP tool, or a whole server as mcp__server.`
      : `No agent gets ${tool}.`;
  }
  return scope === undefined || isGuardable(rule) ? undefined : `The scope of ${formatRule(rule)} cannot be enforced.`;
}
