import path from 'node:path';
import type { Locations } from '../core/locations.ts';
import type { Restriction } from '../core/restriction.ts';
import { contains, pathWithin, realPath } from './resolve.ts';

/** Long output, and the transcript that a background agent's output file links to. */
const SAVED_IN_HOME = /^[^/]+\/([^/]+)\/(tool-results\/.+|subagents\/agent-\w+\.jsonl)$/;
/** What a background command prints. Several settings move the temporary folder, so only the end is matched. */
const SAVED_IN_TEMPORARY = /\/claude(?:-\d+)?\/[^/]+\/([^/]+)\/tasks\/[\w-]+\.output$/;

/** Whether a real path came with the skill, or holds output that Claude Code saved in this session. */
export function isOwnFile(real: string, restriction: Restriction): boolean {
  return ownFolders(restriction).some((folder) => contains(folder, real)) || isSavedOutput(real, restriction.locations);
}

function ownFolders({ skillDir, isConfined, locations }: Restriction): string[] {
  const plugin = isConfined ? undefined : locations.environment.CLAUDE_PLUGIN_ROOT;
  const folders = [skillDir, plugin].flatMap((folder) => (folder ? [realPath(folder)] : []));
  // A repository can be a skill or a plugin as a whole. For work inside it, that would undo every scope on Read.
  const project = realPath(locations.project);
  return folders.filter((folder) => !contains(folder, project));
}

function isSavedOutput(real: string, { claudeHome, session }: Locations): boolean {
  if (!session || !real.includes(session)) return false;
  const inHome = pathWithin(realPath(path.join(claudeHome, 'projects')), real) ?? '';
  const match = SAVED_IN_HOME.exec(inHome) ?? SAVED_IN_TEMPORARY.exec(real.replaceAll(path.sep, '/'));
  return match?.[1] === session;
}
