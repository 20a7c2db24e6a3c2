import { grantedTools } from '../../claude/agents.ts';
import { toolsOf } from '../../claude/permissions.ts';
import { toolsBeyond } from '../../claude/tools.ts';
import { listed } from '../../text/words.ts';
import { forked } from '../example.ts';
import type { CheckRule } from '../rule.ts';
import { inAgent } from '../subjects/agent-in-use.ts';
import { acts } from '../subjects/exposure.ts';
import { valuesOfAgent } from '../subjects/intended.ts';

export const memoryAddsTools: CheckRule = {
  id: 'memory-adds-tools',
  summary: '`memory` gives the agent Write and Edit',
  details: 'They work on any file, whatever `tools` says. Tools that the skill lists or denies do not count.',
  severity: 'error',
  example: { files: forked(['tools: Read', 'memory: project']) },
  *skill({ skill, list = [], agent, tools, allowsAll }) {
    if (!agent || !tools || allowsAll || !valuesOfAgent(agent).memory) return;
    const written = grantedTools({ tools: valuesOfAgent(agent).tools });
    const added = toolsBeyond(toolsOf(list), tools).filter((tool) => acts(tool) && !written.includes(tool));
    if (added.length === 0) return;
    yield {
      ...inAgent(agent, 'memory'),
      message: `"memory" adds ${listed(added)} to the agent's tools, so /${skill.id} can change files.`,
      help: `Remove "memory", or list ${listed(added)} if that is meant.`,
    };
  },
};
