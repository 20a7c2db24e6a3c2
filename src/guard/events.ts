// What each event does to a conversation's restrictions. The mod reports its events under the hooks' names.
import { type Call, type Fields, isRecord, optionalText, requiredText } from '../policy/call.ts';
import { calledTool } from '../policy/decide.ts';
import { readJsonObject } from '../policy/host.ts';
import type { LogEntry } from '../policy/log.ts';
import { hasTrait } from '../policy/tools.ts';
import { askBeforeSession, judge, type Objection, strictest, whyNotStart } from './answers.ts';
import { agentBinding, type Found, isLocalSkill, ownPolicy, policiesFor, skillBinding } from './bindings.ts';
import { agentsFolder, eventOf, type HookContext, parseCall } from './context.ts';
import { isFromUser, isQuestion, isRelease, startOfPrompt, typedNamesIn } from './messages.ts';
import {
  type Binding,
  bind,
  bindingsOf,
  confirmed,
  continueWork,
  endSession,
  endTurn,
  heed,
  isUsersEntry,
  MAIN,
  mayForkTo,
  noteOutside,
  noteSpawn,
  noteWork,
  type OutsideCall,
  outlasting,
  passesOn,
  type Reply,
  releaseAll,
  startAgent,
  startUserTurn,
  typeSkill,
  unanswered,
} from './state.ts';

/** The guard never approves a call: at best it has nothing to say. A `notice` is for the user, and not the model. */
export interface Answer {
  objection?: Objection;
  notice?: string;
  /** Its restriction will be stored after the call, when it is too late to refuse. So the store must be seen to work. */
  startsSkill?: boolean;
}

const HANDLERS = new Map<string, (context: HookContext) => Answer | undefined>([
  ['PreToolUse', beforeCall],
  ['PostToolUse', afterCall],
  ['PostToolUseFailure', (context) => onReply(context, 'yes')],
  ['Reply', (context) => onReply(context, context.input.reply as Reply)],
  ['UserPromptExpansion', onTypedSkill],
  ['UserPromptSubmit', onPrompt],
  ['SubagentStart', onAgentStart],
  ['Stop', onStop],
  ['Interruption', undoStop],
  ['Rewind', onRewind],
  ['SessionEnd', onSessionEnd],
]);

export function handleEvent(context: HookContext): Answer {
  const { subject, wire, input } = context;
  const event = eventOf(input);
  if (subject && wire !== 'agent' && event !== 'UserPromptSubmit') joinLate(context, subject);
  return HANDLERS.get(event)?.(context) ?? {};
}

/** A skill's own hook exists only from its invocation on, so the first event that it hears stands for that. */
function joinLate(context: HookContext, name: string): void {
  const { state, input, turn } = context;
  if (state.joined.includes(name)) return;
  state.joined.push(name);
  // Then an agent loaded the skill, and the main conversation did not.
  if (input.tool_name === 'Agent' && eventOf(input) === 'PostToolUse') return;
  const callers = bindingsOf(state, MAIN);
  const wasCalled = input.tool_name === 'Skill' && eventOf(input) === 'PostToolUse';
  const chain = wasCalled || callers.length > 0 ? chainOf(context, callers) : turn;
  bind(state, MAIN, [skillBinding(context, ownPolicy(context, name), chain)]);
}

function onTypedSkill(context: HookContext): Answer {
  const { input } = context;
  const found = policiesFor(context, requiredText(input, 'command_name'), optionalText(input, 'command_source'));
  return startTyped(context, found, optionalText(input, 'command_args') ?? '');
}

function startTyped(context: HookContext, found: Found[], args: string): Answer {
  const { state, turn } = context;
  const objection = found.map((policy) => whyNotStart(context, policy, args)).find(Boolean);
  if (objection) return { objection };
  const bindings = found.map((policy) => skillBinding(context, policy, turn));
  typeSkill(state, turn, bindings, isUsersPrompt(context));
  if (bindings.length > 0) noteSpawn(state, turn, [], bindings);
  return {};
}

