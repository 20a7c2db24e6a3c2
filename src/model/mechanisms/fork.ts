// The fork: a skill runs in an agent, which has no tool that its `tools` leaves out.
import path from 'node:path';
import { grantedTools, inlineServers } from '../../claude/agents.ts';
import { frontmatterPartOf, type MarkdownFile } from '../../claude/frontmatter.ts';
import { addField } from '../../claude/frontmatter-edits.ts';
import { areAgentHooksLoadable, hasHooks, isHookGroup } from '../../claude/hooks.ts';
import { valuesFor } from '../../claude/keys.ts';
import { isOfOtherPlugin } from '../../claude/routing.ts';
import type { Agent, Skill } from '../../claude/types.ts';
import { singleQuoted } from '../../policy/call.ts';
import { agentPolicyIn } from '../../policy/formats.ts';
import { parseRules, toolsOf } from '../../policy/rules.ts';
import type { Reader } from '../../policy/versions.ts';
import { type Splice, startOfLine, startOfNextLine } from '../../text/edits.ts';
import { relativePath } from '../../text/paths.ts';
import { isRecord, type Values } from '../../text/yaml.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type GeneratedAgent, ownershipOf } from './generated-agent.ts';
import { authorsHooks } from './hooks.ts';

/** The agent that a skill runs in. */
export interface ForkBinding {
  agent: Agent;
  values: Values;
  /** What the agent is given. Scopes do not count there. */
  tools: string[] | 'all';
  generated?: GeneratedAgent;
}

export function forkOf(skill: Skill, agent: Agent, workspace: Workspace, reader: Reader): ForkBinding | undefined {
  const values = valuesFor(reader, agent, 'agent') ?? {};
  const granted = grantedTools(values);
  const tools = granted === 'all' ? granted : [...new Set([...granted, ...inlineServers(values)])];
  const generated = ownershipOf(workspace).all.get(agent.path);
  // A generated agent is left behind when its skill moves, and whoever installs the new plugin does not get it.
  return generated && isOfOtherPlugin(agent, skill) ? undefined : { agent, values, tools, generated };
}

const ROOT = '${CLAUDE_PLUGIN_ROOT}';

/** A skill's own hooks stop firing once it is forked, so its agent takes them where it can. */
export function carriedHooks(skill: Skill): Values | undefined {
  const hooks = authorsHooks(skill);
  if (skill.place.plugin || !isRecord(hooks) || !hasHooks(hooks) || !areAgentHooksLoadable(hooks)) return undefined;
  const carry = (group: unknown): unknown =>
    isHookGroup(group) ? { ...group, hooks: group.hooks.map((hook) => carriedHook(hook, skill)) } : group;
  const events = Object.entries(hooks).map(([event, groups]) => [
    event,
    Array.isArray(groups) ? groups.map(carry) : groups,
  ]);
  return Object.fromEntries(events);
}

/** A skill's hook has the skill's folder as its plugin root. An agent's has none, so the command must set it. */
export function carriedHook(hook: Values, skill: Skill): Values {
  if (skill.kind !== 'skill' || !isShellCommand(hook) || !hook.command.includes('CLAUDE_PLUGIN_ROOT')) return hook;
  const command = hook.command.replaceAll(ROOT, '${CLAUDE_PLUGIN_ROOT:-}');
  return { ...hook, command: `${exportOfFolder(skill)}; ${command}` };
}

/**
 * Whether a hook still does its job in an agent. Claude Code skips one that spells out the plugin root, and within
 * single quotes the shell does not put it in.
 */
export function worksInAgent(hook: Values): boolean {
  return (
    !JSON.stringify(hook).includes(ROOT) && !/^[^']*(?:'[^']*'[^']*)*'[^']*CLAUDE_PLUGIN_ROOT/.test(`${hook.command}`)
  );
}

function isShellCommand(hook: Values): hook is Values & { command: string } {
  return hook.type === 'command' && hook.args === undefined && hook.shell !== 'powershell';
}

/** Claude Code may start below the project, so the folder is looked for upwards. */
function exportOfFolder({ place, loadedAt }: Skill): string {
  const folder = singleQuoted(`/${relativePath(place.root, path.dirname(loadedAt))}`);
  if (place.kind === 'user') return `export CLAUDE_PLUGIN_ROOT="\${CLAUDE_CONFIG_DIR:-$HOME/.claude}"${folder}`;
  const search = `d=$CLAUDE_PROJECT_DIR; until [ -d "$d"${folder} ] || [ "$d" = "\${d%/*}" ]; do d=\${d%/*}; done`;
  return `export CLAUDE_PLUGIN_ROOT="$(${search}; printf %s "$d")"${folder}`;
}

/** A generated agent remembers a confinement in its stamp. With a shared agent, the skill's frontmatter must. */
const NOTICE = '# Confined by skill-migrate to the tools of its agent.';

function noticeAt(skill: MarkdownFile): number {
  return frontmatterPartOf(skill).indexOf(NOTICE);
}

export function hasConfinementNotice(skill: MarkdownFile): boolean {
  return noticeAt(skill) !== -1;
}

export function setConfinementNotice(skill: MarkdownFile, isWanted: boolean): Splice[] {
  const at = noticeAt(skill);
  if (isWanted) return at === -1 ? [addField(skill, NOTICE)] : [];
  const start = startOfLine(skill.text, at);
  const isOwnLine = at !== -1 && skill.text.slice(start, at).trim() === '';
  return isOwnLine ? [{ start, end: startOfNextLine(skill.text, at), text: '' }] : [];
}

/** What an agent lets its skills do, with the scopes of its guard. Nothing if it grants every tool. */
export function rulesOfAgent(agent: Agent): string[] | undefined {
  const tools = grantedTools(agent.frontmatter.read.newest);
  if (tools === 'all') return undefined;
  const policy = agentPolicyIn(agent.text)?.allow ?? [];
  return tools.flatMap((tool) => {
    const rules = policy.filter((rule) => toolsOf(parseRules(rule)).includes(tool));
    return rules.length > 0 || (tool === 'PowerShell' && tools.includes('Bash')) ? rules : tool;
  });
}
