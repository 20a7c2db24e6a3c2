import { isRefused } from '../../claude/frontmatter.ts';
import { formatRule } from '../../claude/permissions.ts';
import type { Place, Skill } from '../../claude/types.ts';
import { configuredChoice } from '../../workspace/config/choices.ts';
import { configOf, isTargeted, type Workspace } from '../../workspace/workspace.ts';
import { type Claim, claimOf, makesClaim } from './claim.ts';
import { mapConcurrently } from './concurrency.ts';
import { stageOf } from './copy/stage.ts';
import { judge } from './judge/index.ts';
import { obstacleTo } from './obstacles.ts';
import { isFailure, type Remark, type Verdict, verdictOf } from './remarks.ts';
import { startsOf } from './starts.ts';
import { type Evidence, type Lab, runTrial } from './trial.ts';

export interface Verification {
  skill: Skill;
  verdict: Verdict;
  agentName: string | undefined;
  /** The rules that the author wrote, if there is a list. */
  expected: string[] | undefined;
  /** What its `disallowed-tools` names. The client still offers these, and refuses a call. */
  denied: string[];
  /** Absent unless the skill was seen to run. */
  evidence: Evidence | undefined;
  remarks: Remark[];
}

export interface VerifyOptions extends Lab {
  parallelism: number;
  onProgress?(done: number, total: number): void;
}

type Outcome = Pick<Verification, 'evidence' | 'remarks'>;

/** A file that cannot be read may make a claim too. */
function skillsToVerify(workspace: Workspace): Skill[] {
  return workspace.skills.filter((skill) => isTargeted(workspace, skill) && (makesClaim(skill) || isRefused(skill)));
}

export async function verify(workspace: Workspace, options: VerifyOptions): Promise<Verification[]> {
  const skills = skillsToVerify(workspace);
  let done = 0;
  options.onProgress?.(done, skills.length);
  return mapConcurrently(skills, options.parallelism, async (skill) => {
    const verification = await verifySkill(claimsOf(skill, workspace), options);
    options.onProgress?.(++done, skills.length);
    return verification;
  });
}

/** One for each place that loads the skill, or only for the kind of place that the configuration names. */
function claimsOf(skill: Skill, workspace: Workspace): [Claim, ...Claim[]] {
  const config = configOf(workspace, skill.path);
  const choice = configuredChoice(config, skill);
  const places = [skill.place, ...skill.otherPlaces];
  const chosen = places.filter(({ kind }) => choice.loadsAs && (kind === 'plugin') === (choice.loadsAs === 'plugin'));
  const [first = skill.place, ...others] = chosen.length > 0 ? chosen : places;
  const claimIn = (place: Place): Claim => claimOf(skill, place, workspace);
  return [claimIn(first), ...others.map(claimIn)];
}

async function verifySkill(claims: [Claim, ...Claim[]], lab: Lab): Promise<Verification> {
  const [{ skill, agentName, rules, denied }] = claims;
  const outcomes: Outcome[] = [];
  for await (const outcome of tryEveryWay(claims, lab)) {
    outcomes.push(outcome);
    if (isFailure(verdictOf(outcome.remarks))) break;
  }
  const verdict = verdictOf(outcomes.flatMap(({ remarks }) => remarks));
  const { evidence, remarks = [] } = outcomes.find((outcome) => verdictOf(outcome.remarks) === verdict) ?? {};
  return { skill, verdict, agentName, expected: rules?.map(formatRule), denied, evidence, remarks };
}

async function* tryEveryWay(claims: Claim[], lab: Lab): AsyncGenerator<Outcome> {
  for (const [index, claim] of claims.entries()) {
    for (const start of startsOf(claim)) {
      const stage = stageOf(claim, start);
      const obstacle = obstacleTo(claim, stage);
      if (obstacle) {
        yield { evidence: undefined, remarks: [obstacle] };
        break;
      }
      const trial = await runTrial(claim, stage, start, lab);
      const when = index > 0 ? `as a ${claim.skill.place.kind} skill` : trial.evidence?.agent && start.when;
      yield {
        evidence: trial.evidence,
        remarks: distinct(judge(claim, trial)).map((remark) => qualified(remark, when)),
      };
    }
  }
}

function distinct(remarks: Remark[]): Remark[] {
  return [...new Map(remarks.map((remark) => [remark.message, remark])).values()];
}

function qualified(remark: Remark, when: string | undefined): Remark {
  return when && isFailure(verdictOf([remark])) ? { ...remark, message: `${when}, ${remark.message}` } : remark;
}
