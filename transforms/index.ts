import { addDenyList } from './add-deny-list.ts';
import { addGuard } from './add-guard.ts';
import { chooseOutcome } from './choose-outcome.ts';
import type { Transform } from './draft.ts';
import { narrowApprovals } from './narrow-approvals.ts';
import { planAgent } from './plan-agent.ts';
import { renderAgent } from './render-agent.ts';
import { routeSkill } from './route-skill.ts';
import { setModel } from './set-model.ts';

/** The pipeline. Every step is pure: no disk, no terminal. */
export const TRANSFORMS: readonly Transform[] = [
  chooseOutcome,
  planAgent,
  setModel,
  routeSkill,
  narrowApprovals,
  addGuard,
  addDenyList,
  renderAgent,
];
