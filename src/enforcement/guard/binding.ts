import { hookObstacleOf } from '../../claude/hook-loading.ts';
import type { Agent, Place, SupportFile } from '../../claude/types.ts';
import type { SkillTerms, Terms } from '../../runtime/policy/format.ts';
import { wiringOf } from './wiring.ts';

/** The guard's parts for one skill or agent. Any of them may be missing. */
export interface GuardBinding {
  /** Whether the policy binds an agent whenever it runs, or a skill from its invocation on. */
  subject: 'agent' | 'skill';
  /** Set for an agent. */
  agent?: Agent;
  place: Place;
  policy?: Terms & Partial<SkillTerms>;
  /** Where the policy is stored, whether or not it can be read. */
  storedAt?: { file: SupportFile; line: number };
  flaws: GuardFlaw[];
  /** Whether the hooks that follow a skill into the agents that it starts are in place. */
  seesChildren: boolean;
}

export type GuardFlaw =
  | 'policy-unreadable'
  | 'policy-misplaced'
  | 'script-missing'
  | 'script-stale'
  | 'script-edited'
  | 'shell-missing'
  | 'hooks-off'
  | 'no-shared-hook'
  | 'no-agent-hook'
  | 'agent-hook-edited';

const CLOSED_FLAWS: GuardFlaw[] = ['policy-unreadable', 'policy-misplaced', 'script-missing', 'script-stale'];

/** A flaw by which a call may go unchecked. With any other, the guard still asks or refuses. */
export function openingFlawOf({ flaws }: GuardBinding): GuardFlaw | undefined {
  return flaws.find((flaw) => !CLOSED_FLAWS.includes(flaw));
}

/** What is wrong with the guard's two files, or keeps all hooks from running. Release 0.1.0's hooks need no shell file. */
export function flawsOfPlace(place: Place, needsShell: boolean): GuardFlaw[] {
  const { script, shell } = wiringOf(place);
  const has = (state: typeof script): boolean => script === state || shell === state;
  const flaws: (GuardFlaw | false)[] = [
    has('edited') && 'script-edited',
    script === 'missing' && 'script-missing',
    shell === 'missing' && needsShell && 'shell-missing',
    has('stale') && 'script-stale',
    hookObstacleOf(place)?.loses === 'all' && 'hooks-off',
  ];
  return flaws.filter((flaw) => flaw !== false);
}