/** A typed skill starts here where no other event names it: for frontmatter, and in clients that are too old. */
function onPrompt(context: HookContext): Answer | undefined {
  const { state, turn, subject, wire, input } = context;
  const prompt = optionalText(input, 'prompt') ?? '';
  const isUsers = isUsersPrompt(context);
  if (isUsers && isRelease(prompt)) {
    releaseAll(state);
    return { notice: 'No skill restricts this session any more.' };
  }
  const mayType = (wire === 'command' || !turn) && (isUsers || prompt.startsWith('/'));
  const names = mayType ? typedNamesIn(prompt) : [];
  const found = names.map((name) => policiesFor(context, name)).find(({ length }) => length > 0) ?? [];
  // The turn that invoked the skill was interrupted before its hook heard anything.
  if (subject && !prompt.startsWith('/') && found.length === 0) joinLate({ ...context, turn: 'earlier' }, subject);
  // A message that arrives in the middle of a turn has that turn's id, and changes nothing.
  if (state.turn !== turn) {
    forgetUnasked(context);
    if (wasInterrupted(context)) undoStop(context);
    if (isUsers) startUserTurn(state, turn);
    else continueWork(state, turn, prompt);
  }
  // A reply such as `/tmp/a.txt` must end nothing.
  const isFreeSkill = names[0] && prompt.startsWith('/') && isLocalSkill(context, names[0]);
  return found.length > 0 || isFreeSkill ? startTyped(context, found, prompt) : undefined;
}

function isUsersPrompt({ input, state }: HookContext): boolean {
  return input.is_from_user !== false && isFromUser(optionalText(input, 'prompt') ?? '/', state, Date.now());
}

/** A hook hears no interruption, which matters if one came after `Stop`. */
function wasInterrupted(context: HookContext): boolean {
  const wouldEnd = outlasting(context.state).length < bindingsOf(context.state, MAIN).length;
  const isLastWord = (line: string) => line.includes('"role":"assistant"') || line.includes(INTERRUPTED);
  return Boolean(wouldEnd && transcriptOf(context).findLast(isLastWord)?.includes(INTERRUPTED));
}

const INTERRUPTED = '"text":"[Request interrupted by user';

/** The mod has no need of it. */
function transcriptOf({ input, disk }: HookContext): string[] {
  const file = !input.is_from_mod && optionalText(input, 'transcript_path');
  return (file && disk.read(file)?.split('\n')) || [];
}

