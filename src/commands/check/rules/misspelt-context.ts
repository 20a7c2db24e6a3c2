import { fieldOf } from '../../../claude/frontmatter.ts';
import { setField } from '../../../claude/frontmatter-edits.ts';
import { saysFork } from '../../../claude/keys.ts';
import { AGENT, agentWith, forked, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor } from '../support/exposure.ts';
import { at, type CheckRule, editing } from '../support/rule.ts';

export const misspeltContext: CheckRule = {
  id: 'misspelt-context',
  summary: '`context` is nearly `fork`',
  details: `Any other value, \`Fork\` included, runs the skill in the main conversation. It is a warning if the skill names
no agent, or is guarded. \`--fix\` writes \`fork\`.`,
  severity: 'error',
  example: {
    files: { [SKILL]: skillWith('context: Fork', 'agent: reader'), [AGENT]: agentWith('tools: Read') },
    passing: forked(['tools: Read']),
  },
  *skill(declared) {
    const { skill, forks, values, agentName } = declared;
    if (!forks || saysFork(values.context) || fieldOf(skill, 'context')?.isLoose) return;
    yield {
      ...at(declared, 'context'),
      severity: agentName && !declared.stored ? 'error' : 'warning',
      message: `Only "fork" forks, so this skill stays in the conversation and ${consequenceFor({ ...declared, forks: false })}.`,
      help: 'Write "context: fork".',
      fix: fieldOf(skill, 'context') && editing(skill, setField(skill, 'context', 'fork')),
    };
  },
};
