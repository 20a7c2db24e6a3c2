import { cachedByText } from '../base/cached.ts';
import { listEntries } from './tool-lists.ts';
import { isMcpTool, KNOWN_TOOLS, RETIRED_TOOLS, TOOL_ALIASES } from './tools.ts';

export { listEntries };

/** One permission rule, such as `Read` or `Bash(git diff:*)`. */
export interface Rule {
  /** Today's name for the tool. */
  tool: string;
  scope?: string;
  /** The entry of the list that the rule comes from. */
  written: string;
}

export function formatRule({ tool, scope }: Rule): string {
  return scope === undefined ? tool : `${tool}(${scope})`;
}

/** The rules in a list of tools, read as its author meant them: one scope each, none twice. */
export function parseRules(list: unknown): Rule[] {
  const rules = listEntries(list).flatMap(parseEntry);
  const whole = new Set(rules.filter((rule) => rule.scope === undefined).map((rule) => rule.tool));
  const needed = rules.filter((rule) => rule.scope === undefined || !whole.has(rule.tool));
  return [...new Map(needed.map((rule) => [formatRule(rule), rule])).values()];
}

export function toolsOf(rules: readonly Rule[]): string[] {
  return [...new Set(rules.map((rule) => rule.tool))];
}

export function isKnownTool(name: string): boolean {
  return KNOWN_TOOLS.has(name) || isMcpTool(name);
}

function parseEntry(written: string): Rule[] {
  const [, name = written, inner = ''] = /^([^(]+)\((.*)\)$/s.exec(written) ?? [];
  const tool = TOOL_ALIASES.get(name) ?? RETIRED_TOOLS.get(name) ?? name;
  return splitScopes(tool, inner.trim()).map((scope) =>
    scope === '' || scope === '*' ? { tool, written } : { tool, scope, written },
  );
}

/** `Bash(a:*, b:*)` means two rules, while the commas in `Bash(gh pr view --json a,b:*)` belong to the command. */
function splitScopes(tool: string, inner: string): string[] {
  const endsInWildcard = inner.endsWith('*') && /,\s/.test(inner);
  const isList =
    tool === 'Bash' ? !/["'{]/.test(inner) && (/\*\s*,/.test(inner) || endsInWildcard) : !inner.includes('{');
  if (!isList) return [inner];
  const parts = inner.split(tool === 'Bash' ? /(?<=\*)\s*,|,\s/ : ',');
  const scopes = parts.map((scope) => scope.trim()).filter(Boolean);
  // A comma between parentheses, as in `Read(a (b, c))`, belongs to its scope.
  return scopes.length > 0 && scopes.every(isBalanced) ? scopes : [inner];
}

function isBalanced(text: string): boolean {
  let depth = 0;
  for (const character of text) {
    if (character === '(') depth++;
    if (character === ')' && --depth < 0) return false;
  }
  return depth === 0;
}

/** Whether Claude Code ignores the rule when it pre-approves calls, so that the user is asked. */
export function approvesNothing({ tool, scope, written }: Rule): boolean {
  if (scope === undefined) return false;
  return tool === 'Write' || (tool === 'Bash' && written.replace(/\s/g, '') !== `Bash(${scope})`.replace(/\s/g, ''));
}

/** How Claude Code itself cuts a list: at commas and spaces outside parentheses, which do not nest. */
export function clientEntries(list: unknown): string[] {
  if (typeof list === 'string') return [...cutAsClient(list)];
  return Array.isArray(list) ? list.flatMap((item) => (typeof item === 'string' ? cutAsClient(item) : [])) : [];
}

const cutAsClient = cachedByText((list): readonly string[] =>
  (list.match(/(?:\([^)]*\)?|[^, (])+/g) ?? []).map((entry) => entry.trim()).filter(Boolean),
);

/** The tool that Claude Code takes an entry for. It throws the scope away. */
export function clientToolName(entry: string): string {
  const name = /^([^(]+)\(.*\)$/s.exec(entry)?.[1] ?? entry;
  return TOOL_ALIASES.get(name) ?? name;
}

/** The tools that a skill's deny list takes away whole. A scoped entry leaves the rest of its tool. */
export function whollyDenied(list: unknown): string[] {
  return clientEntries(list)
    .filter((entry) => !entry.includes('(') || entry.endsWith('(*)'))
    .map(clientToolName);
}
