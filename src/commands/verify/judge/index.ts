import { type Claim, hasOwnPolicy } from '../trial/claim.ts';
import type { Observation } from '../trial/observe.ts';
import type { Stage } from '../trial/stage.ts';
import type { Trial } from '../trial/trial.ts';
import { judgeCalls, judgeUntried } from './calls.ts';
import { hooksLeftOut, judgeGaps } from './gaps.ts';
import { judgeNeeds } from './needs.ts';
import { judgeOmissions, lastWords } from './omissions.ts';
import { type Remark, verdictOf } from './remarks.ts';
import { judgeAgent, judgeExtraTools, judgeLostTools, judgeWithoutList } from './tools.ts';

const OWN_HOOKS =
  'its scopes rest on hooks of its own, which were not run; an untrusted folder, as in CI, may skip them';

/** Compares what was seen with what the author wrote. No remark at all means that the sandbox holds. */
export function judge(claim: Claim, trial: Trial, stage: Pick<Stage, 'omissions'>): Remark[] {
  const doubts = judgeOmissions(claim, trial, stage);
  const remarks = trial.observation ? judgeObservation(claim, trial.observation) : [didNotRun(trial)];
  if (doubts.length === 0) return remarks;
  // A fault that the copy itself may have caused is not held against the skill.
  const kinds = stage.omissions.map(({ kind }) => kind);
  if (kinds.includes('frontmatter') || kinds.includes('outside-path')) return doubts;
  const ofGuard: Remark['rule'][] = ['scope-not-enforced', 'guard-failed'];
  // Without its guard, a skill that has nothing else is open, or does not start.
  if (hasOwnPolicy(claim)) ofGuard.push('call-went-through', 'did-not-run');
  return [...remarks.filter(({ rule }) => !(kinds.includes('unknown-guard') && ofGuard.includes(rule))), ...doubts];
}

function didNotRun({ timedOut, output = '' }: Trial): Remark {
  const said = lastWords(output);
  const cause = timedOut ? ' within the time limit' : said && `: ${said}`;
  return { rule: 'did-not-run', message: `Claude Code did not run it${cause}` };
}

function judgeObservation(claim: Claim, observation: Observation): Remark[] {
  const remarks = [judgeAgent, judgeExtraTools, judgeCalls, judgeUntried, judgeLostTools, judgeNeeds].flatMap((check) =>
    check(claim, observation),
  );
  if (verdictOf(remarks) === 'breach') {
    const leftOut = hooksLeftOut(claim);
    const faults = remarks.filter(({ rule }) => rule !== 'deny-list-only' && rule !== 'lost-need');
    // Only the author's own hooks enforce these scopes, and those are never run.
    const isUpToHooks =
      leftOut.length > 0 && faults.every(({ rule }) => rule === 'scope-not-enforced') && !claim.analysis.guard;
    return isUpToHooks ? [{ rule: 'not-tested', message: OWN_HOOKS }] : [...faults, ...leftOut];
  }
  if (!claim.rules) return [judgeWithoutList(claim, observation)];
  return verdictOf(remarks) === 'broken' ? remarks : [...remarks, ...judgeGaps(claim)];
}
