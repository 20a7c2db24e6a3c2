import { isValues, type Values } from '../text/yaml.ts';

export interface HookGroup {
  matcher?: string;
  hooks: Values[];
}

/** The field that each type of hook cannot do without. */
const REQUIRED_FIELD: Values = { command: 'command', prompt: 'prompt', agent: 'prompt', http: 'url', mcp_tool: 'tool' };

/** The newest client does not load an agent whose `hooks` fail this test, and its skill then gets every tool. */
export function areAgentHooksLoadable(hooks: unknown): boolean {
  if (hooks === undefined || hooks === null) return true;
  if (!isValues(hooks)) return false;
  return hooks.PreToolUse === undefined || (Array.isArray(hooks.PreToolUse) && hooks.PreToolUse.every(isHookGroup));
}

export function isHookGroup(group: unknown): group is HookGroup {
  if (!isValues(group) || !['string', 'undefined'].includes(typeof group.matcher)) return false;
  return Array.isArray(group.hooks) && group.hooks.every(isHook);
}

function isHook(hook: unknown): boolean {
  if (!isValues(hook) || !['number', 'undefined'].includes(typeof hook.timeout)) return false;
  return typeof hook[String(REQUIRED_FIELD[String(hook.type)])] === 'string';
}

export function hasHooks(hooks: unknown): boolean {
  return isValues(hooks) ? Object.keys(hooks).length > 0 : hooks !== undefined && hooks !== null;
}

/** The well-formed groups under one event of a `hooks` value. */
export function hookGroups(hooks: unknown, event: string): HookGroup[] {
  const groups = isValues(hooks) ? hooks[event] : undefined;
  return Array.isArray(groups) ? groups.filter(isHookGroup) : [];
}
