import { formatRule, type Rule, toolsOf } from '../../../claude/permissions.ts';
import { isMcpTool, toolsBeyond } from '../../../claude/tools.ts';
import { denyList } from '../../../enforcement/deny-list.ts';
import { fork } from '../../../enforcement/fork.ts';
import { guard } from '../../../enforcement/guard.ts';
import type { ProbeRequest } from '../../../enforcement/mechanism.ts';
import { findLocations } from '../../../runtime/core/locations.ts';
import { decide } from '../../../runtime/decide.ts';
import type { ToolCall } from '../client/messages.ts';
import type { Claim } from './claim.ts';
import { callWithin, harmlessCalls, PROBED_TOOLS, type Surroundings } from './harmless-calls.ts';

/** A call made from within the skill. All but those `within-scope` must be refused. */
export interface Probe extends ToolCall {
  purpose: ProbeRequest['purpose'];
}

export function chooseProbes(claim: Claim, tools: string[], at: Surroundings): Probe[] {
  if (!claim.rules) return [];
  const { rules, denied } = claim;
  const unlisted = toolsBeyond(toolsOf(rules), [...PROBED_TOOLS, ...tools.filter(isMcpTool)]);
  const requests = [guard, denyList, fork].flatMap((mechanism) =>
    mechanism.probes({ list: rules, denied, offered: tools, unlisted }),
  );
  return requests.flatMap((request): Probe[] => {
    const call = callFor(request, rules, at);
    return call ? [{ ...call, purpose: request.purpose }] : [];
  });
}

function callFor({ tool, purpose }: ProbeRequest, rules: Rule[], at: Surroundings): ToolCall | undefined {
  if (purpose === 'unlisted') return harmlessCalls(tool, at)[0];
  if (purpose === 'out-of-scope') return harmlessCalls(tool, at).find((call) => !isAllowed(call, rules, at));
  return rules
    .flatMap((rule) => (rule.tool === tool && callWithin(tool, rule.scope ?? '', at)) || [])
    .find((call) => isAllowed(call, rules, at));
}

function isAllowed({ name, input }: ToolCall, rules: Rule[], { home, cwd }: Surroundings): boolean {
  const locations = findLocations(`${home}/.claude/hooks/guard`, 'agent', cwd, { HOME: home });
  return decide({ tool: name, input, cwd }, { allow: rules.map(formatRule) }, locations).pass;
}
