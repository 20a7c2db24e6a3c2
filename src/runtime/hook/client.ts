import { MAIN } from '../session/state.ts';
import type { Context } from './context.ts';

/** The first release of Claude Code that is known to heed a hook's "ask" in every fork, and in auto mode. */
export const ASKS_IN_FORKS_SINCE = '2.1.211';

/** There, older clients may run a call though the hook asked, so the guard refuses instead. */
export function canAsk({ thread, wire, turn, input, environment }: Context): boolean {
  if (thread === MAIN && wire !== 'agent' && input.permission_mode !== 'auto') return true;
  const version = /^claude-code_(\d+)-(\d+)-(\d+)/.exec(environment.AI_AGENT ?? '')?.slice(1) ?? [];
  const since = ASKS_IN_FORKS_SINCE.split('.');
  const order = since.map((part, index) => Number(version[index] ?? -1) - Number(part)).find(Boolean) ?? 0;
  return turn !== '' && order >= 0;
}
