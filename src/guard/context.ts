// One event: what Claude Code sent, in the form in which it gives it to a hook, and what the host provides.
import { type Call, cite, type Fields, isRecord, optionalText, refuse, requiredText } from '../policy/call.ts';
import type { Host } from '../policy/host.ts';
import type { LogEntry } from '../policy/log.ts';
import type { State } from './state.ts';

/** Which of a machine's guards has heard the event. */
export interface Wiring {
  /** A project's, the Claude home's or a plugin's, or a hook in the frontmatter of an agent, or of a skill or command. */
  wire: 'project' | 'home' | 'plugin' | 'agent' | 'command';
  /** For frontmatter: the agent, or the skill that has just been invoked. */
  subject?: string;
  /** The folder that holds `hooks`. */
  base: string;
  /** Where the conversation's state lies. */
  folder: string;
}

export interface HookContext extends Host, Wiring {
  input: Fields;
  owner: string;
  claudeHome: string;
  session: string;
  thread: string;
  /** Empty in clients that are too old to follow a conversation. */
  turn: string;
  /** Stands for the call's command, which may hold a secret and so is never stored. */
  commandDigest?: string;
  /** A handler changes these two, and the store saves them. */
  state: State;
  log: LogEntry[];
  /** Set by a handler that lacks what Claude Code has yet to write. */
  isPremature?: boolean;
}

export type MadeCall = Call & { cwd: string };

/** The name of a plugin's data folder outlives an update, which its root does not. The shell files derive the same. */
export function ownerOf(
  { wire }: Pick<Wiring, 'wire'>,
  { CLAUDE_PLUGIN_DATA: data = '' }: Host['environment'],
): string {
  return wire === 'plugin' ? `plugin-${data.replace(/.*[/\\]/, '')}` : wire === 'home' ? wire : 'project';
}

/** It becomes part of a path. */
export function sessionOf(input: Fields): string {
  const session = optionalText(input, 'session_id') ?? 'unknown';
  return /^\w[\w.-]*$/.test(session) ? session : refuse(`${cite(session)} is not the id of a session`);
}

export function eventOf(input: Fields): string {
  return optionalText(input, 'hook_event_name') ?? 'PreToolUse';
}

export function parseCall({ path, input }: HookContext): MadeCall {
  const cwd = requiredText(input, 'cwd');
  if (!path.isAbsolute(cwd)) refuse('`cwd` is not an absolute path');
  if (!isRecord(input.tool_input)) refuse('`tool_input` is not an object');
  const isPlanning = input.permission_mode === 'plan';
  return { tool: requiredText(input, 'tool_name'), input: input.tool_input, cwd, isPlanning };
}

/** An agent's name without its plugin. It becomes part of a path. */
export function agentName(type: string): string {
  const name = type.slice(type.lastIndexOf(':') + 1);
  return /^[^./\\][^/\\]*$/.test(name) ? name : refuse(`${cite(type)} is not the name of an agent`);
}

/** Where Claude Code keeps its notes on a session's agents. */
export function agentsFolder({ path, input }: HookContext): string | undefined {
  const transcript = optionalText(input, 'transcript_path');
  return transcript && path.join(transcript.replace(/\.jsonl$/, ''), 'subagents');
}

/** The `.claude` folders of the one in which Claude Code was started, and of those above it. */
export function projectBases({ path, environment }: HookContext): string[] {
  const climb = (folder: string): string[] => [
    path.join(folder, '.claude'),
    ...(path.dirname(folder) === folder ? [] : climb(path.dirname(folder))),
  ];
  return climb(path.resolve(environment.CLAUDE_PROJECT_DIR ?? '.'));
}
