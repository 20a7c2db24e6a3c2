import { forked } from '../support/example.ts';
import { type CheckRule, shown } from '../support/rule.ts';

export const ignoredByGit: CheckRule = {
  id: 'ignored-by-git',
  summary: 'Git ignores a file that restricts a shared skill',
  details: `A clone has the skill, but not its agent, the guard or the hook. Every \`.gitignore\` and \`info/exclude\` is read,
and your global ignore file is not. A file that is committed already is not ignored.`,
  severity: 'warning',
  example: {
    files: { ...forked(['tools: Read']), '.gitignore': '.claude/*\n!.claude/skills/\n' },
    passing: { ...forked(['tools: Read']), '.gitignore': '.claude/*\n!.claude/skills/\n!/.claude/agents/\n' },
  },
  gaps: {
    *'agent-apart'({ exclusions }, _, workspace) {
      for (const { file, line, path, lineToAdd } of exclusions) {
        yield {
          file,
          line,
          message: `Git ignores ${shown(workspace, { path })}, so a clone has skills without what restricts them.`,
          help: `Add this line at the end: ${lineToAdd}`,
        };
      }
    },
  },
};
