import {
  type ModelRequest,
  promptOf,
  type Reply,
  resultOf,
  type ToolCall,
  type ToolResult,
  textOf,
} from './messages.ts';

/** Added to the main conversation's system prompt, which a fork does not inherit. */
export const MAIN_CONVERSATION = 'This is the main conversation.';

export interface Script {
  /** The name that the skill is invoked by. */
  skill: string;
  /** Whether the user types `/skill`, or the model calls the Skill tool. */
  via: 'slash' | 'tool';
  /** Text that only the skill's body holds. An unknown `/skill` reaches the model too, so nothing less proves a run. */
  marker: string;
  /** Chooses the calls to make from within the skill, one to a turn. */
  calls(tools: string[]): ToolCall[];
}

/** What the model was given once the skill's body reached it. */
export interface SkillRun {
  tools: string[];
  model: string;
  forked: boolean;
  system: string;
  prompt: string;
  /** One for each call that was answered, in order. */
  results: ToolResult[];
}

const DONE: Reply = { type: 'text', text: 'Done.' };
const callId = (index: number): string => `toolu_call_${index}`;

/** Plays the model's part in one conversation, and records what the client sends. */
export class ScriptedModel {
  readonly requests: ModelRequest[] = [];
  run: SkillRun | undefined;
  readonly #script: Script;
  readonly #onFinished: () => void;
  #calls: ToolCall[] = [];
  #invoked: boolean;

  constructor(script: Script, onFinished: () => void) {
    this.#script = script;
    this.#onFinished = onFinished;
    this.#invoked = script.via === 'slash';
  }

  reply(request: ModelRequest): Reply {
    this.requests.push(request);
    if (promptOf(request).includes(this.#script.marker)) return this.#replyInSkill(request);
    if (this.#invoked || !isMainConversation(request)) return DONE;
    this.#invoked = true;
    return { type: 'tool_use', id: 'toolu_skill', name: 'Skill', input: { skill: this.#script.skill } };
  }

  #replyInSkill(request: ModelRequest): Reply {
    if (this.run) {
      const result = resultOf(request, callId(this.run.results.length));
      // The client also quotes the conversation in side requests, for a title or a summary.
      if (!result) return DONE;
      this.run.results.push(result);
    } else {
      this.run = describeRun(request);
      this.#calls = this.#script.calls(this.run.tools);
    }
    const index = this.run.results.length;
    const call = this.#calls[index];
    if (call) return { type: 'tool_use', id: callId(index), name: call.name, input: call.input };
    this.#onFinished();
    return DONE;
  }
}

function isMainConversation(request: ModelRequest): boolean {
  return textOf(request.system).includes(MAIN_CONVERSATION);
}

function describeRun(request: ModelRequest): SkillRun {
  return {
    tools: (request.tools ?? []).map(({ name }) => name),
    model: request.model,
    forked: !isMainConversation(request),
    system: textOf(request.system),
    prompt: promptOf(request),
    results: [],
  };
}
