import { addBackstop } from './add-backstop.ts';
import { addGuard } from './add-guard.ts';
import { carryHooks } from './carry-hooks.ts';
import { chooseModel } from './choose-model.ts';
import { chooseName } from './choose-name.ts';
import { chooseOutcome } from './choose-outcome.ts';
import { choosePlace } from './choose-place.ts';
import type { Transform } from './draft.ts';
import { judgeOwnAgent } from './judge-own-agent.ts';
import { narrowApprovals } from './narrow-approvals.ts';
import { noteBreakage } from './note-breakage.ts';
import { noteGaps } from './note-gaps.ts';
import { noteSurroundings } from './note-surroundings.ts';
import { readBack } from './read-back.ts';
import { readGrants } from './read-grants.ts';
import { recallEarlierRun } from './recall-earlier-run.ts';
import { renderAgent } from './render-agent.ts';
import { routeSkill } from './route-skill.ts';

/** The pipeline. Every step is pure: no disk, no terminal. */
export const TRANSFORMS: readonly Transform[] = [
  choosePlace,
  recallEarlierRun,
  readGrants,
  judgeOwnAgent,
  chooseOutcome,
  chooseName,
  chooseModel,
  routeSkill,
  narrowApprovals,
  addBackstop,
  carryHooks,
  addGuard,
  renderAgent,
  noteGaps,
  noteSurroundings,
  noteBreakage,
  readBack,
];
