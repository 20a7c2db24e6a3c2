import path from 'node:path';
import { PROJECT_FOLDER } from '../../claude/layout.ts';
import { guardState } from '../../enforcement/guard/script.ts';
import { relativePath } from '../../text/paths.ts';
import { type Claim, scopedRules } from './claim.ts';

/** Where and how Claude Code is started. */
export interface Start {
  /** Relative to the project's root. */
  folder: string;
  isTrusted: boolean;
  /** How a fault that shows only here is told from the others. */
  when?: string;
}

/** One start shows a skill's tools. The guard is wired up in two ways, and each start here leaves only one working. */
export function startsOf(claim: Claim): Start[] {
  const { place, loadedAt } = claim.skill;
  if (place.kind !== 'project') return [{ folder: '', isTrusted: place.kind === 'collection' }];
  const at = loadedAt.lastIndexOf(path.sep + PROJECT_FOLDER + path.sep);
  const folder = at > place.root.length ? relativePath(place.root, loadedAt.slice(0, at)) : '';
  const isGuarded = scopedRules(claim).length > 0 && guardState(place.guard.text) === 'current';
  if (!isGuarded) return [{ folder, isTrusted: false }];
  const below = { folder: folder || 'subfolder', isTrusted: true, when: 'when started below the root' };
  const isAgentAtRoot = claim.agents.every((agent) => agent.kind !== 'project' || agent.folder === place.agentsDir);
  return isAgentAtRoot ? [{ folder: '', isTrusted: false, when: 'in an untrusted folder, as in CI' }, below] : [below];
}
