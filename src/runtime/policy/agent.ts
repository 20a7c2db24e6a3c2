import { formatStored, isText, optional, type Parsed, parseStored, type Shape, TERMS, type Terms } from './format.ts';
import { frontmatterLines } from './frontmatter.ts';

/** What the guard holds an agent to. It is a comment in the agent's frontmatter, so neither travels without the other. */
export interface AgentTerms extends Terms {
  /** The folder of the agent's skill, from the folder that holds `agents`, with forward slashes. */
  skillDir?: string;
}

export interface AgentPolicy extends AgentTerms {
  /** Format 1 has only `allow` and `skillDir`. It refuses, and leaves tools that take no scope to the agent's `tools`. */
  format: 1 | 2;
}

export const AGENT_POLICY_PREFIX = '# skill-migrate guard: ';

const FORMAT_1 = { allow: TERMS.allow, skillDir: optional(isText) };
const FORMAT_2: Shape<AgentTerms> = { ...TERMS, ...FORMAT_1 };

/** The backticks keep a formatter that takes frontmatter for Markdown, as Biome does, from rewriting `*` and `_`. */
export function agentPolicyLine(terms: AgentTerms): string {
  const json = formatStored(terms, FORMAT_2).replace(
    /[`\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]|(?<=-)-(?=-)/g,
    (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `${AGENT_POLICY_PREFIX}\`${json}\``;
}

/** Returns nothing for an agent that has no policy. */
export function parseAgentPolicy(agentText: string): Parsed<AgentPolicy> | undefined {
  const lines = frontmatterLines(agentText).filter((line) => line.startsWith(AGENT_POLICY_PREFIX));
  if (lines.length === 0) return undefined;
  // Two lines are not JSON.
  const stored = lines.map((line) => line.slice(AGENT_POLICY_PREFIX.length).trim()).join('\n');
  if (stored.startsWith('`')) {
    const { value, fault } = parseStored(stored.slice(1, -1), FORMAT_2);
    return fault ? { fault } : { value: { ...value, format: 2 } };
  }
  const { value, fault } = parseStored<Pick<AgentTerms, 'allow' | 'skillDir'>>(stored, FORMAT_1, 1);
  return fault ? { fault } : { value: { ...value, outside: 'refuse', children: 'free', format: 1 } };
}

/** The policy of an agent, if it has one that can be read. */
export function agentPolicyIn(agentText: string): AgentPolicy | undefined {
  return parseAgentPolicy(agentText)?.value;
}
