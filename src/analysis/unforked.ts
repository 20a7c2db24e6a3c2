import { toolsOf } from '../claude/permissions.ts';
import { isStorableName } from '../enforcement/guard/policy-files.ts';
import { whyNoSharedHooks } from '../enforcement/guard/readiness.ts';
import { relativePath } from '../text/paths.ts';
import type { Declaration } from './declared.ts';
import { denialsOf } from './denials.ts';
import { costOfDenyList } from './deny-list-costs.ts';
import type { Objection } from './fork-costs.ts';
import { purposeOf } from './needs/purpose.ts';

/** Why the guard cannot restrict the skill without a fork, as a clause. */
export function whyNotGuarded({ skill, choice, rival, stored }: Declaration): string | undefined {
  if (choice.guard === false || choice.strategy === 'deny') return 'the guard is turned off';
  if (![skill.id, skill.name].every(isStorableName)) return 'its name cannot be the name of a file';
  if (rival) return `${relativePath(skill.place.root, rival.path)} has the same name`;
  // Hooks that are off for now are reported, and are no reason to take a policy away.
  return stored ? undefined : [skill.place, ...skill.otherPlaces].map(whyNoSharedHooks).find(Boolean);
}

/** Why a skill that is neither forked nor guarded gets no deny list either. */
export function whyNotDenyListed(
  declared: Declaration,
  guide?: Objection,
): { cause: string; line?: number } | undefined {
  const { skill, grants, choice, wasForked } = declared;
  if (toolsOf(grants).includes('Agent')) {
    return { cause: 'it grants Agent, and the agents that it starts would lose the denied tools too' };
  }
  // A rerun loosens nothing unasked.
  if (choice.outside !== 'ask' && !wasForked && denialsOf(declared).ours.length > 0) return undefined;
  if (guide?.certain) return { cause: 'a deny list would bind the whole conversation' };
  const isChosen = choice.strategy === 'deny' || (choice.guard === false && skill.place.kind !== 'collection');
  if (isChosen || wasForked) return undefined;
  if (purposeOf(skill).kind === 'unclear') {
    return { cause: 'it may be a guide, whose deny list would bind the work that it is loaded for' };
  }
  return costOfDenyList(declared);
}
