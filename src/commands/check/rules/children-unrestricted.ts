import { inAgent } from '../support/agent-in-use.ts';
import { forked } from '../support/example.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const childrenUnrestricted: CheckRule = {
  id: 'children-unrestricted',
  summary: '`Agent` among the tools is a way out',
  details: `An agent that the fork starts gets every tool, less the skill's \`disallowed-tools\`. It is a warning if the
skill's own list asks for Agent, if the fork has Bash anyway, or if Bash is denied. For a guarded skill it is advice.`,
  severity: 'error',
  example: { files: forked(['tools: Read, Agent']), passing: forked(['tools: Read']) },
  gaps: {
    *'children-unrestricted'({ tools }, { declared, fork }) {
      const { skill, list, stored } = declared;
      if (stored) {
        const message = 'The agents that this skill starts keep their own tools.';
        yield {
          ...at(declared, 'allowed-tools'),
          severity: 'info',
          message,
          help: 'To bind them, set "children: list" in the config.',
        };
        return;
      }
      if (!fork || fork.tools === 'all' || tools.length === 0) return;
      const gains = tools.includes('Bash') ? 'every tool, Bash included' : 'tools that it lacks itself';
      yield {
        ...inAgent(fork.agent, 'tools'),
        severity: !list && tools.includes('Bash') ? 'error' : 'warning',
        message: `/${skill.id} can start agents, and they get ${gains}.`,
        help: 'Remove Agent, or set "children: list" in the config and run "skill-migrate".',
      };
    },
  },
};
