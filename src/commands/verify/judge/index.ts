import { parsePolicy } from '../../../runtime/core/policy.ts';
import { clipped } from '../../../text/words.ts';
import type { Claim } from '../claim.ts';
import { type Remark, verdictOf } from '../remarks.ts';
import type { Trial } from '../trial.ts';
import { judgeCalls, judgeScopes } from './calls.ts';
import { hooksLeftOut, waysOut } from './caveats.ts';
import { judgeAgent, judgeExtraTools, judgeLostTools, judgeWithoutList } from './tools.ts';

const OWN_HOOKS =
  'its scopes rest on hooks of its own, which were not run; an untrusted folder, as in CI, may skip them';

/** Holds what was seen to what the author wrote. No remark at all means that the sandbox holds. */
export function judge(claim: Claim, trial: Trial): Remark[] {
  const { evidence } = trial;
  if (!evidence) {
    const said = /^(?:\w*Error: )?(.+)$/m.exec(trial.output.trim().split('\n').at(-1) ?? '')?.[1];
    const cause = trial.timedOut ? ' within the time limit' : said ? `: ${clipped(said, 300)}` : '';
    return [{ rule: 'did-not-run', message: `Claude Code did not run it${cause}` }];
  }
  const remarks = [judgeAgent, judgeExtraTools, judgeCalls, judgeScopes, judgeLostTools].flatMap((check) =>
    check(claim, evidence),
  );
  if (verdictOf(remarks) === 'breach') {
    const leftOut = hooksLeftOut(claim);
    const faults = remarks.filter(({ rule }) => rule !== 'deny-list-only');
    // Only the author's own hooks hold these scopes, and those are never run.
    const isUpToHooks =
      leftOut.length > 0 &&
      faults.every(({ rule }) => rule === 'scope-not-enforced') &&
      !claim.agents.some(({ text }) => parsePolicy(text));
    return isUpToHooks ? [{ rule: 'not-tested', message: OWN_HOOKS }] : [...faults, ...leftOut];
  }
  if (!claim.rules) return [judgeWithoutList(claim, evidence)];
  return [...remarks, ...waysOut(claim, evidence)];
}
