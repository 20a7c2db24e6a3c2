import path from 'node:path';
import { clientEntries, clientToolName, type Rule, toolsOf } from '../policy/rules.ts';
import { MAIN_CONVERSATION_TOOLS, RETIRED_TOOLS, reachesFork, toolsBeyond, withPowerShell } from '../policy/tools.ts';
import type { ClientVersion } from '../policy/versions.ts';
import { relativePath } from '../text/paths.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { areAgentHooksLoadable, type HookGroup, hookGroups, keyWithStrayHooks } from './hooks.ts';
import { valuesOfAgent } from './keys.ts';
import type { Agent } from './types.ts';

/** A project agent of one of these names would shadow Claude Code's own. None of them is a sandbox. */
export const BUILT_IN_AGENTS = [
  'Bash',
  'claude',
  'claude-code-guide',
  'Explore',
  'fork',
  'general-purpose',
  'Plan',
  'statusline-setup',
];

/** The tools that a built-in agent lacks. It keeps Bash, and so can still write. */
export function toolsLackedBy(builtInAgent: string): string[] {
  return ['Explore', 'Plan'].includes(builtInAgent) ? ['Agent', 'Edit', 'NotebookEdit', 'Workflow', 'Write'] : [];
}

const LARGEST_FILE_BYTES = 2 ** 20;
const LONGEST_NAME = 256;
const TOOLS_FROM_MEMORY = ['Read', 'Write', 'Edit'];

/** Why a client passes over an agent's file. */
export interface LoadFault {
  kind: 'extension' | 'size' | 'not-listed' | 'frontmatter' | 'name' | 'description' | 'hooks';
  /** A clause. */
  cause: string;
  /** The key at fault, if it is one key. */
  key?: string;
}

/** A plugin's agent loads whatever its frontmatter. */
export function whyNotLoaded(agent: Agent, client: ClientVersion): LoadFault | undefined {
  if (!agent.loadedAt.endsWith('.md'))
    return { kind: 'extension', cause: 'its name does not end in .md, in lower case' };
  if (client === 'newest' && Buffer.byteLength(agent.text) > LARGEST_FILE_BYTES)
    return { kind: 'size', cause: 'it is larger than 1 MiB' };
  if (agent.plugin) {
    const isListed = agent.plugin.agentList?.paths.includes(agent.loadedAt) ?? true;
    return isListed ? undefined : { kind: 'not-listed', cause: 'the plugin\'s "agents" list leaves it out' };
  }
  const values = agent.frontmatter.read[client];
  if (!values)
    return { kind: 'frontmatter', cause: agent.frontmatter.faults[client]?.cause ?? 'it has no frontmatter' };
  const inKey = (key: 'name' | 'description' | 'hooks', cause: string): LoadFault => ({ kind: key, key, cause });
  if (!isText(values.name))
    return inKey('name', values.name === undefined ? 'it has no "name"' : 'its "name" is not text');
  if (values.name.includes(':')) return inKey('name', 'its "name" holds a colon');
  if (!isText(values.description)) return inKey('description', 'it has no "description"');
  if (client === 'oldest') return undefined;
  if (values.name.startsWith('-')) return inKey('name', 'its "name" begins with a hyphen');
  if (values.name.length > LONGEST_NAME) return inKey('name', `its "name" is longer than ${LONGEST_NAME} characters`);
  if (!areAgentHooksLoadable(values.hooks)) return inKey('hooks', 'its "hooks" are malformed');
  const key = keyWithStrayHooks(values);
  return key === undefined
    ? undefined
    : { kind: 'hooks', key, cause: `it has hooks under "${key}", where they do not belong` };
}

/** What a skill's `agent` must say to reach this agent, given the `name` in its frontmatter. */
export function qualifiedName(agent: Agent, name: unknown): string {
  const own = isText(name) ? name : path.basename(agent.loadedAt, '.md');
  if (!agent.plugin) return own;
  const folders = agent.plugin.agentList ? [] : relativePath(agent.plugin.root, agent.loadedAt).split('/').slice(1, -1);
  return [agent.plugin.name, ...folders, own].join(':');
}

/** The tools that an agent with these frontmatter values is given. Scopes are thrown away. */
export function grantedTools(values: Values | undefined): string[] | 'all' {
  if (values?.tools === undefined) return 'all';
  const listed = clientEntries(values.tools).map(clientToolName);
  if (listed.includes('*')) return 'all';
  const denied = clientEntries(values.disallowedTools).map(clientToolName);
  return toolsBeyond(denied, [...new Set([...listed, ...addedByMemory(values)])]);
}

/** The tools that `memory` gives an agent whose `tools` lacks them. */
export function addedByMemory({ memory, tools }: Values): string[] {
  return memory ? toolsBeyond(clientEntries(tools).map(clientToolName), TOOLS_FROM_MEMORY) : [];
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}

/** Whether the agent's frontmatter approves calls or adds servers that the main conversation does not have. */
export function hasOwnPowers(values: Values | undefined): boolean {
  return approvingMode(values) !== undefined || inlineServers(values).length > 0;
}

/** The agent's `permissionMode`, if calls that the user would be asked about go through in it. */
export function approvingMode({ permissionMode: mode }: Values = {}): string | undefined {
  return [undefined, null, 'default', 'plan', 'dontAsk'].some((usual) => usual === mode) ? undefined : String(mode);
}

/** The agent gets every tool of a server that it defines, whatever its `tools` says. One that is only named adds none. */
export function inlineServers({ mcpServers }: Values = {}): string[] {
  return [mcpServers]
    .flat()
    .filter(isRecord)
    .flatMap(Object.keys)
    .map((name) => `mcp__${name}`);
}

/** The names for an agent's `tools`. An unknown name that looks like a tool stays, as Claude Code gains new ones. */
export function forkTools(rules: readonly Rule[]): string[] {
  return withPowerShell(toolsOf(rules)).filter(
    (tool) =>
      reachesFork(tool) ||
      (/^[A-Z][A-Za-z0-9]*$/.test(tool) && !MAIN_CONVERSATION_TOOLS.includes(tool) && !RETIRED_TOOLS.has(tool)),
  );
}

/** The PreToolUse hooks in an agent's frontmatter. Those of a plugin's agent never fire. */
export function firingHooks(agent: Agent): HookGroup[] {
  return agent.plugin ? [] : hookGroups(valuesOfAgent(agent).hooks, 'PreToolUse');
}
