import type { MarkdownFile } from '../../../claude/frontmatter.ts';
import type { FrontmatterFault } from '../../../claude/frontmatter-faults.ts';
import { affected } from '../support/agent-in-use.ts';
import { forked } from '../support/example.ts';
import { atFault, losesAgent, losesSandbox } from '../support/lost-keys.ts';
import type { CheckRule } from '../support/rule.ts';

export const headerMisread: CheckRule = {
  id: 'header-misread',
  summary: 'Claude Code does not read the frontmatter as it was meant',
  details: `A blank first line, an unclosed quote or a value that goes on unindented drops the whole frontmatter, and a \`---\`
anywhere in it cuts it short. It is a warning if no key that confines a skill is lost. \`--fix\` mends the first line and
tabs, and quotes prose; the keys then take effect as written, \`allowed-tools\` among them.`,
  severity: 'error',
  example: {
    files: forked(['tools: Read'], ['argument-hint: a file --- or a folder']),
    passing: forked(['tools: Read'], ['argument-hint: a file or a folder']),
  },
  *skill(declared) {
    const { skill } = declared;
    const fault = skill.frontmatter.faults.newest;
    if (!fault || fault.kind === 'limit') return;
    const isOpen = losesSandbox(declared, 'newest');
    const message = `${describe(skill, fault)}${isOpen ? ' Nothing confines this skill.' : ''}`;
    yield { ...atFault(skill, fault), severity: isOpen ? 'error' : 'warning', message };
  },
  *agent(subject) {
    const { agent, users } = subject;
    const fault = agent.frontmatter.faults.newest;
    if (!fault || fault.kind === 'limit') return;
    const isOpen = losesAgent(subject, 'newest');
    const consequence = users.length > 0 ? ` So ${affected(subject)} runs without this agent's limits.` : '';
    const message = `${describe(agent, fault)}${isOpen ? consequence : ''}`;
    yield { ...atFault(agent, fault), severity: isOpen ? 'error' : 'warning', message };
  },
};

function describe({ frontmatter }: MarkdownFile, { cause }: FrontmatterFault): string {
  return `Claude Code ${frontmatter.read.newest ? 'misreads the' : 'drops the whole'} frontmatter: ${cause}.`;
}
