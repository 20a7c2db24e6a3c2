import { formatRule, isKnownTool, parseRules, type Rule } from '../../claude/permissions.ts';
import { isGuardable } from '../../claude/scopes.ts';
import { KNOWN_TOOLS } from '../../claude/tools.ts';
import { forkTools } from '../../enforcement/fork/agent-file.ts';
import { didYouMean } from '../../text/nearest.ts';

/** The tools that the questions offer, with what each can do. */
export const OFFERED_TOOLS: [tool: string, ability: string][] = [
  ['Read', 'read any file'],
  ['Grep', 'search in files'],
  ['Glob', 'find files by name'],
  ['Edit', 'change files (needs Read)'],
  ['Write', 'create and overwrite files'],
  ['NotebookEdit', 'change Jupyter notebooks'],
  ['WebSearch', 'search the web'],
  ['WebFetch', 'fetch any URL, and so send data out'],
  ['Bash', 'run any command; to allow only some, see the next question'],
  ['Skill', 'call other skills'],
  ['Agent', 'start agents, which are not held to this list'],
];

/** Why a list that the user typed cannot be enforced as it is, if so. Claude Code would ignore the fault. */
export function toolsProblem(list: string): string | undefined {
  const rules = parseRules(list);
  if (rules.length === 0) return 'Name at least one tool.';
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
