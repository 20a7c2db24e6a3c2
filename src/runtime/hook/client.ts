import { MAIN } from '../session/state.ts';
import type { Context } from './context.ts';

/** The first release of Claude Code that is known to heed a hook's "ask" in every fork. */
export const ASKS_IN_FORKS_SINCE = '2.1.210';

/** Older clients run an approved call in a fork though the hook asked, so there the guard refuses instead. */
export function canAsk({ thread, wire, turn, environment }: Context): boolean {
  if (thread === MAIN && wire !== 'agent') return true;
  const version = /^claude-code_(\d+)-(\d+)-(\d+)/.exec(environment.AI_AGENT ?? '')?.slice(1) ?? [];
  const since = ASKS_IN_FORKS_SINCE.split('.');
  const order = since.map((part, index) => Number(version[index] ?? -1) - Number(part)).find(Boolean) ?? 0;
  return turn !== '' && order >= 0;
}
