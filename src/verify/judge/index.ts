import { clipped } from '../../text/words.ts';
import type { Claim } from '../claim.ts';
import { type Remark, verdictOf } from '../remarks.ts';
import type { Trial } from '../trial.ts';
import { judgeCalls, judgeScopes } from './calls.ts';
import { hooksLeftOut, waysOut } from './caveats.ts';
import { judgeAgent, judgeExtraTools, judgeLostTools } from './tools.ts';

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
    return [...remarks.filter(({ rule }) => rule !== 'deny-list-only'), ...hooksLeftOut(claim)];
  }
  if (!claim.rules)
    return [{ rule: 'not-tested', message: 'neither it nor its agent has a list of tools to hold it to' }];
  return [...remarks, ...waysOut(claim, evidence)];
}
