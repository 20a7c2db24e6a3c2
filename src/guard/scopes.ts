import type { Rule } from '../claude/permissions.ts';

const SCOPED_TOOLS = [
  'Bash',
  'Monitor',
  'PowerShell',
  'Read',
  'Grep',
  'Glob',
  'Edit',
  'Write',
  'NotebookEdit',
  'WebFetch',
  'Skill',
  'Agent',
];

/** Programs that run whatever they are told to, so that a scope which leaves their arguments open is no limit. */
const RUNS_ANYTHING =
  /^(?:\S*\/)?(?:(?:ba|z|da)?sh|pwsh|powershell(?:\.exe)?|python[\d.]*|node|deno|bunx?|tsx|ruby|perl|php|npm(?: run| exec)?|npx|pnpm|yarn|uvx?(?: run)?|pipx?3?|make|cargo|go|git|gh|docker|env|xargs|awk|sed|eval|sudo|ssh)(?::\*| ?\*)$|^\*/;

export function isGuardable({ tool, scope }: Rule): boolean {
  return scope !== undefined && SCOPED_TOOLS.includes(tool);
}

export function canRunAnything({ tool, scope }: Rule): boolean {
  return tool === 'Bash' && scope !== undefined && RUNS_ANYTHING.test(scope);
}
