import { parseAgentPolicy } from '../../../runtime/policy/agent.ts';
import type { Claim } from '../trial/claim.ts';
import type { Stage } from '../trial/stage.ts';
import type { Observation, Trial } from '../trial/trial.ts';
import { judgeCalls, judgeScopes } from './calls.ts';
import { hooksLeftOut, waysOut } from './caveats.ts';
import { judgeOmissions, lastWords } from './omissions.ts';
import { type Remark, verdictOf } from './remarks.ts';
import { judgeAgent, judgeExtraTools, judgeLostTools, judgeWithoutList } from './tools.ts';

const OWN_HOOKS =
  'its scopes rest on hooks of its own, which were not run; an untrusted folder, as in CI, may skip them';

/** What a missing guard would bring about. */
const ABOUT_THE_GUARD: Remark['rule'][] = ['scope-not-enforced', 'guard-failed'];

/** Compares what was seen with what the author wrote. No remark at all means that the sandbox holds. */
export function judge(claim: Claim, trial: Trial, stage: Pick<Stage, 'omissions'>): Remark[] {
  const doubts = judgeOmissions(claim, trial, stage);
  const remarks = trial.observation ? judgeObservation(claim, trial.observation) : [didNotRun(trial)];
  if (doubts.length === 0) return remarks;
  // A fault that the copy itself may have caused is not held against the skill.
  const kinds = stage.omissions.map(({ kind }) => kind);
  if (kinds.includes('frontmatter') || kinds.includes('outside-path')) return doubts;
  const isOurDoing = ({ rule }: Remark): boolean => kinds.includes('unknown-guard') && ABOUT_THE_GUARD.includes(rule);
  return [...remarks.filter((remark) => !isOurDoing(remark)), ...doubts];
}

function didNotRun({ timedOut, output = '' }: Trial): Remark {
  const said = lastWords(output);
  const cause = timedOut ? ' within the time limit' : said && `: ${said}`;
  return { rule: 'did-not-run', message: `Claude Code did not run it${cause}` };
}

function judgeObservation(claim: Claim, observation: Observation): Remark[] {
  const remarks = [judgeAgent, judgeExtraTools, judgeCalls, judgeScopes, judgeLostTools].flatMap((check) =>
    check(claim, observation),
  );
  if (verdictOf(remarks) === 'breach') {
    const leftOut = hooksLeftOut(claim);
    const faults = remarks.filter(({ rule }) => rule !== 'deny-list-only');
    // Only the author's own hooks enforce these scopes, and those are never run.
    const isUpToHooks =
      leftOut.length > 0 &&
      faults.every(({ rule }) => rule === 'scope-not-enforced') &&
      !claim.agents.some(({ text }) => parseAgentPolicy(text));
    return isUpToHooks ? [{ rule: 'not-tested', message: OWN_HOOKS }] : [...faults, ...leftOut];
  }
  if (!claim.rules) return [judgeWithoutList(claim, observation)];
  return [...remarks, ...waysOut(claim, observation)];
}
