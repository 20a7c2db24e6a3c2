// The life of a restriction: how it begins, passes to agents, goes on and ends.
import type { SkillTerms } from '../policy/formats.ts';
import { DEFAULT_AGENT } from '../policy/tools.ts';

export const MAIN = 'main';

/** A policy in force. It is a copy, so neither an edit nor a plugin's update takes it away meanwhile. */
export interface Binding extends SkillTerms {
  /** The skill as the user types it, or the agent. */
  name: string;
  /** The name that invoked it, which may be an alias. */
  invokedAs?: string;
  /** Whose guard it comes from: `project`, `home` or a plugin's. */
  owner: string;
  base: string;
  /** Where rules that the user adds meanwhile will stand. */
  policyFile?: string;
  skillDir?: string;
  pluginRoot?: string;
  pluginData?: string;
  /** The policy is an agent's own, and cannot be released. */
  isAgent?: boolean;
  /** Its `tools` has decided on those that take no scope. */
  isFormat1?: boolean;
  /** Why its policy is of no use. It then lists nothing. */
  failure?: string;
  /** The prompt during which it began. */
  began: string;
  /** A skill and those that it calls share a chain, and pool their lists. A typed skill's is the id of its prompt. */
  chain: string;
  /** Claude Code does not say who started an agent. This is the call that may have. */
  suspect?: string;
}

/** A call that may yet start an agent. */
interface Spawn {
  /** The caller's restrictions that bind children. */
  inherited: Binding[];
  /** The skills that it invokes and that fork. */
  forks: Binding[];
}

/** A call that was outside a list. */
export interface OutsideCall {
  skill: string;
  /** Those that would cover it. */
  rules: string[];
  thread: string;
  /** The chains that objected. */
  chains: string[];
  /** What later calls must share with it for a yes to cover them too. Without it, no yes is remembered. */
  likeness?: string;
  /** The work may be the user's own by now, so a yes ends the restriction. */
  mayBeUsers: boolean;
  /** The user was asked, and has not said yes. */
  isOpen?: boolean;
}

/** One conversation's. Guards of release 0.2.0 in other plugins or in the home share it, so fields are only added. */
export interface State {
  /** By `MAIN` or an agent's id. */
  threads: Record<string, Binding[]>;
  /** By the id of the call, or of the prompt in which a skill was typed. */
  spawns: Record<string, Spawn>;
  /** What bound the main conversation when it began work that may start a turn, and the ids or prompts of that work. */
  origins: { bindings: Binding[]; marks: string[] }[];
  /** Prompts that Claude Code will submit by itself, and when. */
  scheduled: { prompt: string; at?: number }[];
  /** The latest ones, by their ids. */
  outside: Record<string, OutsideCall>;
  /** The likenesses of the calls that got a yes, by chain. */
  allowed: Record<string, string[]>;
  /** Rules that the user has granted for the rest of the conversation. */
  granted: { skill: string; rule: string }[];
  /** The skills whose own hook has reported them. */
  joined: string[];
  turn?: string;
  isQuestionOpen?: boolean;
  /** The last turn came to its end, and was not interrupted. */
  isAtRest?: boolean;
  /** An earlier turn since the user's last message was interrupted, or got a no. */
  wasCutShort?: boolean;
  /** No work was pending when the last turn ended. */
  isQuiet?: boolean;
}

export function emptyState(): State {
  return { threads: {}, spawns: {}, origins: [], scheduled: [], outside: {}, allowed: {}, granted: [], joined: [] };
}

export function releaseAll(state: State): void {
  Object.assign(state, emptyState(), { isQuestionOpen: false, wasCutShort: false });
}

export function bindingsOf(state: State, thread: string): Binding[] {
  return state.threads[thread] ?? [];
}

/** Whether it comes from the Claude home, for a plugin's skill. */
export function isUsersEntry({ owner, pluginRoot }: Binding): boolean {
  return owner === 'home' && pluginRoot !== undefined;
}

/** Several hosts may report one event, so binding twice is binding once. */
export function bind(state: State, thread: string, bindings: Binding[]): void {
  if (bindings.length === 0) return;
  state.threads[thread] = distinct([...bindingsOf(state, thread), ...bindings]);
  if (thread === MAIN) state.isAtRest = false;
}

function distinct(bindings: Binding[]): Binding[] {
  const keyOf = ({ owner, name, chain, suspect }: Binding) => [owner, name, chain, suspect].join('\n');
  return [...new Map(bindings.map((binding) => [keyOf(binding), binding])).values()];
}

// How a restriction passes to a skill's fork and to the agents that it starts.

export function noteSpawn(state: State, id: string, callers: Binding[], invoked: Binding[]): void {
  const { inherited = [], forks = [] } = state.spawns[id] ?? {};
  state.spawns[id] = {
    inherited: distinct([...inherited, ...callers.filter(passesOn)]),
    forks: distinct([...forks, ...invoked.filter(({ forksTo }) => forksTo)]),
  };
}

/** Binds a new agent, for its whole life, to all that may have started it. `confirmed` sorts that out later. */
export function startAgent(state: State, agent: string, type: string, turn: string): void {
  const isThisAgent = (binding: Binding) => mayForkTo(binding, type);
  const suspects = Object.entries(state.spawns).flatMap(([suspect, { inherited, forks }]) =>
    [...inherited, ...forks.filter(isThisAgent)].map((binding) => ({ ...binding, suspect })),
  );
  bind(state, agent, [...bindingsOf(state, MAIN).filter(passesOn), ...suspects]);

  // A typed skill binds the main conversation until it is seen to fork.
  const forked = state.spawns[turn]?.forks.filter(isThisAgent).map(({ name }) => name) ?? [];
  state.threads[MAIN] = bindingsOf(state, MAIN).filter(({ name, began }) => began !== turn || !forked.includes(name));
}

