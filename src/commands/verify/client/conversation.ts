import { randomUUID } from 'node:crypto';
import { type ModelRequest, promptOf, type Reply, resultOf, type ToolCall, type ToolResult } from './messages.ts';
import type { Exit } from './process.ts';
import { type Server, serve } from './server.ts';
import { type PermissionPrompt, Session, type SessionOptions } from './session.ts';

export interface CallResult extends ToolResult {
  /** The reason that was shown, if a hook had the client ask the user about the call. */
  hookReason?: string;
}

/** Decides what the user answers at a permission prompt. */
export type Approver = (prompt: PermissionPrompt) => boolean;

type RequestTest = (request: ModelRequest) => boolean;

const DONE: Reply = { type: 'text', text: 'Done.' };

/**
 * Plays both the user and the model in a real client. Each step waits for the request that continues the thread in
 * hand; every other request, such as a child agent's, is answered at once.
 */
export class Conversation {
  /** All that the client has sent to the model. */
  readonly requests: ModelRequest[] = [];
  readonly session: Session;
  #awaited: { test: RequestTest; resolve(request?: ModelRequest): void } | undefined;
  #respond: ((reply: Reply) => void) | undefined;
  #approve: Approver = () => false;

  /** Starts a client, gives it to `script`, and stops it however that ends. */
  static async hold<Value>(
    options: SessionOptions,
    script: (conversation: Conversation) => Promise<Value>,
  ): Promise<Exit & { value: Value }> {
    options.signal?.throwIfAborted();
    const server = await serve((request): Reply | Promise<Reply> => conversation.#receive(request));
    const conversation = new Conversation(options, server);
    try {
      const value = await script(conversation);
      return { ...(await conversation.session.stop()), value };
    } finally {
      await conversation.session.stop().finally(server.close);
      options.signal?.throwIfAborted();
    }
  }

  private constructor(options: SessionOptions, server: Server) {
    this.session = new Session(options, server.origin, {
      onPrompt: (prompt) => this.#approve(prompt),
      onTurnEnd: () => this.#awaited?.resolve(),
    });
  }

  /** Sends the user's message. Gives the first request that holds `marker`, or nothing if the turn ends without one. */
  type(message: string, marker = message): Promise<ModelRequest | undefined> {
    this.session.send(message);
    return this.#waitFor((request) => promptOf(request).includes(marker));
  }

  /** Has the model make a call that leads to a request which holds `marker`, as a call of a skill does. */
  enter(call: ToolCall, marker: string): Promise<ModelRequest | undefined> {
    this.#approve = () => true;
    return this.#reply(toolUse(call), (request) => promptOf(request).includes(marker));
  }

  /** Has the model start an agent whose prompt holds `marker`, plays `script` there, and comes back. */
  async inChild<Value>(call: ToolCall, marker: string, script: () => Promise<Value>): Promise<Value | undefined> {
    const start = toolUse(call);
    const isBack = (request: ModelRequest): boolean => resultOf(request, start.id) !== undefined;
    const next = await this.#reply(start, (request) => isBack(request) || promptOf(request).includes(marker));
    if (!next || isBack(next)) return undefined;
    const value = await script();
    await this.#reply(DONE, isBack);
    return value;
  }

  /** Has the model make a call. Gives nothing if the client never answers it. */
  async call(call: ToolCall, approve: Approver = () => true): Promise<CallResult | undefined> {
    const reply = toolUse(call);
    let hookReason: string | undefined;
    this.#approve = (prompt) => {
      if (prompt.isFromHook) hookReason = prompt.reason;
      return approve(prompt);
    };
    const request = await this.#reply(reply, (candidate) => resultOf(candidate, reply.id) !== undefined);
    const result = request && resultOf(request, reply.id);
    return result && { ...result, hookReason };
  }

  /** Has the model end its turn with this message. */
  async finishTurn(text: string): Promise<void> {
    await this.#reply({ type: 'text', text }, () => false);
  }

  async #reply(reply: Reply, test: RequestTest): Promise<ModelRequest | undefined> {
    const respond = this.#respond;
    if (!respond) return undefined;
    this.#respond = undefined;
    respond(reply);
    return this.#waitFor(test);
  }

  async #waitFor(test: RequestTest): Promise<ModelRequest | undefined> {
    const request = new Promise<ModelRequest | undefined>((resolve) => {
      this.#awaited = { test, resolve };
    });
    const outcome = await Promise.race([request, this.session.exit.then(() => undefined)]);
    this.#awaited = undefined;
    return outcome;
  }

  #receive(request: ModelRequest): Reply | Promise<Reply> {
    this.requests.push(request);
    if (!this.#awaited?.test(request)) return DONE;
    this.#awaited.resolve(request);
    return new Promise((resolve) => {
      this.#respond = resolve;
    });
  }
}

function toolUse({ name, input }: ToolCall): Reply & { id: string } {
  return { type: 'tool_use', id: `toolu_${randomUUID().replaceAll('-', '')}`, name, input };
}
