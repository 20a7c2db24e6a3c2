import picomatch from 'picomatch';
import { formatRule, type Rule } from '../../claude/permissions.ts';
import { coversTool, isMcpTool } from '../../claude/tools.ts';
import { commandMatches, wildcardMatches } from '../../runtime/core/command-rule.ts';
import { fillPlaceholders } from './placeholders.ts';
import type { GrantableNeed, SkillNeed, ToolNeed } from './types.ts';
import { type Shortfall, shortfallOfCommand, shortfallOfScript } from './unmet-commands.ts';

/** The guard passes these whatever the list: reading, questions, plans and to-dos. */
const ALWAYS_PASSED =
  /^(?:Read|Grep|Glob|LSP|AskUserQuestion|E(?:nter|xit)PlanMode|TodoWrite|Task(?:Create|Get|List|Update)|ToolSearch)$/;
/** The other tools that can carry out an action. Bash counts only when it is bare. */
const STAND_INS: Record<string, string[]> = {
  Write: ['Bash'],
  Edit: ['Bash', 'Write'],
  WebFetch: ['Bash'],
};
/** A rule for these programs cannot be the one that runs the tests or installs the packages. */
const RUNS_NO_BUILD = /^(?:git|gh|glab|ls|cat|find|grep|rg|head|tail|wc|echo|date|mkdir|jq|pwd|sort)\b/;
const FETCHES = /^(?:curl|wget)\b/;

/**
 * The need with only the rules that it still lacks, or nothing if the guard would let the skill do it under `rules`.
 * It is certain only if both the need and the lack are.
 */
export function unmetUnder(rules: readonly Rule[], need: GrantableNeed): GrantableNeed | undefined {
  const shortfall = shortfallOf(need, rules);
  return shortfall && { ...need, rules: shortfall.rules, certain: need.certain && shortfall.certain };
}

export function hasBare(rules: readonly Rule[], ...tools: string[]): boolean {
  return rules.some(({ tool, scope }) => scope === undefined && tools.includes(tool));
}

export function hasStandIn(rules: readonly Rule[], need: GrantableNeed): boolean {
  return need.kind === 'command' && rules.some(({ tool }) => tool === need.standIn);
}

function shortfallOf(need: GrantableNeed, rules: readonly Rule[]): Shortfall | undefined {
  if (ALWAYS_PASSED.test(need.tool) || hasStandIn(rules, need)) return undefined;
  if (need.tool === 'Bash' && hasBare(rules, 'Bash', 'PowerShell')) return undefined;
  switch (need.kind) {
    case 'command':
      return shortfallOfCommand(need, rules.map(formatRule));
    case 'file':
      return shortfallOfScript(need, rules.map(formatRule));
    case 'skill':
      return mayCall(need, rules) ? undefined : { rules: need.rules, certain: true };
    case 'tool':
      return shortfallOfTool(need, rules);
  }
}

function mayCall({ name }: SkillNeed, rules: readonly Rule[]): boolean {
  const covers = (scope: string): boolean => !name || wildcardMatches(scope, name) || commandMatches(scope, name);
  return rules.some(({ tool, scope }) => tool === 'Skill' && (scope === undefined || covers(scope.replace(/^\//, ''))));
}

function shortfallOfTool(need: ToolNeed, rules: readonly Rule[]): Shortfall | undefined {
  const { tool, source, path } = need;
  const isAction = source === 'action';
  if (isAction && hasBare(rules, ...(STAND_INS[tool] ?? []))) return undefined;
  const granting = rules.filter((rule) => grants(rule, need));
  if (granting.length === 0) {
    // Edit can make a new file, and an MCP tool may do anything.
    const mayStandIn = (rule: Rule): boolean => isMcpTool(rule.tool) || (tool === 'Write' && rule.tool === 'Edit');
    return { rules: need.rules, certain: !(isAction && rules.some(mayStandIn)) };
  }
  if (!path || granting.some(({ scope }) => scope === undefined || coversPath(scope, path))) return undefined;
  return {
    rules: [`Edit(${path.replace(/<[^>]*>|\$?\{+[^}]*\}+|\[[^\]]*\]|\$\w+/g, '*')})`],
    certain: /^[\w.-]+\//.test(path),
  };
}

function grants({ tool, scope }: Rule, need: ToolNeed): boolean {
  if (need.tool === 'mcp__*') return isMcpTool(tool);
  if (need.tool === 'Bash' && need.source === 'action') return tool === 'Bash' && !RUNS_NO_BUILD.test(scope ?? '');
  if (need.tool === 'WebFetch' && need.source === 'action' && tool === 'Bash') return FETCHES.test(scope ?? '');
  if (tool === 'Edit' && scope !== undefined && need.tool === 'Write') return true;
  return coversTool(tool, need.tool) || wildcardMatches(tool, need.tool);
}

function coversPath(scope: string, path: string): boolean {
  const fromProject = (text: string): string => text.replace(/^(?:\$\{CLAUDE_PROJECT_DIR\}|\.)?\/+/, '');
  const file = fillPlaceholders(fromProject(path)).replace(/\/$/, '/file');
  const pattern = fromProject(scope).replace(/\/$/, '');
  return pattern === '' || picomatch.isMatch(file, [pattern, `${pattern}/**`, `**/${pattern}`], { dot: true });
}
