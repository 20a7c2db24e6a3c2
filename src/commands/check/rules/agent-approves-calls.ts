import { inAgent } from '../support/agent-in-use.ts';
import { forked } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';

export const agentApprovesCalls: CheckRule = {
  id: 'agent-approves-calls',
  summary: "The agent's `permissionMode` skips the user's questions",
  details: 'With `bypassPermissions`, `acceptEdits` or `auto`, the tools of the fork run without the usual prompts.',
  severity: 'warning',
  example: {
    files: forked(['tools: Read, Write', 'permissionMode: bypassPermissions']),
    passing: forked(['tools: Read, Write']),
  },
  gaps: {
    *'agent-approves-calls'({ mode }, { declared: { skill }, fork }) {
      const message = `With "permissionMode: ${mode}", /${skill.id} can make calls that you would be asked about.`;
      if (fork) yield { ...inAgent(fork.agent, 'permissionMode'), message, help: 'Remove "permissionMode".' };
    },
  },
};
