import { afterCall, beforeCall } from './calls.ts';
import { type Fields, isObject, optionalText, requiredText } from './core/hook-input.ts';
import { whyNotStart } from './hook/admission.ts';
import { answerTo, type Objection } from './hook/answers.ts';
import { policiesFor, skillBinding } from './hook/bindings.ts';
import { canAsk } from './hook/client.ts';
import type { Context } from './hook/context.ts';
import { type Found, ownPolicy } from './policy/lookup.ts';
import { noteSpawn, startAgent } from './session/children.ts';
import { isFromUser, isRelease } from './session/messages.ts';
import { bind, bindingsOf, MAIN } from './session/state.ts';
import { clearState, readState, sweep, updateState } from './session/store.ts';
import { continueWork, endSession, endTurn, noteWork, startUserTurn, typeSkill } from './session/turns.ts';

/** Shown to the user, and not to the model. */
type Notice = { systemMessage: string };

const HANDLERS = new Map<string, (context: Context) => Objection | Notice | undefined>([
  ['PreToolUse', beforeCall],
  ['PostToolUse', afterCall],
  ['UserPromptExpansion', onTypedSkill],
  ['UserPromptSubmit', onPrompt],
  ['SubagentStart', onAgentStart],
  ['Stop', onStop],
  ['SessionEnd', onSessionEnd],
]);

/** Returns what Claude Code is told. The guard never approves a call: at best it has nothing to say. */
export function handleEvent(context: Context): object {
  const event = optionalText(context.input, 'hook_event_name') ?? 'PreToolUse';
  if (context.subject && context.wire !== 'agent' && event !== 'UserPromptSubmit') joinLate(context, context.subject);
  const result = HANDLERS.get(event)?.(context);
  if (!result || 'systemMessage' in result) return result ?? {};
  return answerTo(event, canAsk(context) ? result : { ...result, action: 'refuse' });
}

/** A skill's own hook exists only from its invocation on, so the first event that it hears stands for that. */
function joinLate(context: Context, name: string): void {
  sweep(context.folder);
  updateState(context.folder, (state) => {
    const chain = bindingsOf(state, MAIN).at(-1)?.chain ?? context.turn;
    bind(state, MAIN, [skillBinding(context, ownPolicy(context.base, name), chain)]);
  });
}

function onTypedSkill(context: Context): Objection | undefined {
  const { input } = context;
  const found = policiesFor(
    context,
    requiredText(input, 'command_name'),
    optionalText(input, 'command_source') ?? 'unknown',
  );
  return startTyped(context, found, optionalText(input, 'command_args') ?? '');
}

function startTyped(context: Context, found: Found[], args: string): Objection | undefined {
  const objection = found.map((policy) => whyNotStart(context, policy, args)).find(Boolean);
  if (objection || found.length === 0) return objection;
  const bindings = found.map((policy) => skillBinding(context, policy, context.turn));
  updateState(context.folder, (state) => {
    typeSkill(state, context.turn, bindings);
    noteSpawn(state, context.turn, [], bindings);
  });
  return undefined;
}

/** The shell names a typed skill here where no other event will: for frontmatter, and in clients that are too old. */
function onPrompt(context: Context): Objection | Notice | undefined {
  const { folder, turn, subject } = context;
  const prompt = optionalText(context.input, 'prompt') ?? '';
  if (isRelease(prompt) && isFromUser(prompt, readState(folder), Date.now())) {
    clearState(folder);
    return { systemMessage: 'No skill restricts this session any more.' };
  }
  // The turn that invoked the skill was interrupted before its hook heard anything.
  if (subject && !prompt.startsWith('/')) joinLate({ ...context, turn: 'earlier' }, subject);
  updateState(folder, (state) => {
    if (isFromUser(prompt, state, Date.now())) startUserTurn(state, turn);
    else continueWork(state, turn, prompt);
  });
  return subject && prompt.startsWith('/') ? startTyped(context, policiesFor(context, subject), prompt) : undefined;
}

function onAgentStart({ folder, input, thread, turn }: Context): undefined {
  updateState(folder, (state) => {
    startAgent(state, thread, optionalText(input, 'agent_type') ?? '', turn);
    noteWork(state, thread);
  });
}

function onStop({ folder, input }: Context): undefined {
  const listOf = (value: unknown): Fields[] | undefined => (Array.isArray(value) ? value.filter(isObject) : undefined);
  const end = {
    message: optionalText(input, 'last_assistant_message') ?? '',
    backgroundTasks: listOf(input.background_tasks),
    scheduled: listOf(input.session_crons)?.map((cron) => ({
      prompt: String(cron.prompt),
      at: Number(cron.next_fire_at) || undefined,
    })),
  };
  updateState(folder, (state) => endTurn(state, end));
}

function onSessionEnd({ folder, input }: Context): undefined {
  if (input.reason === 'clear') clearState(folder);
  else updateState(folder, endSession);
  sweep(folder);
}
