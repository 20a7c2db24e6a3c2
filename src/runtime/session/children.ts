// How a restriction passes to a skill's fork and to the agents that it starts.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { type Binding, bind, bindingsOf, distinct, MAIN, type State } from './state.ts';

/** What a fork gets when it names no agent, or one that is missing. */
export const DEFAULT_AGENT = 'general-purpose';

export function noteSpawn(state: State, id: string, callers: Binding[], invoked: Binding[]): void {
  const { inherited = [], forks = [] } = state.spawns[id] ?? {};
  state.spawns[id] = {
    inherited: distinct([...inherited, ...callers.filter(bindsChildren)]),
    forks: distinct([...forks, ...invoked.filter(({ forksTo }) => forksTo)]),
  };
}

/** Binds a new agent, for its whole life, to all that may have started it. `confirmed` sorts that out later. */
export function startAgent(state: State, agent: string, type: string, turn: string): void {
  const isThisAgent = ({ forksTo }: Binding) => [forksTo, DEFAULT_AGENT].includes(type) || type.endsWith(`:${forksTo}`);
  const suspects = Object.entries(state.spawns).flatMap(([suspect, { inherited, forks }]) =>
    [...inherited, ...forks.filter(isThisAgent)].map((binding) => ({ ...binding, suspect })),
  );
  bind(state, agent, [...bindingsOf(state, MAIN).filter(bindsChildren), ...suspects]);

  // A typed skill binds the main conversation until it is seen to fork.
  const forked = state.spawns[turn]?.forks.filter(isThisAgent).map(({ name }) => name) ?? [];
  state.threads[MAIN] = bindingsOf(state, MAIN).filter(({ name, began }) => began !== turn || !forked.includes(name));
}

/** Without those that some other call would have passed on. Where the starting call is unknown, all stay. */
export function confirmed(bindings: Binding[], startingCall: string | undefined): Binding[] {
  return bindings.filter(({ suspect }) => !suspect || !startingCall || suspect === startingCall);
}

/** Where Claude Code keeps its notes on a session's agents. */
export function agentsFolder(transcript: string): string {
  return path.join(transcript.replace(/\.jsonl$/, ''), 'subagents');
}

/** The Agent call that started an agent; a fork has none. The file is not documented, so it only ever narrows doubt. */
export function startingCallOf(transcript: string, agent: string): string | undefined {
  try {
    return JSON.parse(readFileSync(path.join(agentsFolder(transcript), `agent-${agent}.meta.json`), 'utf8')).toolUseId;
  } catch {
    return undefined;
  }
}

export function bindsChildren({ children }: Binding): boolean {
  return children === 'list';
}
