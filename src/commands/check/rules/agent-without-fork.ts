import { chooseOutcome } from '../../../../transforms/choose-outcome.ts';
import { grantedTools, hasOwnPowers } from '../../../claude/agents.ts';
import { setField } from '../../../claude/frontmatter-edits.ts';
import { AGENT, agentWith, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, severityOfExposure } from '../support/exposure.ts';
import { valuesOfAgent } from '../support/intended.ts';
import { type CheckRule, editing } from '../support/rule.ts';
import { at, type Sandbox } from '../support/sandbox.ts';

export const agentWithoutFork: CheckRule = {
  id: 'agent-without-fork',
  summary: '`agent` does nothing without `context: fork`',
  details: `It is a warning if a deny list holds the skill in the agent's place. \`--fix\` adds the fork if the agent has
a list of tools and nothing shows that the skill needs the conversation or the user.`,
  severity: 'error',
  example: { files: { [SKILL]: skillWith('agent: reader'), [AGENT]: agentWith('tools: Read') } },
  *skill(sandbox) {
    const { skill, agentName, forks, allowsAll } = sandbox;
    if (!agentName || forks) return;
    yield {
      ...at(sandbox, 'agent'),
      severity: allowsAll ? 'warning' : severityOfExposure(sandbox),
      message: `"agent" does nothing without "context: fork", so this skill ${consequenceFor(sandbox)}.`,
      help: 'Set "context: fork", or remove "agent" if the skill needs the conversation.',
      fix: suitsItsAgent(sandbox) ? editing(skill, setField(skill, 'context', 'fork')) : undefined,
    };
  },
};

function suitsItsAgent({ agent, values, draft }: Sandbox): boolean {
  const ofAgent = agent && valuesOfAgent(agent);
  const tools = grantedTools(ofAgent);
  if (tools === 'all' || hasOwnPowers(ofAgent) || values.context || values.hooks) return false;
  // Would the migration fork this skill without a doubt, if it named no agent?
  const grants = [...draft.grants, ...tools.map((tool) => ({ tool, written: tool }))];
  const { decision, notes } = chooseOutcome({ ...draft, grants, authored: {} });
  return decision.outcome === 'forked' && notes.length === 0;
}