export function mayForkTo({ forksTo }: Binding, type: string): boolean {
  return [forksTo, DEFAULT_AGENT].includes(type) || type.endsWith(`:${forksTo}`);
}

/** Without those that some other call would have passed on. Where the starting call is unknown, all stay. */
export function confirmed(bindings: Binding[], startingCall: string | undefined): Binding[] {
  return bindings.filter(({ suspect }) => !suspect || !startingCall || suspect === startingCall);
}

export function passesOn({ children }: Binding): boolean {
  return children === 'list';
}

// What the user's answer does.

const MOST_OUTSIDE_CALLS = 50;

export function noteOutside(state: State, id: string, call: OutsideCall): void {
  state.outside = Object.fromEntries([...Object.entries(state.outside), [id, call]].slice(-MOST_OUTSIDE_CALLS));
}

/** A plain `yes` is `call` or `end`, by whose work it is. With `unasked`, nobody saw the question. */
export type Reply = 'yes' | 'call' | 'rule' | 'end' | 'unasked';

export function heed(state: State, call: OutsideCall, reply: Reply): void {
  const { thread, chains, likeness, skill, rules } = call;
  call.isOpen = false;
  if (reply === 'end' || (reply === 'yes' && call.mayBeUsers)) {
    const stays = ({ chain }: Binding) => !chains.includes(chain);
    state.threads[thread] = bindingsOf(state, thread).filter(stays);
    for (const origin of state.origins) origin.bindings = origin.bindings.filter(stays);
  } else if (reply === 'rule') {
    state.granted.push(...rules.map((rule) => ({ skill, rule })));
  } else if (reply !== 'unasked' && likeness) {
    for (const chain of chains) state.allowed[chain] = [...(state.allowed[chain] ?? []), likeness];
  }
}

/** The ids of the main conversation's calls that the user was asked about, and did not allow. */
export function unanswered(state: State): string[] {
  return Object.entries(state.outside).flatMap(([id, { thread, isOpen }]) => (thread === MAIN && isOpen ? id : []));
}

// How the main conversation's restrictions begin, go on and end.

export function startUserTurn(state: State, turn: string): void {
  state.threads[MAIN] = outlasting(state, turn);
  if (state.isQuiet) state.origins = [];
  state.outside = Object.fromEntries(Object.entries(state.outside).filter(([, { thread }]) => thread !== MAIN));
  Object.assign(state, { turn, isQuestionOpen: false, isAtRest: false, wasCutShort: false });
}

/** For a turn that a background task, an agent or a schedule starts. */
export function continueWork(state: State, turn: string, prompt: string): void {
  state.wasCutShort ||= !state.isAtRest && bindingsOf(state, MAIN).some(({ began }) => began !== turn);
  Object.assign(state, { turn, isAtRest: false });
  const origins = state.origins.filter(({ marks }) => marks.some((mark) => prompt.includes(mark)));
  for (const { bindings } of origins) bind(state, MAIN, bindings);
}

/** Typing another skill is no reply to a question. A schedule can type one too, and that ends nothing. */
export function typeSkill(state: State, turn: string, bindings: Binding[], isUsers: boolean): void {
  const stays = ({ began, lasts }: Binding) => began === turn || lasts === 'session' || !isUsers;
  state.threads[MAIN] = bindingsOf(state, MAIN).filter(stays);
  bind(state, MAIN, bindings);
}

/** `mark` will stand in the prompt of the turn that this work may start. */
export function noteWork(state: State, mark: string): void {
  const bindings = bindingsOf(state, MAIN);
  if (bindings.length === 0) return;
  const last = state.origins.at(-1);
  if (JSON.stringify(last?.bindings) !== JSON.stringify(bindings)) state.origins.push({ bindings, marks: [mark] });
  else if (!last?.marks.includes(mark)) last?.marks.push(mark);
  state.isQuiet = false;
}

interface TurnEnd {
  isQuestion: boolean;
  /** These three are absent if the host cannot tell. */
  hasAgents?: boolean;
  hasTasks?: boolean;
  scheduled?: State['scheduled'];
}

/** A question stays open until the user writes, whatever a background task makes the model say meanwhile. */
export function endTurn(state: State, { isQuestion, hasAgents, hasTasks, scheduled }: TurnEnd): void {
  state.isAtRest = true;
  state.isQuestionOpen ||= isQuestion;
  state.scheduled = scheduled ?? state.scheduled;
  if (hasTasks !== undefined) state.isQuiet = !hasTasks && state.scheduled.length === 0;
  if (hasAgents === false) state.spawns = {};
}

/** Keeps what the next message would not end, for `--resume`. An agent can be resumed too. */
export function endSession(state: State): void {
  state.threads[MAIN] = outlasting(state);
  Object.assign(state, {
    wasCutShort: state.wasCutShort || unanswered(state).length > 0,
    spawns: {},
    outside: {},
    origins: [],
    joined: [],
  });
  if (bindingsOf(state, MAIN).length === 0) Object.assign(state, emptyState(), { threads: state.threads });
}

/** The restrictions that go on through the user's message. Its own skills may have been reported before it. */
export function outlasting(state: State, turn?: string): Binding[] {
  const bindings = bindingsOf(state, MAIN);
  if (!state.isAtRest || state.wasCutShort || unanswered(state).length > 0) return bindings;
  const inDialogue = bindings.filter(({ lasts }) => lasts !== 'turn' && state.isQuestionOpen).map(({ chain }) => chain);
  return bindings.filter(
    ({ began, lasts, chain }) => began === turn || lasts === 'session' || inDialogue.includes(chain),
  );
}
