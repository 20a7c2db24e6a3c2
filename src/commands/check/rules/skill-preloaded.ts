import { inAgent } from '../support/agent-in-use.ts';
import { agentWith, forked } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';

const writer = (...lines: string[]) => ({
  ...forked(['tools: Read']),
  '.claude/agents/writer.md': agentWith('tools: Write', ...lines).replace('reader', 'writer'),
});

export const skillPreloaded: CheckRule = {
  id: 'skill-preloaded',
  summary: "An agent's `skills` loads a skill without its restriction",
  details:
    "The skill's body goes into that agent's prompt. It is not invoked, so no fork, guard or deny list binds it.",
  severity: 'info',
  example: { files: writer('skills: audit'), passing: writer() },
  gaps: {
    preloaded: ({ agents }, { declared }) =>
      agents.map((agent) => ({
        ...inAgent(agent, 'skills'),
        message: `This agent follows /${declared.skill.id} with its own tools, and not with those of the skill.`,
        help: 'Narrow this agent\'s "tools" if that matters.',
      })),
  },
};
