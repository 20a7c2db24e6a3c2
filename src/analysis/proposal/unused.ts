import { type Rule, toolsOf } from '../../claude/permissions.ts';
import { acts, coversTool } from '../../claude/tools.ts';
import type { Skill } from '../../claude/types.ts';
import { stepsElsewhere } from '../needs/elsewhere.ts';
import { isReadable, needsOf } from '../needs/index.ts';
import type { Usage } from './types.ts';

/** Prose seldom tells these apart. */
const ALIKE = [
  ['Write', 'Edit', 'NotebookEdit'],
  ['WebFetch', 'WebSearch'],
  ['Bash', 'PowerShell', 'Monitor'],
];

/** The listed tools that change something or reach out, and that neither the text nor the history shows in use. */
export function unusedTools(skill: Skill, list: readonly Rule[], usage: Usage | undefined): string[] {
  if (!usage && (!isReadable(skill) || stepsElsewhere(skill))) return [];
  const inText = needsOf(skill).flatMap((need) => ('tool' in need ? need.tool : []));
  const used = [...inText, ...(usage?.tools.keys() ?? [])].flatMap(
    (tool) => ALIKE.find((group) => group.includes(tool)) ?? tool,
  );
  const isUsed = (tool: string): boolean => used.some((other) => coversTool(tool, other) || coversTool(other, tool));
  return toolsOf(list).filter((tool) => acts(tool) && !isUsed(tool));
}
