import { declaredString, lineOf, type MarkdownFile } from '../../../claude/frontmatter.ts';
import { isCommonModelName, modelProblem } from '../../../claude/models.ts';
import { forked } from '../support/example.ts';
import type { CheckRule, Problem } from '../support/rule.ts';

export const unknownModel: CheckRule = {
  id: 'unknown-model',
  summary: '`model` names no known model',
  details: 'This is never an error, as a gateway may know the name. One that is no slip for an alias is only advice.',
  severity: 'warning',
  example: { files: forked(['tools: Read', 'model: hiaku']), passing: forked(['tools: Read', 'model: haiku']) },
  skill: ({ skill }) => problemsIn(skill),
  agent: ({ agent }) => problemsIn(agent),
};

function problemsIn(file: MarkdownFile): Problem[] {
  const model = declaredString(file, 'model');
  if (model === undefined) return [];
  const help = modelProblem(model);
  const message = `Claude Code sends "${model}" to the API as it is typed, so every request may fail.`;
  const problem = { file, line: lineOf(file, 'model'), message };
  if (help) return [{ ...problem, help }];
  return isCommonModelName(model)
    ? []
    : [{ ...problem, severity: 'info', help: 'Make sure that a deployment has that name.' }];
}
