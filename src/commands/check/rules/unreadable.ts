import type { MarkdownFile } from '../../../claude/frontmatter.ts';
import { PROJECT_FOLDER } from '../../../claude/layout.ts';
import { isTargeted } from '../../../workspace/workspace.ts';
import { forked, SKILL } from '../support/example.ts';
import type { CheckRule, Problem } from '../support/rule.ts';

export const unreadable: CheckRule = {
  id: 'unreadable',
  summary: 'A file or folder cannot be checked',
  details: `It is not a regular UTF-8 file, it is past the limits of size or nesting, or permission is denied. A folder
outside \`.claude\` is a warning. With \`--user\`, Claude Code's record of installed plugins counts too.`,
  severity: 'error',
  example: { files: { [SKILL]: '---\nallowed-tools: &tools [Read, *tools]\n---\n' }, passing: forked(['tools: Read']) },
  skill: ({ skill }) => refusalOf(skill),
  agent: ({ agent }) => refusalOf(agent),
  *workspace(workspace) {
    for (const { file, line, cause, isHarmless } of workspace.installed?.faults ?? []) {
      const help = 'Repair the file, or install the plugins again.';
      if (!isHarmless) yield { file, line, message: `Installed plugins are unchecked: ${cause}.`, help };
    }
    for (const { path, cause } of workspace.unreadable) {
      if (!isTargeted(workspace, { path, loadedAt: path })) continue;
      yield {
        file: { path },
        line: 1,
        severity: path.split(/[\\/]/).includes(PROJECT_FOLDER) ? 'error' : 'warning',
        message: `The folder cannot be read (${cause}), so the skills in it are unchecked.`,
        help: 'Make it readable, or list it in .gitignore.',
      };
    }
  },
};

function refusalOf(file: MarkdownFile): Problem[] {
  const fault = file.frontmatter.faults.newest;
  if (fault?.kind !== 'limit') return [];
  const message = `Whether a sandbox holds here is unknown: ${fault.cause}.`;
  return [{ file, line: fault.line, message, help: 'Make it a plain UTF-8 file with short frontmatter.' }];
}
