import { guideObjection, type Objection, objectionsToFork } from '../src/analysis/objections.ts';
import { strayListLine, whyUnwritable } from '../src/analysis/obstacles.ts';
import { lineOf } from '../src/claude/frontmatter.ts';
import { isKnownTool, toolsOf } from '../src/claude/permissions.ts';
import { denyListFor } from '../src/enforcement/deny-list/entries.ts';
import { type Decision, type Draft, note, withNotes } from './draft.ts';

/** The table of outcomes: the first row that fits wins. */
export function chooseOutcome(draft: Draft): Draft {
  const settled = whyUnwritable(draft.skill, draft.choice) ?? byListAlone(draft);
  if (settled) return { ...draft, decision: settled };

  const { choice, authored } = draft;
  if (draft.hasTightAgent) {
    const line = lineOf(draft.skill, 'agent');
    if (toolsOf(draft.grants).includes('Agent')) {
      const reason = `Its own agent "${authored.agent}" grants no more than it lists.`;
      return { ...draft, decision: { outcome: 'unchanged', reason, line, isFrozen: true } };
    }
    const reason = `Its own agent "${authored.agent}" grants no more than it lists, so it needs only the backstop.`;
    return { ...draft, decision: { outcome: 'deny-listed', reason, line } };
  }
  const guide = authored.context === 'fork' ? undefined : guideObjection(draft);
  if (choice.strategy !== 'fork' && guide?.certain) {
    return hold(draft, guide, 'a fork would have nothing to do, and a deny list would bind the whole conversation');
  }
  if (choice.strategy === 'deny') return denyList(draft, { cause: 'the strategy is "deny"', line: 1, certain: true });

  const objections = objectionsToFork(draft);
  const objection = objections.find(({ certain }) => certain);
  if (choice.strategy !== 'fork' && objection) return denyList(draft, objection);
  const doubt = guide?.certain ? guide : (objection ?? objections[0] ?? guide);
  return fork(draft, choice.useAgent ? undefined : doubt);
}

/** Why the skill would be neither forked nor deny-listed, if so. This spares most skills a search of their wording. */
export function whyLeftAlone(draft: Draft): Decision | undefined {
  // Only a skill that grants Agent is held for what speaks against a fork.
  const canBeDenied = draft.choice.strategy !== 'fork' && !toolsOf(draft.grants).includes('Agent');
  const asked = canBeDenied ? { ...draft, choice: { ...draft.choice, strategy: 'deny' as const } } : draft;
  const decision = whyUnwritable(draft.skill, draft.choice) ?? chooseOutcome(asked).decision;
  return decision.outcome === 'held' || decision.outcome === 'failed' ? decision : undefined;
}

function fork(draft: Draft, doubt: Objection | undefined): Draft {
  const { skill, choice } = draft;
  const reason = doubt?.certain
    ? `Forked by choice, though ${doubt.cause}.`
    : 'It runs in an agent that has only its tools.';
  const isForced = choice.strategy === 'fork' && (doubt?.certain || whyUnwritable(skill, {}) !== undefined);
  const decision: Decision = { outcome: 'forked', reason, line: lineOf(skill, 'allowed-tools'), isForced };
  const warning =
    doubt && note(doubt.certain ? 'forced' : 'may-need-user', doubt.line, `Forked, though ${doubt.cause}.`);
  return withNotes({ ...draft, decision }, warning);
}

function byListAlone({ skill, grants, choice, wasForked, earlier }: Draft): Decision | undefined {
  if (choice.confineTo) return undefined;
  const stray = grants.length === 0 && strayListLine(skill);
  if (stray) {
    const reason = 'Its list stands below the frontmatter, where Claude Code does not read it. Move it up.';
    return { outcome: 'held', reason, line: stray, isFrozen: true };
  }
  const tools = toolsOf(grants);
  const line = lineOf(skill, 'allowed-tools');
  const isEverything = tools.includes('*') || (denyListFor(tools).length === 0 && grants.every(({ scope }) => !scope));
  if (isEverything) {
    const reason = `It allows every tool, so ${wasForked ? 'its sandbox is removed' : 'there is nothing to take away'}.`;
    return { outcome: 'unchanged', reason, line };
  }
  if (tools.some(isKnownTool)) return undefined;
  const cause = tools.length === 0 ? 'It lists no tool' : `Its list has no known tool (${tools.join(', ')})`;
  const state = !wasForked ? '' : earlier ? ' Its sandbox stays; to remove that, list "*".' : ' Its agent is missing.';
  const reason = `${cause}.${state} List the tools that it needs, or choose them with "skill-migrate sandbox".`;
  return { outcome: 'held', reason, line, isFrozen: true };
}

function denyList(draft: Draft, objection: Objection): Draft {
  if (toolsOf(draft.grants).includes('Agent')) {
    return hold(draft, objection, 'it grants Agent, and the agents that it starts would lose the denied tools too');
  }
  return {
    ...draft,
    decision: { outcome: 'deny-listed', reason: `Not forked: ${objection.cause}.`, line: objection.line },
  };
}

function hold(draft: Draft, { cause, line }: Objection, consequence: string): Draft {
  return {
    ...draft,
    decision: {
      outcome: 'held',
      reason: `Not forked: ${cause}. Not deny-listed: ${consequence}. --strategy fork forks it anyway.`,
      line,
    },
  };
}