/** A hook hears neither a no nor that nobody was there to ask. Only the transcript tells them apart; in doubt it is a no. */
function forgetUnasked(context: HookContext): void {
  const { state, input } = context;
  const ids = input.is_from_mod ? [] : unanswered(state);
  const lines = ids.length > 0 ? transcriptOf(context) : [];
  for (const id of ids) {
    const result = lines.findLast((line) => line.includes(`"tool_use_id":"${id}"`));
    if (result === undefined) context.isPremature = true;
    else if (/[{,]"permissionDecision":\{"decision":"reject","source":"(?!user)/.test(result)) delete state.outside[id];
  }
}

function onAgentStart({ state, input, thread, turn }: HookContext): undefined {
  startAgent(state, thread, optionalText(input, 'agent_type') ?? '', turn);
  noteWork(state, thread);
}

function onStop({ state, input }: HookContext): undefined {
  const listOf = (value: unknown): Fields[] | undefined => (Array.isArray(value) ? value.filter(isRecord) : undefined);
  const [tasks, agents = tasks] = [listOf(input.background_tasks), listOf(input.running_agents)];
  endTurn(state, {
    isQuestion: isQuestion(optionalText(input, 'last_assistant_message') ?? ''),
    hasAgents: agents && agents.length > 0,
    hasTasks: tasks && tasks.length > 0,
    scheduled: listOf(input.session_crons)?.map((cron) => ({
      prompt: startOfPrompt(String(cron.prompt)),
      at: Number(cron.next_fire_at) || undefined,
    })),
  });
}

/** A Stop hook of the user's can make a turn go on. */
function undoStop({ state }: HookContext): undefined {
  state.isAtRest &&= false;
}

/** The user may be back at a question that they had answered. Only the mod hears this. */
function onRewind({ state }: HookContext): undefined {
  state.isQuestionOpen ||= bindingsOf(state, MAIN).some(({ began }) => began !== (state.turn ?? began));
}

function onSessionEnd(context: HookContext): undefined {
  forgetUnasked(context);
  if (context.input.reason === 'clear') releaseAll(context.state);
  else endSession(context.state);
  // A scheduled prompt may hold a secret. Its time still tells it from the user's.
  for (const task of context.state.scheduled) if (!isRelease(task.prompt)) task.prompt = '…';
}

// Before and after a tool call.

const SCHEDULES = ['CronCreate', 'ScheduleWakeup'];

const idOf = ({ input }: HookContext): string => optionalText(input, 'tool_use_id') ?? '';

function beforeCall(context: HookContext): Answer {
  const call = parseCall(context);
  if (context.thread === MAIN) undoStop(context);
  const callers = bindingsInForce(context);
  const found = call.tool === 'Skill' && context.wire !== 'agent' ? calledPolicies(context, call, callers) : [];
  const called = found.map((policy) => skillBinding(context, policy, chainOf(context, callers)));
  const isNew = ({ name, siblings }: Binding) =>
    context.thread === MAIN && !callers.some((it) => it.name === name || (siblings && it.siblings === siblings));
  const strongest = strictest([
    ...found.map((policy) => whyNotStart(context, policy, optionalText(call.input, 'args') ?? '')),
    judge(context, call, callers),
    ...called.filter(isNew).map((binding) => askBeforeSession(context, binding)),
  ]);
  if (strongest?.outside) noteObjection(context, strongest.action, strongest.outside);
  const objection = strongest?.action === 'log' ? undefined : strongest;
  if (objection?.action === 'refuse' || context.wire === 'agent') return { objection };

  // The frontmatter that 0.2.0 wrote does not hear the call's result, and a no must not widen the caller's list.
  const startsNow = context.wire === 'command' && (!objection || callers.length === 0);
  noteCall(context, call, callers, called, startsNow);
  return { objection, startsSkill: called.length > 0 };
}

/** A question counts as stopped until a yes comes, since a no brings no event. */
function noteObjection(context: HookContext, action: Objection['action'], call: OutsideCall): void {
  const { state } = context;
  const id = idOf(context);
  // Several guards may hear one call.
  if (id && Object.hasOwn(state.outside, id)) return;
  if (id) noteOutside(state, id, { ...call, isOpen: action === 'ask' });
  addToLog(context, call, action === 'log' ? 'logged' : 'stopped', 1);
}

function onReply(context: HookContext, reply: Reply): undefined {
  const call = context.state.outside[idOf(context)];
  if (!call?.isOpen) return;
  heed(context.state, call, reply);
  if (reply === 'unasked') return;
  addToLog(context, call, 'stopped', -1);
  addToLog(context, call, 'allowed', 1);
}

function addToLog(context: HookContext, call: OutsideCall, verdict: LogEntry['verdict'], count: number): void {
  const { skill, rules } = call;
  const project = context.path.resolve(context.environment.CLAUDE_PROJECT_DIR ?? '.');
  // No rule covers a protected path or mends a broken policy, but a job in which that was stopped must fail too.
  const entered = rules.length > 0 ? rules : [String(context.input.tool_name)];
  context.log.push(...entered.map((rule) => ({ project, skill, rule, verdict, count, last: Date.now() })));
}

/** A skill binds only once it has loaded: the user may have said no, or the name may be unknown. */
function afterCall(context: HookContext): undefined {
  const { state, input, thread } = context;
  const result = isRecord(input.tool_response) ? input.tool_response : {};
  onReply(context, 'yes');
  // Any command can be moved to the background while it runs.
  if (result.backgroundTaskId && thread === MAIN) noteWork(state, idOf(context));
  if (input.tool_name !== 'Skill' || context.wire === 'agent') return;

  const callers = bindingsInForce(context);
  const called = calledPolicies(context, parseCall(context), callers).map((policy) =>
    skillBinding(context, policy, chainOf(context, callers)),
  );
  const fork = result.status === 'forked' ? optionalText(result, 'agentId') : undefined;
  // A fork in the background may not have started yet.
  if (fork) bind(state, fork, [...called, ...callers.filter(passesOn)]);
  else bind(state, thread, called);
  delete state.spawns[idOf(context)];
}

function bindingsInForce(context: HookContext): Binding[] {
  const { thread, state } = context;
  const stored = bindingsOf(state, thread);
  const startingCall = thread !== MAIN && stored.length > 0 ? startingCallOf(context) : undefined;
  const bindings = confirmed(stored, startingCall);
  const type = optionalText(context.input, 'agent_type') ?? '';
  const hasOwnSkill = bindings.some((binding) => !isUsersEntry(binding) && mayForkTo(binding, type));
  // A fork's agent stands for a callee, whose list is pooled. If the skill has its own policy, or there is no skill,
  // the agent adds nothing to the list that binds it.
  const isCallee = !startingCall && !hasOwnSkill && bindings.length > 0;
  const own = agentBinding(context, isCallee ? chainOf(context, bindings) : thread);
  return own ? [...bindings, own] : bindings;
}

/** The Agent call that started an agent; a fork has none. The file is not documented, so it only ever narrows doubt. */
function startingCallOf(context: HookContext): string | undefined {
  const folder = agentsFolder(context);
  const file = folder && context.path.join(folder, `agent-${context.thread}.meta.json`);
  return file && readJsonObject<{ toolUseId: string }>(context, file).toolUseId;
}

/** A skill that binds only when typed is free when Claude loads it. It adds its list to a caller's, if only to be logged. */
function calledPolicies(context: HookContext, call: Call, callers: Binding[]): Found[] {
  const found = policiesFor(context, optionalText(call.input, 'skill') ?? '');
  const isObserved = callers.every(({ outside }) => outside === 'log');
  return found.flatMap((it) => {
    if (!it.terms.typedOnly || !isObserved) return it;
    return callers.length > 0 ? { ...it, terms: { ...it.terms, outside: 'log' as const } } : [];
  });
}

function chainOf({ thread, turn }: HookContext, callers: Binding[]): string {
  return callers.at(-1)?.chain ?? (thread === MAIN ? `loaded in ${turn}` : thread);
}

function noteCall(context: HookContext, call: Call, callers: Binding[], called: Binding[], startsNow: boolean): void {
  const { state, thread } = context;
  // A skill may fork, and a message may wake an agent.
  const startsAgents = hasTrait(calledTool(call), 'starts-agents') || ['Skill', 'SendMessage'].includes(call.tool);
  if (startsAgents && (callers.some(passesOn) || called.length > 0)) noteSpawn(state, idOf(context), callers, called);
  if (thread === MAIN && (startsAgents || hasTrait(call.tool, 'outlives'))) noteWork(state, idOf(context));
  const scheduled = SCHEDULES.includes(call.tool) && callers.length > 0 && optionalText(call.input, 'prompt');
  if (scheduled) {
    state.scheduled.push({ prompt: startOfPrompt(scheduled) });
    noteWork(state, startOfPrompt(scheduled));
  }
  if (startsNow)
    bind(
      state,
      thread,
      called.filter(({ forksTo }) => !forksTo),
    );
}
