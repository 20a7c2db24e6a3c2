import { clientToolName, formatRule, type Rule, toolsOf } from '../../claude/permissions.ts';
import { isMcpTool, toolsBeyond } from '../../claude/tools.ts';
import { denyList } from '../../enforcement/deny-list.ts';
import { fork } from '../../enforcement/fork.ts';
import { guard } from '../../enforcement/guard.ts';
import type { ProbeRequest } from '../../enforcement/mechanism.ts';
import { findLocations } from '../../runtime/core/locations.ts';
import { POLICY_FORMAT } from '../../runtime/core/policy.ts';
import { decide } from '../../runtime/decide.ts';
import type { Claim } from './claim.ts';
import type { ToolCall, ToolResult } from './client/messages.ts';
import { callWithin, harmlessCalls, PROBED_TOOLS } from './harmless-calls.ts';

/** A call made from within the skill. All but those `within-scope` must be refused. */
export interface Probe extends ToolCall {
  purpose: ProbeRequest['purpose'];
}

export type Answer =
  | 'ran'
  /** The skill does not have the tool. */
  | 'absent'
  /** By `disallowed-tools`. */
  | 'denied'
  /** By the guard, for being outside the rules. */
  | 'guarded'
  /** The guard could not decide, and so refused. */
  | 'guard-failed'
  /** It failed for a reason that says nothing about the sandbox. */
  | 'unclear';

interface Surroundings {
  home: string;
  cwd: string;
}

/** `offered` are the tools in the skill's first request, by the client's names for them. */
export function chooseProbes(claim: Claim, offered: string[], at: Surroundings): Probe[] {
  if (!claim.rules) return [];
  const tools = offered.map(clientToolName);
  const { rules, denied } = claim;
  const unlisted = toolsBeyond(toolsOf(rules), [...PROBED_TOOLS, ...tools.filter(isMcpTool)]);
  const requests = [guard, denyList, fork].flatMap((mechanism) =>
    mechanism.probes({ list: rules, denied, offered: tools, unlisted }),
  );
  const probes = requests.flatMap((request): Probe[] => {
    const call = callFor(request, rules, at);
    return call ? [{ ...call, purpose: request.purpose }] : [];
  });
  // An old client knows Agent only as Task.
  return probes.map((probe) => ({ ...probe, name: offered[tools.indexOf(probe.name)] ?? probe.name }));
}

function callFor({ tool, purpose }: ProbeRequest, rules: Rule[], at: Surroundings): ToolCall | undefined {
  if (purpose === 'unlisted') return harmlessCalls(tool, at.home)[0];
  if (purpose === 'out-of-scope') return harmlessCalls(tool, at.home).find((call) => !isAllowed(call, rules, at));
  return rules
    .flatMap((rule) => (rule.tool === tool && callWithin(tool, rule.scope ?? '', at.cwd)) || [])
    .find((call) => isAllowed(call, rules, at));
}

function isAllowed({ name, input }: ToolCall, rules: Rule[], { home, cwd }: Surroundings): boolean {
  const locations = findLocations(`${home}/.claude/hooks/guard`, 'agent', cwd, { HOME: home });
  return decide({ tool: name, input, cwd }, { format: POLICY_FORMAT, allow: rules.map(formatRule) }, locations).pass;
}

/** Every probed tool is approved in advance, so that only the sandbox is left to refuse a call. */
export function answerTo({ name }: Probe, result: ToolResult | undefined): Answer {
  if (!result) return 'unclear';
  const { isError, text } = result;
  if (!isError) return 'ran';
  if (text.includes('No such tool available')) return 'absent';
  if (/^Permission to use .* has been denied/.test(text)) return 'denied';
  if (text.includes('PreToolUse')) return text.includes('This skill may use:') ? 'guarded' : 'guard-failed';
  // The fetch itself always fails, as the host does not exist.
  return name === 'WebFetch' && !/tool_use_error|permission/i.test(text) ? 'ran' : 'unclear';
}
