import type { MarkdownFile } from '../../../claude/frontmatter.ts';
import type { FrontmatterFault } from '../../../claude/frontmatter-faults.ts';
import { CLIENTS, SINCE } from '../../../claude/versions.ts';
import { affected } from '../support/agent-in-use.ts';
import { AGENT, agentWith, forked } from '../support/example.ts';
import { routingTo } from '../support/lookalikes.ts';
import { atFault, losesAgent, losesSandbox } from '../support/lost-keys.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const olderClients: CheckRule = {
  id: 'older-clients',
  summary: 'Older Claude Code releases drop the frontmatter',
  details: `A byte order mark, an unquoted \`: \`, a tab or a repeated key loads on ${CLIENTS.newest} and not on
${CLIENTS.oldest}. \`--fix\` mends these as it does for [header-misread](#header-misread).`,
  severity: 'warning',
  example: {
    files: { ...forked([]), [AGENT]: agentWith('tools: Read').replace('files', 'files. Example: a log') },
    passing: forked(['tools: Read']),
  },
  *skill(declared) {
    const { skill, values, agent, forks } = declared;
    const fault = olderFault(skill);
    if (fault && losesSandbox(declared, 'oldest')) {
      yield { ...atFault(skill, fault), message: describe(fault, 'nothing confines this skill') };
    }
    if (forks && agent && Array.isArray(values.agent)) {
      const message = `Claude Code ${CLIENTS.oldest} takes no list for "agent", so there this skill runs with every tool.`;
      const fix = values.agent.length === 1 ? routingTo(skill, agent) : undefined;
      yield { ...at(declared, 'agent'), message, help: 'Write the name alone.', fix };
    }
  },
  *agent(subject) {
    const { agent, users } = subject;
    const fault = olderFault(agent);
    if (!fault || users.length === 0 || !losesAgent(subject, 'oldest')) return;
    yield { ...atFault(agent, fault), message: describe(fault, `${affected(subject)} runs with every tool`) };
  },
};

function olderFault({ frontmatter: { faults, read } }: MarkdownFile): FrontmatterFault | undefined {
  return read.newest && faults.oldest?.cause !== faults.newest?.cause ? faults.oldest : undefined;
}

function describe({ kind, cause }: FrontmatterFault, consequence: string): string {
  const releases = kind === 'bom' ? `before ${SINCE.bom}` : CLIENTS.oldest;
  return `Claude Code ${releases} does not read this frontmatter: ${cause}. There ${consequence}.`;
}
