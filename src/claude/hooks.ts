import { nearest } from '../text/nearest.ts';
import { isRecord, type Values } from '../text/yaml.ts';

export interface HookGroup {
  matcher?: string;
  hooks: Values[];
}

/** The field that each type of hook cannot do without. */
const REQUIRED_FIELD: Values = { command: 'command', prompt: 'prompt', agent: 'prompt', http: 'url', mcp_tool: 'tool' };

/** The events whose hooks can refuse a call. The newest client would rather drop an agent than lose one of them. */
const GATING_EVENTS = ['PreToolUse', 'PermissionRequest'];

/** The newest client does not load an agent whose `hooks` fail this test, and its skill then gets every tool. */
export function areAgentHooksLoadable(hooks: unknown): boolean {
  if (hooks === undefined || hooks === null || hooks === '') return true;
  if (!isRecord(hooks)) return false;
  return Object.entries(hooks).every(([event, groups]) =>
    GATING_EVENTS.includes(event)
      ? groups === null || (Array.isArray(groups) && groups.every(isHookGroup))
      : !holdsGatingEvent(groups),
  );
}

/** A key, other than `hooks`, under which an agent's frontmatter has what looks like hooks. That drops the agent too. */
export function keyWithStrayHooks(frontmatter: Values): string | undefined {
  const looksLikeHooks = (key: string, value: unknown): boolean => {
    if (OTHER_EVENT.test(key)) return false;
    if ([value].flat().some(isHookGroup)) return true;
    return (
      isRecord(value) &&
      Object.entries(value).some(([inner, groups]) => !OTHER_EVENT.test(inner) && [groups].flat().some(isHookGroup))
    );
  };
  return Object.keys(frontmatter).find(
    (key) =>
      key !== 'hooks' &&
      key !== 'metadata' &&
      (holdsGatingEvent({ [key]: frontmatter[key] }) || looksLikeHooks(key, frontmatter[key])),
  );
}

const OTHER_EVENT =
  /^(Stop|PostToolUse|SubagentSt(art|op)|Session(Start|End)|UserPromptSubmit|Notification|PreCompact)$/;

function holdsGatingEvent(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([key, inner]) =>
    GATING_EVENTS.includes(key) ? inner !== null && [inner].flat().length > 0 : holdsGatingEvent(inner),
  );
}

export function isHookGroup(group: unknown): group is HookGroup {
  if (!isRecord(group) || !['string', 'undefined'].includes(typeof group.matcher)) return false;
  return Array.isArray(group.hooks) && group.hooks.every(isHook);
}

function isHook(hook: unknown): boolean {
  if (!isRecord(hook) || !['number', 'undefined'].includes(typeof hook.timeout)) return false;
  return typeof hook[String(REQUIRED_FIELD[String(hook.type)])] === 'string';
}

export function hasHooks(hooks: unknown): boolean {
  return isRecord(hooks) ? Object.keys(hooks).length > 0 : hooks !== undefined && hooks !== null;
}

/** The well-formed groups under one event of a `hooks` value. */
export function hookGroups(hooks: unknown, event: string): HookGroup[] {
  const groups = isRecord(hooks) ? hooks[event] : undefined;
  return Array.isArray(groups) ? groups.filter(isHookGroup) : [];
}

/** Whether a group fires for a tool. A matcher is a list of names, or else a regular expression. */
export function firesFor({ matcher }: HookGroup, tool: string): boolean {
  if (!matcher || matcher === '*') return true;
  if (/^[\w|, ]+$/.test(matcher)) return matcher.split(/[|, ]+/).includes(tool);
  try {
    return new RegExp(matcher).test(tool);
  } catch {
    return false;
  }
}

/** A key of `hooks` that is a slip for PreToolUse. Claude Code ignores an event that it does not know. */
export function misspeltGatingEvent(hooks: unknown): string | undefined {
  const events = isRecord(hooks) ? Object.keys(hooks) : [];
  return events.find(
    (event) => event !== 'PreToolUse' && nearest(event, ['PostToolUse', 'PreToolUse']) === 'PreToolUse',
  );
}
