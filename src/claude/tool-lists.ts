import { isRecord } from '../text/yaml.ts';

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
