import { isRecord } from './call.ts';
import { isMcpTool, KNOWN_TOOLS, RETIRED_TOOLS, TOOL_ALIASES, wildcardMatches } from './tools.ts';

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

/** One rule, as `formatRule` writes it and a policy stores it. An empty scope covers nothing. */
export function parseRule(written: string): Rule {
  const [, name = written, scope = '*'] = /^([^(]+)\((.*)\)$/s.exec(written) ?? [];
  const tool = TOOL_ALIASES.get(name) ?? name;
  return scope === '*' ? { tool, written } : { tool, scope: scope.trim(), written };
}

/** An author may use a retired name, put several scopes in one entry, and mean the whole tool by `Bash()`. */
function parseEntry(written: string): Rule[] {
  const rule = parseRule(written);
  const tool = RETIRED_TOOLS.get(rule.tool) ?? rule.tool;
  return splitScopes(tool, rule.scope ?? '').map((scope) =>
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

const CLIENT_ENTRY = /(?:\([^)]*\)?|[^, (])+/g;

/** How Claude Code itself cuts a list: at commas and spaces outside parentheses, which do not nest. */
export function clientEntries(list: unknown): string[] {
  const pieces = [list].flat().flatMap((item) => (typeof item === 'string' && item.match(CLIENT_ENTRY)) || []);
  return pieces.map((entry) => entry.trim()).filter(Boolean);
}

/** The tool that Claude Code takes an entry for. It throws the scope away. */
export function clientToolName(entry: string): string {
  return parseRule(entry).tool;
}

/** The tools that a skill's deny list takes away whole. A scoped entry leaves the rest of its tool. */
export function whollyDenied(list: unknown): string[] {
  return clientEntries(list)
    .filter((entry) => !entry.includes('(') || entry.endsWith('(*)'))
    .map(clientToolName);
}

/** The keys whose value is a list of tools. */
export const TOOL_LIST_KEYS = ['allowed-tools', 'disallowed-tools', 'disallowedTools', 'tools'];

/** With what word processors and other keyboards put in place of commas, quotes and bullets. */
const SEPARATOR = /[\s,;|[\]"'`\p{Pi}\p{Pf}„‚「」『』＂，、；،•\u200B]/u;
/** In a quoted or block value, YAML leaves a remark in the text. It runs to the end of its line or item. */
const REMARK = /(?:#|(?<!:)\/\/|<!--|(?<=\S[ \t]{1,80})(?:--|–)|(?<=\S[ \t]{0,80})—)[^\n\0]*/y;
const END_OF_ITEM = '\0';

/** The entries of a list as its author meant them, whether it uses commas, spaces, lines or brackets. */
export function listEntries(list: unknown): string[] {
  const text = `${flatten(list).join(END_OF_ITEM)} `.replace(/(?<=[a-z])（([^（）]*)）/g, '($1)');
  const entries: string[] = [];
  let entry = '';
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const character = text.charAt(at);
    REMARK.lastIndex = at;
    const isRemark = depth === 0 && REMARK.test(text);
    if (isRemark) at = REMARK.lastIndex - 1;
    if (isRemark || (depth === 0 && (character === END_OF_ITEM || SEPARATOR.test(character)))) {
      if (entry) entries.push(entry);
      entry = '';
      continue;
    }
    if (character === '(' && entry === '' && /^\w+$/.test(entries.at(-1) ?? '')) entry = entries.pop() ?? '';
    if (character === '(') depth++;
    if (character === ')' && depth > 0) depth--;
    // YAML cuts `[Bash(a, b)]` at the comma, and joining mends that.
    entry += character === END_OF_ITEM ? ', ' : character;
  }
  return entry ? [...entries, entry.trim()] : entries;
}

function flatten(list: unknown, depth = 0): string[] {
  if (list === undefined || list === null || depth > 2) return [];
  if (Array.isArray(list)) return list.flatMap((item) => flatten(item, depth + 1));
  // YAML takes the item `Bash(echo a: b)` for a map.
  if (isRecord(list))
    return Object.entries(list).map(([key, value]) => `${key}: ${flatten(value, depth + 1).join(', ')}`);
  return [String(list)];
}

/**
 * Whether the scope of a `Bash(…)` rule covers one simple command. `*` stands for any text. A final ` *` or `:*`
 * stands for any arguments or none, so `ls:*` covers `ls` and `ls -l`, but not `lsof`.
 */
export function commandMatches(scope: string, command: string): boolean {
  if (!/[ :]\*$/.test(scope)) return wildcardMatches(scope, command);
  const head = scope.slice(0, -2).trimEnd();
  return wildcardMatches(head, command) || wildcardMatches(`${head} *`, command);
}
