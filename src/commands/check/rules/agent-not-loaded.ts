import { hasOwnPowers, type LoadFault, whyNotLoaded } from '../../../claude/agents.ts';
import { setField, yamlText } from '../../../claude/frontmatter-edits.ts';
import { valuesOfAgent } from '../../../claude/keys.ts';
import type { Agent } from '../../../claude/types.ts';
import { type AgentInUse, affected, inAgent } from '../support/agent-in-use.ts';
import { AGENT, forked } from '../support/example.ts';
import { consequenceFor } from '../support/exposure.ts';
import { type CheckRule, editing, type Problem } from '../support/rule.ts';

export const agentNotLoaded: CheckRule = {
  id: 'agent-not-loaded',
  summary: 'Claude Code passes over the agent',
  details: `Outside a plugin an agent needs a \`name\` that is text without a colon, a \`description\`, and well-formed
\`hooks\` if it has any. Its file must end in \`.md\` and be 1 MiB at most. \`--fix\` adds a missing name or description to an agent that a skill forks to.`,
  severity: 'error',
  example: {
    files: { ...forked([]), [AGENT]: '---\nname: reader\ntools: Read\n---\n' },
    passing: forked(['tools: Read']),
  },
  *agent(subject) {
    const { agent, users } = subject;
    const fault =
      agent.plugin || agent.frontmatter.faults.newest ? undefined : whyNotLoaded(asDeclared(agent), 'newest');
    if (!fault) return;
    const [user] = users;
    const consequence = user ? ` So ${affected(subject)} ${consequenceFor({ ...user, agent: undefined })}.` : '';
    yield {
      ...inAgent(agent, fault.key ?? 'name'),
      message: `Claude Code does not load this agent: ${fault.cause}.${consequence}`,
      ...remedy(subject, fault),
    };
  },
};

function remedy(
  { agent, values, users: [user] }: AgentInUse,
  { kind, key = 'name' }: LoadFault,
): Pick<Problem, 'help' | 'fix'> {
  if (kind === 'extension') return { help: 'Rename the file so that it ends in ".md".' };
  if (kind === 'size') return { help: 'Move part of its prompt to a file that it reads.' };
  if (kind === 'hooks') {
    return { help: 'Under "hooks", an event lists { matcher, hooks: [{ type, command }] }. Keep hooks nowhere else.' };
  }
  const value = user && (key === 'name' ? user.agentName : `Runs the /${user.skill.id} skill. Not for direct use.`);
  const isMissing = agent.frontmatter.range && (values[key] ?? '') === '';
  return {
    help: 'Give it frontmatter with a "name" that is text without a colon, and a "description".',
    fix:
      value && isMissing && !hasOwnPowers(values) ? editing(agent, setField(agent, key, yamlText(value))) : undefined,
  };
}

function asDeclared(agent: Agent): Agent {
  const values = agent.frontmatter.range && valuesOfAgent(agent);
  return { ...agent, frontmatter: { ...agent.frontmatter, read: { oldest: values, newest: values }, faults: {} } };
}
