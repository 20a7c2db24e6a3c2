// What the guard tells Claude Code, and through it the user and the model.
import { MARKERS, type Marker, RELEASE } from '../policy/markers.ts';
import type { Binding } from '../session/state.ts';

/** Why a call or an invocation may not simply go ahead. */
export interface Objection {
  action: 'ask' | 'refuse';
  marker: Marker;
  text: string;
}

const LONGEST_LIST = 400;

export function answerTo(event: string, objection: Objection): object {
  const reason = `${objection.text} ${MARKERS[objection.marker]}`;
  if (event !== 'PreToolUse') return { decision: 'block', reason };
  const permissionDecision = objection.action === 'ask' ? 'ask' : 'deny';
  return { hookSpecificOutput: { hookEventName: event, permissionDecision, permissionDecisionReason: reason } };
}

export function outside(binding: Binding, cause: string, action: Objection['action'], rules: string): Objection {
  const { name, confined, isFormat1 } = binding;
  const widen =
    confined && !isFormat1 ? 'run "skill-migrate sandbox" again' : 'add it to allowed-tools and run skill-migrate';
  const list = rules.length > LONGEST_LIST ? `${rules.slice(0, LONGEST_LIST)}…` : rules;
  const lines = [
    `${action === 'ask' ? 'Outside' : 'Refused: outside'} the list of the skill "${name}": ${cause}.`,
    action === 'refuse' && `This skill may use: ${list}.`,
    `To allow it for good, ${widen}. ${howToEnd(binding)}`,
  ];
  return { action, marker: 'outside', text: lines.filter(Boolean).join('\n') };
}

export function protectedPath(binding: Binding, cause: string): Objection {
  return {
    action: 'refuse',
    marker: 'outside',
    text: `Refused for the skill "${binding.name}": ${cause}. ${howToEnd(binding)}`,
  };
}

export function failed(binding: Binding): Objection {
  const text = `The guard cannot check this call of the skill "${binding.name}": ${binding.failure}.`;
  return {
    action: binding.outside,
    marker: 'failed',
    text: `${text}\nRun skill-migrate to mend it. ${howToEnd(binding)}`,
  };
}

function howToEnd({ isAgent }: Binding): string {
  return isAgent ? 'The restriction ends with this agent.' : `To end the restriction, send the message "${RELEASE}".`;
}
