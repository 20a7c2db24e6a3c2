import { toolsOf } from '../../../claude/permissions.ts';
import { toolsBeyond } from '../../../claude/tools.ts';
import { denyListFor } from '../../../enforcement/deny-list/entries.ts';
import { inAgent } from '../support/agent-in-use.ts';
import { forked } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';

export const childrenUnrestricted: CheckRule = {
  id: 'children-unrestricted',
  summary: '`Agent` among the tools is a way out',
  details: `An agent that the fork starts gets every tool, less the skill's \`disallowed-tools\`. It is a warning if the
skill's own list asks for Agent, if the fork has Bash anyway, or if Bash is denied.`,
  severity: 'error',
  example: { files: forked(['tools: Read, Agent']) },
  *skill({ skill, list, agent, tools, denied, allowsAll }) {
    if (!agent || !tools?.includes('Agent') || allowsAll) return;
    // An Agent that the list lacks is reported as such.
    if (list && !toolsOf(list).includes('Agent')) return;
    const leaks = toolsBeyond(denied, denyListFor(tools));
    if (leaks.length === 0) return;
    const gains = leaks.includes('Bash') ? 'every tool, Bash included' : 'tools that it lacks itself';
    yield {
      ...inAgent(agent, 'tools'),
      severity: !list && leaks.includes('Bash') ? 'error' : 'warning',
      message: `/${skill.id} can start agents, and they get ${gains}.`,
      help: 'Remove Agent, or deny what no child may use in the skill\'s "disallowed-tools".',
    };
  },
};
