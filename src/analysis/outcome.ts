import { lineOf } from '../claude/frontmatter.ts';
import { isKnownTool, toolsOf } from '../claude/permissions.ts';
import { denyListFor } from '../enforcement/deny-list.ts';
import type { Analysis } from './analyse.ts';
import type { Declaration } from './declared.ts';
import { guideObjection, type Objection, objectionsToFork } from './objections.ts';
import { strayListLine, whyUnwritable } from './obstacles.ts';

export type Outcome = 'forked' | 'deny-listed' | 'held' | 'unchanged' | 'failed';

export interface Decision {
  /** What the skill is to be. The planner reports `unchanged` if it is that already. */
  outcome: Outcome;
  reason: string;
  line: number;
  /** Not even what an earlier run added is touched. */
  isFrozen?: boolean;
  /** Forked only because the strategy says so. */
  isForced?: boolean;
  /** What speaks against a fork that is made all the same. */
  doubt?: Objection;
}

/** Which mechanism suits the skill. The first row that fits wins. */
export function outcomeFor({ declared, enforcement }: Pick<Analysis, 'declared' | 'enforcement'>): Decision {
  const { skill, choice, authored, wasForked } = declared;
  const settled = whyUnwritable(skill, choice) ?? byListAlone(declared);
  if (settled) return settled;

  const ownAgent = {
    reason: `Its own agent "${authored.agent}" grants no more than it lists`,
    line: lineOf(skill, 'agent'),
  };
  if (enforcement === 'own agent')
    return {
      ...ownAgent,
      outcome: 'deny-listed',
      reason: `${ownAgent.reason}, so it needs only a deny list, in case that agent is lost.`,
    };
  if (enforcement === 'children unrestricted' && !wasForked && !choice.confineTo)
    return { ...ownAgent, outcome: 'unchanged', reason: `${ownAgent.reason}.`, isFrozen: true };

  const guide = authored.context === 'fork' ? undefined : guideObjection(declared);
  if (choice.strategy !== 'fork' && guide?.certain) {
    return held(guide, 'a fork would have nothing to do, and a deny list would bind the whole conversation');
  }
  if (choice.strategy === 'deny')
    return denyListed(declared, { cause: 'the strategy is "deny"', line: 1, certain: true });

  const objections = objectionsToFork(declared);
  const objection = objections.find(({ certain }) => certain);
  if (choice.strategy !== 'fork' && objection) return denyListed(declared, objection);
  const doubt = guide?.certain ? guide : (objection ?? objections[0] ?? guide);
  return forked(declared, choice.useAgent ? undefined : doubt);
}

function forked({ skill, choice }: Declaration, doubt: Objection | undefined): Decision {
  const reason = doubt?.certain
    ? `Forked by choice, though ${doubt.cause}.`
    : 'It runs in an agent that has only its tools.';
  const isForced = choice.strategy === 'fork' && (doubt?.certain || whyUnwritable(skill, {}) !== undefined);
  return { outcome: 'forked', reason, line: lineOf(skill, 'allowed-tools'), isForced, doubt };
}

function byListAlone({ skill, grants, choice, wasForked, earlier }: Declaration): Decision | undefined {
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

function denyListed({ grants }: Declaration, objection: Objection): Decision {
  if (toolsOf(grants).includes('Agent')) {
    return held(objection, 'it grants Agent, and the agents that it starts would lose the denied tools too');
  }
  return { outcome: 'deny-listed', reason: `Not forked: ${objection.cause}.`, line: objection.line };
}

function held({ cause, line }: Objection, consequence: string): Decision {
  const reason = `Not forked: ${cause}. Not deny-listed: ${consequence}. --strategy fork forks it anyway.`;
  return { outcome: 'held', reason, line };
}
