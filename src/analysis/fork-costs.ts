import { lineOf } from '../claude/frontmatter.ts';
import { type Rule, toolsOf } from '../claude/permissions.ts';
import { isGrantableMcpTool, isMcpTool, KNOWN_TOOLS, MAIN_CONVERSATION_TOOLS, RETIRED_TOOLS } from '../claude/tools.ts';
import type { Skill } from '../claude/types.ts';
import { listed } from '../text/words.ts';
import { deadRulesOf } from './dead-rules.ts';
import { impliedTools } from './implied-tools.ts';
import { stepsElsewhere } from './needs/elsewhere.ts';
import { unmetInFork } from './needs/in-fork.ts';
import { type Evidence, grantableNeedsOf, isReadable, type SessionNeed, sessionNeedsOf } from './needs/index.ts';

/** Something that speaks against a fork. */
export interface Objection {
  /** A clause that begins with "it". */
  cause: string;
  line: number;
  /** Under `auto` a doubtful one is enough. Of a fork that is made all the same, it sets the tone of the warning. */
  certain: boolean;
}

const SESSION_CLAIMS: Record<SessionNeed['kind'], string> = {
  user: 'asks the user',
  conversation: 'needs the conversation',
  process: 'leaves a process running',
};
/** Tools whose work goes on after the call, and would end with a fork. */
const OUTLIVING_TOOLS = ['CronCreate', 'EnterWorktree', 'Monitor'];

/** What no agent can give the skill: the user, the conversation, a process that outlives it. The certain come first. */
export function sessionCosts(skill: Skill, rules: readonly Rule[]): Objection[] {
  const lost = toolsOf(rules).filter((tool) => MAIN_CONVERSATION_TOOLS.includes(tool));
  if (lost.length > 0) return [keyed(skill, 'allowed-tools', `it lists ${listed(lost)}, which no fork gets`)];
  const costs = sessionNeedsOf(skill).map((need) => quoted(SESSION_CLAIMS[need.kind], need));
  return costs.sort((a, b) => Number(b.certain) - Number(a.certain));
}

/** The first reason to doubt that the list is all that the skill needs. The cheapest tests come first. */
export function doubtAboutList(skill: Skill, rules: readonly Rule[], implied: string[]): Objection | undefined {
  const cause = doubtInRules(rules, implied);
  if (cause) return { ...keyed(skill, 'allowed-tools', cause), certain: false };
  if (!isReadable(skill)) {
    return {
      ...keyed(skill, 'description', 'it is not all in English, or too long, so its needs are unknown'),
      certain: false,
    };
  }
  const unmet = grantableNeedsOf(skill, rules).flatMap((need) => unmetInFork(rules, need) ?? []);
  const need = unmet.find(({ certain }) => certain) ?? unmet[0];
  if (need) return { ...quoted(`needs the unlisted ${listed(need.rules)}`, need), certain: false };
  const handOver = stepsElsewhere(skill);
  return handOver && quoted('takes its steps from another file', handOver);
}

function doubtInRules(rules: readonly Rule[], implied: string[]): string | undefined {
  const tools = toolsOf(rules);
  if (tools.includes('Skill')) return 'it calls other skills, which would have only its tools';
  if (tools.includes('Agent')) return 'it starts agents';
  const outliving = tools.filter((tool) => OUTLIVING_TOOLS.includes(tool));
  if (outliving.length > 0) return `it lists ${listed(outliving)}, whose work would end with the fork`;
  const ungrantable = tools.filter((tool) =>
    isMcpTool(tool) ? !isGrantableMcpTool(tool) : !KNOWN_TOOLS.has(tool) && !RETIRED_TOOLS.has(tool),
  );
  if (ungrantable.length > 0) return `it lists ${listed(ungrantable)}, which no agent is known to get`;
  if (tools.includes('Edit') && !tools.includes('Read')) return 'it lists Edit without Read, which fails in a fork';
  if (impliedTools(rules).includes('Write') && !implied.includes('Write')) {
    return 'it would lose Write, which its scope on Edit approves';
  }
  const [dead] = deadRulesOf(rules);
  return dead && `it lists ${dead.rule.written}, which can never match`;
}

export function keyed(skill: Skill, key: string, cause: string): Objection {
  return { cause, line: lineOf(skill, key), certain: true };
}

export function quoted(claim: string, { line, quote, certain }: Evidence): Objection {
  return { cause: `it ${certain ? '' : 'perhaps '}${claim}${quote && ` ("${quote}")`}`, line, certain };
}
