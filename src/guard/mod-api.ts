// The part of Claude Code's interface for mods that the guard uses.
import type { Fields } from '../policy/call.ts';

export interface Client {
  plugin: { name: string; root: string };
  env: { get(name: string): Promise<string | undefined> };
  clock: { sleep(ms: number): Promise<unknown> };
  state: { get(name: { plugin: 'engine'; key: 'mode' }): Promise<{ value?: string }> };
  command: { list(): Promise<{ name: string; source: string }[]> };
  agent: { list(): Promise<{ id: string; type: string; status: string }[]> };
  session: {
    id(): Promise<string>;
    version(): Promise<{ version: string }>;
    cwd(): Promise<string>;
    root(): Promise<string>;
    surfaces(): Promise<string[]>;
    info(): Promise<{ transcriptPath: string; promptId?: string; agentType?: string; platform?: string }>;
  };
  process: {
    hookEnv(): Promise<Record<string, string>>;
    run(words: string[]): Promise<{ stdout: string }>;
  };
  ui: {
    status(text: string | undefined): void;
    log(text: string): void;
    ask(question: string, options: { header: string; options: string[] }): Promise<string>;
  };
  fs: {
    read(path: string): Promise<string>;
    list(path: string): Promise<{ name: string }[]>;
    exists(path: string): Promise<boolean>;
    stat(path: string, options: { resolve: boolean }): Promise<Stat>;
    write(path: string, text: string, condition?: { ifVersion: 0 }): Promise<{ isSet: boolean } | undefined>;
    rename(from: string, to: string): Promise<void>;
    remove(path: string): Promise<void>;
  };
}

interface Stat {
  kind: 'file' | 'dir' | 'other';
  isLink: boolean;
  realPath?: string;
  mtimeMs: number;
}

/** The tool's input stands beside these fields. */
export type ToolCall = Fields & { tool: string; tool_use_id: string; agentId?: string };

/** `approver` is absent where nobody can be asked. */
export type ToolCheck = { tool: string; input: Fields; tool_use_id?: string; approver?: 'person' | 'host' };

/** The last four say what brought it about, if not the permission mode alone. */
export type Verdict = { decision: 'allow' | 'ask' | 'deny'; reason?: string } & Partial<
  Record<'rule' | 'hook' | 'setting' | 'plugin', string>
>;

type Origin = { origin: { kind: string } };

/** Each event's input and result. */
interface Events {
  'command.run': [Origin & { command: string; args: string }, { text?: string }];
  'prompt.submit': [Origin & { text: string; turnId?: string; command?: { name: string } }, unknown];
  'turn.start': [{ text: string; agentId?: string }, unknown];
  'turn.complete': [{ answer: string; reason: string; agentId?: string }, unknown];
  'tool.call': [ToolCall, { result?: unknown; isError?: true; deny?: string }];
  'classic.PreToolUse': [ToolCall, { allow?: true; ask?: string; deny?: string }];
  'tool.check': [ToolCheck, Verdict];
  'tool.run': [ToolCall, unknown];
  'classic.UserPromptExpansion': [Fields, { block?: string }];
  'classic.Stop': [Fields, unknown];
  'session.start': [Fields, unknown];
  /** With both fields, it is a rewind. */
  'session.load': [{ id?: string; messages?: unknown[] }, unknown];
  'session.end': [{ reason: string; sessionId: string }, unknown];
}

/** `next` goes on to the other mods and to the client itself. Called again after a failure, it runs nothing twice. */
export type Next<Name extends keyof Events> = (input: Events[Name][0]) => Promise<Events[Name][1]>;

export type Handler<Name extends keyof Events> = (
  $: Client,
  input: Events[Name][0],
  next: Next<Name>,
) => Promise<Events[Name][1]>;

export type On = <Name extends keyof Events>(
  name: Name,
  handler: Handler<Name>,
) => { catch(handler: Handler<Name>): void };
