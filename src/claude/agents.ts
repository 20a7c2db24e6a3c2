import path from 'node:path';
import { relativePath } from '../text/paths.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { areAgentHooksLoadable, keyWithStrayHooks } from './hooks.ts';
import { clientEntries, clientToolName } from './permissions.ts';
import { toolsBeyond } from './tools.ts';
import type { Agent } from './types.ts';
import type { ClientVersion } from './versions.ts';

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

/** What a fork runs in when it names no agent. */
export const DEFAULT_AGENT = 'general-purpose';

const LARGEST_FILE_BYTES = 2 ** 20;
const LONGEST_NAME = 256;
const TOOLS_FROM_MEMORY = ['Read', 'Write', 'Edit'];

/** Why the client passes over an agent's file, as a clause. A plugin's agent loads whatever its frontmatter. */
export function whyNotLoaded(agent: Agent, client: ClientVersion): string | undefined {
  if (!agent.loadedAt.endsWith('.md')) return 'its name does not end in .md, in lower case';
  if (client === 'newest' && Buffer.byteLength(agent.text) > LARGEST_FILE_BYTES) return 'it is larger than 1 MiB';
  if (agent.plugin) {
    const listed = agent.plugin.agentList?.paths.includes(agent.loadedAt) ?? true;
    return listed ? undefined : 'the plugin\'s "agents" list leaves it out';
  }
  const values = agent.frontmatter.read[client];
  if (!values) return agent.frontmatter.faults[client]?.cause ?? 'it has no frontmatter';
  if (!isText(values.name)) return values.name === undefined ? 'it has no "name"' : 'its "name" is not text';
  if (values.name.includes(':')) return 'its "name" holds a colon';
  if (!isText(values.description)) return 'it has no "description"';
  if (client === 'oldest') return undefined;
  if (values.name.startsWith('-')) return 'its "name" begins with a hyphen';
  if (values.name.length > LONGEST_NAME) return `its "name" is longer than ${LONGEST_NAME} characters`;
  if (!areAgentHooksLoadable(values.hooks)) return 'its "hooks" are malformed';
  const stray = keyWithStrayHooks(values);
  return stray && `it has hooks under "${stray}", where they do not belong`;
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
  return toolsBeyond(denied, [...new Set(values.memory ? [...listed, ...TOOLS_FROM_MEMORY] : listed)]);
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}

/** Whether the agent's frontmatter approves calls or adds servers that the main conversation does not have. */
export function hasOwnPowers(values: Values | undefined): boolean {
  const asksAsUsual = [undefined, null, 'default', 'plan', 'dontAsk'].some((mode) => mode === values?.permissionMode);
  // A server that is only named is one that the conversation has too.
  return !asksAsUsual || [values?.mcpServers].flat().some(isRecord);
}
