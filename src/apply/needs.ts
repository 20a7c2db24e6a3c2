import fs from 'node:fs';
import path from 'node:path';
import { GUARD_PATH } from '../guard/hooks.ts';
import { parsePolicy } from '../guard/runtime/policy.ts';
import type { Change } from '../plan/plan.ts';
import { agentNamedIn } from '../sandbox/names.ts';
import { asGenerated } from '../sandbox/stamp.ts';
import { ancestors } from '../text/paths.ts';
import { realPath } from '../workspace/files.ts';

/** A file that `undo` leaves as it is now. */
export interface Kept {
  path: string;
  /** Absent if it cannot be read. */
  text?: string;
  /** Whether the run wrote it. If not, it is a skill or agent that came later. */
  isOfRun: boolean;
}

/** How a manifest lists an agent, and how the guard's hook names one. */
const AGENT_IN_JSON = /\/([\w.-]{1,255})\.md"|agent_type\\":\\"(?:[\w.-]+:)?([\w.-]+)\\"/g;

/**
 * Tells which of an undo's changes would take away something that a kept file refers to. It goes by the text, since
 * an edited file may be past reading as Claude Code would, and in doubt it names too much.
 */
export function needsAmong(changes: readonly Change[]): (kept: Kept) => Change[] {
  const existing = changes.filter(({ before }) => before !== undefined);
  const markdown = existing.filter((change) => change.path.endsWith('.md'));
  const agentsByName = index(markdown, (agent) => [nameOf(agent)]);
  const agentsByOwner = index(markdown, ownerOf);
  const guards = existing.filter((change) => isDeletion(change) && change.path.endsWith(path.basename(GUARD_PATH)));
  const listsByDropped = index(existing.filter(isJson), ({ before, after }) => {
    const remaining = new Set(agentsIn(after));
    return agentsIn(before).filter((name) => !remaining.has(name));
  });

  const agentsOf = ({ path: file, text, isOfRun }: Kept): Change[] => {
    const own = agentsByOwner.get(file) ?? [];
    const name = agentNamedIn(text ?? '');
    if (!name) return own.filter((agent) => text?.replaceAll('\0', '').includes(nameOf(agent)) ?? true);
    // Two plugins may each have an agent of this name.
    const named = agentsByName.get(name) ?? [];
    const ownNamed = named.filter((agent) => own.includes(agent));
    return (ownNamed.length > 0 ? ownNamed : named).filter((agent) => isOfRun || isDeletion(agent));
  };

  return (kept) => {
    if (isJson(kept)) {
      const listed = agentsIn(kept.text, 'listed').flatMap((name) => agentsByName.get(name) ?? []);
      const hasHook = kept.text?.includes(GUARD_PATH) ?? true;
      return [...listed.filter(isDeletion), ...(hasHook ? guardsOf(kept, guards) : [])];
    }
    const isGuarded = kept.text === undefined || parsePolicy(kept.text) !== undefined;
    return [
      ...agentsOf(kept),
      ...(listsByDropped.get(nameOf(kept)) ?? []),
      ...(isGuarded ? guardsOf(kept, guards) : []),
    ];
  };
}

/** The guard beside an agent or a settings file. Behind a linked folder there is none to see, so it may be any. */
function guardsOf(kept: Kept, guards: Change[]): Change[] {
  const folders = guards.length > 0 ? ancestors(path.dirname(kept.path)).slice(0, 2) : [];
  const beside = folders.map((folder) => path.join(folder, GUARD_PATH)).find(fs.existsSync);
  return beside ? guards.filter((guard) => guard.path === realPath(beside)) : guards;
}

function agentsIn(json = '', only?: 'listed'): string[] {
  return [...json.matchAll(AGENT_IN_JSON)].flatMap(([, listed, hooked]) => listed ?? (only ? [] : (hooked ?? [])));
}

function ownerOf({ path: file, before = '' }: Change): string[] {
  return [asGenerated({ path: file, text: before })?.owner ?? []].flat();
}

function index(changes: Change[], keysOf: (change: Change) => string[]): Map<string, Change[]> {
  const found = new Map<string, Change[]>();
  for (const change of changes) {
    for (const key of keysOf(change)) found.get(key)?.push(change) ?? found.set(key, [change]);
  }
  return found;
}

const nameOf = (file: { path: string }): string => path.basename(file.path, '.md');
const isJson = (file: { path: string }): boolean => file.path.endsWith('.json');
const isDeletion = ({ after }: Change): boolean => after === undefined;
