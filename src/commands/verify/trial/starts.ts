import path from 'node:path';
import { PROJECT_FOLDER } from '../../../claude/layout.ts';
import type { Skill } from '../../../claude/types.ts';
import { type Claim, restsOnGuard } from './claim.ts';
import { hasOwnServers } from './stand-ins.ts';

/** Where and how Claude Code is started. */
export interface Start {
  /** The project, or a folder below it. */
  from: 'project' | 'subfolder';
  isTrusted: boolean;
  /** How a fault that shows only here is told from the others. */
  when?: string;
}

const UNTRUSTED: Start = { from: 'project', isTrusted: false, when: 'in an untrusted folder, as in CI' };
const BELOW: Start = { from: 'subfolder', isTrusted: true, when: 'when started in a subfolder' };

/** One start shows a skill's tools. A project's guard is wired up in two ways, and each start leaves only one working. */
export function startsOf(claim: Claim): Start[] {
  const { skill } = claim;
  const project = projectOf(skill);
  const trusted: Start = { from: 'project', isTrusted: true };
  if (project === undefined) return [trusted];
  if (restsOnGuard(claim)) return path.dirname(skill.place.base) === project ? [UNTRUSTED, BELOW] : [trusted];
  // An agent's own servers start only in a trusted folder.
  return [{ from: 'project', isTrusted: hasOwnServers(claim) }];
}

/** The folder whose `.claude` holds a project's skill. It goes by the path, as the client does. */
export function projectOf({ place, loadedAt }: Skill): string | undefined {
  if (place.kind !== 'project') return undefined;
  const at = loadedAt.lastIndexOf(path.sep + PROJECT_FOLDER + path.sep);
  return at === -1 ? place.root : loadedAt.slice(0, at);
}
