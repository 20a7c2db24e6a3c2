import path from 'node:path';
import type { Place, SupportFile } from '../claude/types.ts';
import { policiesOf } from '../enforcement/guard/of-skill.ts';
import { isWithin } from '../text/paths.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** The policies whose skills are known to be gone: not merely out of sight, nor outside what the user asked about. */
export function unusedPolicies(workspace: Workspace): { place: Place; name: string; files: SupportFile[] }[] {
  const { places, skills, targets, unreadable, checkout } = workspace;
  if (unreadable.length > 0) return [];
  const inUse = new Set(
    skills.flatMap(({ id, place, otherPlaces }) => [place, ...otherPlaces].map(({ base }) => `${base}\0${id}`)),
  );
  return [...new Map(places.map((place) => [place.base, place])).values()].flatMap((place) =>
    [...policiesOf(place)].flatMap(([name, { policy, files }]) => {
      const owner = policy?.file && path.resolve(place.base, policy.file);
      if (!owner || inUse.has(`${place.base}\0${name}`) || !targets.some((target) => isWithin(target, owner)))
        return [];
      return checkout.concealmentOf(owner, files[0]?.path ?? owner) ? [] : { place, name, files };
    }),
  );
}
