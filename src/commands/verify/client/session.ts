import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { parseJson } from '../../../text/json.ts';
import { apiEnvironment } from './environment.ts';
import type { ClientProgram } from './find.ts';
import { type Exit, runProcess } from './process.ts';

export interface SessionOptions {
  client: ClientProgram;
  cwd: string;
  env: NodeJS.ProcessEnv;
  flags: string[];
  timeLimitMs?: number;
  signal?: AbortSignal;
}

export interface PermissionPrompt {
  reason: string;
  isFromHook: boolean;
}

interface Listeners {
  onPrompt(prompt: PermissionPrompt): boolean;
  onTurnEnd(): void;
}

/** The part of a line of `--output-format stream-json` that is read. */
interface ClientEvent {
  type?: string;
  result?: string;
  errors?: string[];
  request_id?: string;
  request?: { subtype: string; input?: unknown; decision_reason?: string; decision_reason_type?: string };
  response?: { response?: { commands?: { name: string }[] } };
}

/** Sends permission prompts to us. Without it the client runs unattended, and refuses whatever it would ask about. */
export const ATTENDED = ['--permission-prompt-tool', 'stdio'];

const STREAMING = ['--print', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'];

/** A running client, as its user sees it. */
export class Session {
  readonly exit: Promise<Exit>;
  /** What the client printed at the end of its first turn, which says why a skill did not run. */
  #firstResult = '';
  readonly #stop = new AbortController();
  readonly #listeners: Listeners;
  #input: Writable | undefined;
  #onCommands: ((names: string[]) => void) | undefined;

  constructor({ client, flags, env, signal, ...launch }: SessionOptions, origin: string, listeners: Listeners) {
    this.#listeners = listeners;
    this.exit = runProcess(client.path, {
      ...launch,
      args: [...STREAMING, ...flags],
      env: { ...env, ...apiEnvironment(origin) },
      stop: signal ? [this.#stop.signal, signal] : [this.#stop.signal],
      connect: (input, output) => {
        this.#input = input;
        createInterface(output).on('line', (line) => this.#receive((parseJson(line).value ?? {}) as ClientEvent));
      },
    });
  }

  /** All that can be typed after a slash. It must be asked for before the first message. */
  listCommands(): Promise<string[]> {
    this.#write({ type: 'control_request', request_id: 'commands', request: { subtype: 'initialize' } });
    const listed = new Promise<string[]>((resolve) => {
      this.#onCommands = resolve;
    });
    return Promise.race([listed, this.exit.then(() => [])]);
  }

  send(content: string): void {
    this.#write({ type: 'user', message: { role: 'user', content } });
  }

  async stop(): Promise<Exit> {
    this.#stop.abort();
    const exit = await this.exit;
    return { ...exit, output: exit.output + this.#firstResult };
  }

  #receive({ type, request, request_id, response, result, errors }: ClientEvent): void {
    if (type === 'control_response') this.#onCommands?.(response?.response?.commands?.map(({ name }) => name) ?? []);
    if (type === 'result') {
      this.#firstResult ||= result || (errors?.[0] ?? '');
      this.#listeners.onTurnEnd();
    }
    if (request?.subtype !== 'can_use_tool') return;
    const prompt = { reason: request.decision_reason ?? '', isFromHook: request.decision_reason_type === 'hook' };
    const answer = this.#listeners.onPrompt(prompt)
      ? { behavior: 'allow', updatedInput: request.input }
      : { behavior: 'deny', message: 'No.' };
    this.#write({ type: 'control_response', response: { subtype: 'success', request_id, response: answer } });
  }

  #write(message: object): void {
    this.#input?.write(`${JSON.stringify(message)}\n`);
  }
}
