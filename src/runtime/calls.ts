// Before and after a tool call.
import { type Call, isObject, optionalText, parseCall } from './core/hook-input.ts';
import { askBeforeSession, whyNotStart } from './hook/admission.ts';
import type { Objection } from './hook/answers.ts';
import { agentBinding, policiesFor, skillBinding } from './hook/bindings.ts';
import { type Context, isShared } from './hook/context.ts';
import { judge, strictest } from './judge.ts';
import type { Found } from './policy/lookup.ts';
import { bindsChildren, confirmed, noteSpawn, startingCallOf } from './session/children.ts';
import { type Binding, bind, bindingsOf, MAIN } from './session/state.ts';
import { readState, updateState } from './session/store.ts';
import { noteSchedule, noteWork } from './session/turns.ts';

const STARTS_AGENTS = ['Agent', 'Task', 'Skill', 'Workflow', 'SendMessage'];
const SCHEDULES = ['CronCreate', 'ScheduleWakeup'];
/** Any command can be moved to the background while it runs. */
const MAY_OUTLAST_TURN = [...STARTS_AGENTS, 'Bash', 'PowerShell', 'Monitor'];

export function beforeCall(context: Context): Objection | undefined {
  const call = parseCall(context.input);
  const callers = bindingsInForce(context);
  const found = call.tool === 'Skill' && context.wire !== 'agent' ? calledPolicies(context, call, callers) : [];
  const called = found.map((policy) => skillBinding(context, policy, chainOf(context, callers)));
  const isNew = ({ name }: Binding) => context.thread === MAIN && !callers.some((caller) => caller.name === name);
  const objection = strictest([
    ...found.map((policy) => whyNotStart(context, policy, optionalText(call.input, 'args') ?? '')),
    judge(context, call, callers),
    ...called.filter(isNew).map(askBeforeSession),
  ]);
  if (objection?.action === 'refuse' || context.wire === 'agent') return objection;

  // Frontmatter does not hear the call's result, and a no must not widen the caller's list.
  const startsNow = !isShared(context) && (!objection || callers.length === 0);
  record(context, call, callers, called, startsNow);
  return objection;
}

/** A skill binds only once it has loaded: the user may have said no, or the name may be unknown. */
export function afterCall(context: Context): undefined {
  const { input, thread } = context;
  const call = parseCall(input);
  const callers = bindingsInForce(context);
  const called = calledPolicies(context, call, callers).map((policy) =>
    skillBinding(context, policy, chainOf(context, callers)),
  );
  const result = isObject(input.tool_response) ? input.tool_response : {};
  const fork = result.status === 'forked' ? optionalText(result, 'agentId') : undefined;
  updateState(context.folder, (state) => {
    const id = optionalText(input, 'tool_use_id') ?? '';
    // A fork in the background may not have started yet.
    if (fork) bind(state, fork, [...called, ...callers.filter(bindsChildren)]);
    else bind(state, thread, called);
    delete state.spawns[id];
  });
}

function bindingsInForce(context: Context): Binding[] {
  const { input, thread, folder } = context;
  const stored = bindingsOf(readState(folder), thread);
  const startingCall =
    thread !== MAIN && stored.length > 0
      ? startingCallOf(optionalText(input, 'transcript_path') ?? '', thread)
      : undefined;
  const bindings = confirmed(stored, startingCall);
  // A fork is its caller's callee. An agent that was started by name adds nothing to the list that binds it.
  const own = agentBinding(context, startingCall ? thread : chainOf(context, bindings));
  return own ? [...bindings, own] : bindings;
}

/** A guide that Claude loads binds nothing, but adds its list to a skill that called it. */
function calledPolicies(context: Context, call: Call, callers: Binding[]): Found[] {
  const found = policiesFor(context, optionalText(call.input, 'skill') ?? '');
  return found.filter(({ terms }) => !terms.typedOnly || callers.length > 0);
}

function chainOf({ thread, turn }: Context, callers: Binding[]): string {
  return callers.at(-1)?.chain ?? (thread === MAIN ? turn : thread);
}

function record(context: Context, call: Call, callers: Binding[], called: Binding[], startsNow: boolean): void {
  const { thread, input } = context;
  const id = optionalText(input, 'tool_use_id') ?? '';
  const spawns = STARTS_AGENTS.includes(call.tool) && (callers.some(bindsChildren) || called.length > 0);
  const outlasts = thread === MAIN && callers.length > 0 && MAY_OUTLAST_TURN.includes(call.tool);
  const scheduled =
    SCHEDULES.includes(call.tool) && callers.length > 0 ? optionalText(call.input, 'prompt') : undefined;
  if (!spawns && !outlasts && !scheduled) return;
  updateState(context.folder, (state) => {
    if (spawns) noteSpawn(state, id, callers, called);
    if (outlasts) noteWork(state, id);
    if (scheduled) noteSchedule(state, scheduled);
    if (startsNow)
      bind(
        state,
        thread,
        called.filter(({ forksTo }) => !forksTo),
      );
  });
}
