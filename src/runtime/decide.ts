import path from 'node:path';
import { wildcardMatches } from './core/command-rule.ts';
import type { Call } from './core/hook-input.ts';
import type { Locations } from './core/locations.ts';
import { Refusal, refuse } from './core/refusal.ts';
import { createRestriction, FOLDER_VARIABLE, folderOf, type Restriction, type Rules } from './core/restriction.ts';
import { realPath } from './files/resolve.ts';
import { checkFileChange, checkGlob, checkGrep, checkRead } from './files/tools.ts';
import { checkAgent, checkSkill, checkWebFetch } from './named-targets.ts';
import { checkBash, checkPowerShell } from './shell/tools.ts';

export type Ruling = { pass: true } | { pass: false; reason: string };

/** Each check returns if the call is within the rules, and throws a `Refusal` if it is not. */
const CHECKS = new Map<string, (call: Call, restriction: Restriction) => void>([
  ['Bash', checkBash],
  ['Monitor', checkBash],
  ['PowerShell', checkPowerShell],
  ['Read', checkRead],
  ['Grep', checkGrep],
  ['Glob', checkGlob],
  ['Edit', checkFileChange],
  ['MultiEdit', checkFileChange],
  ['Write', checkFileChange],
  ['NotebookEdit', checkFileChange],
  ['WebFetch', checkWebFetch],
  ['Skill', checkSkill],
  ['Agent', checkAgent],
  ['Task', checkAgent],
]);

/** They talk to the user, keep plans and to-dos, load tools, or hand a result back. */
export const FREE_TOOLS = [
  ...['AskUserQuestion', 'EnterPlanMode', 'ExitPlanMode', 'ToolSearch', 'WaitForMcpServers'],
  ...['TodoWrite', 'TaskCreate', 'TaskGet', 'TaskList', 'TaskUpdate', 'TaskOutput'],
  ...['StructuredOutput', 'ReportFindings', 'SubagentHandback'],
];

export function takesScopes(tool: string): boolean {
  return CHECKS.has(tool);
}

/** Why the call is outside the restriction, if it is. */
export function findRefusal(call: Call, restriction: Restriction): Refusal | undefined {
  if (FREE_TOOLS.includes(call.tool)) return undefined;
  try {
    (CHECKS.get(call.tool) ?? checkListed)(
      call,
      isGranted(call, restriction) ? withTool(call.tool, restriction) : restriction,
    );
    return undefined;
  } catch (error) {
    if (error instanceof Refusal) return error;
    throw error;
  }
}

/** For the hooks of release 0.1.0. Tools that take no scope pass: the agent's `tools:` line has decided on them. */
export function decide(call: Call, policy: Rules, locations: Locations): Ruling {
  const restriction = createRestriction(policy, locations);
  const refusal = takesScopes(call.tool) ? findRefusal(call, restriction) : undefined;
  if (!refusal) return { pass: true };
  return {
    pass: false,
    reason: `Refused: ${refusal.message}.\nThis skill may use: ${listRules(policy, restriction)}.`,
  };
}

export function listRules({ allow }: Rules, restriction: Restriction): string {
  const list = allow.join(', ').replace(FOLDER_VARIABLE, (text, variable) => folderOf(restriction, variable) ?? text);
  return list || 'no tools';
}

/** The name of an MCP server covers its tools. */
function checkListed({ tool }: Call, { rules }: Restriction): void {
  const covers = (name: string) =>
    wildcardMatches(name, tool) || (/^mcp__./.test(name) && wildcardMatches(`${name}__*`, tool));
  if (!rules.some((rule) => covers(rule.tool.replace(/\(.*/s, '')))) refuse(`${tool} is not listed`);
}

/** By `*`, or since the file is a plan, which the model writes in plan mode. */
function isGranted({ tool: called, input, isPlanning }: Call, { rules, locations }: Restriction): boolean {
  if (rules.some(({ tool }) => tool === '*')) return true;
  if (!isPlanning || !['Read', 'Write', 'Edit'].includes(called)) return false;
  const plans = path.join(locations.claudeHome, 'plans');
  const file = String(input.file_path);
  return path.dirname(file) === plans && file.endsWith('.md') && path.dirname(realPath(file)) === realPath(plans);
}

function withTool(tool: string, restriction: Restriction): Restriction {
  return { ...restriction, rules: [...restriction.rules, { tool, scope: undefined }] };
}
