import path from 'node:path';
import { agentNamedIn } from '../enforcement/fork/names.ts';
import { asGenerated } from '../enforcement/fork/stamp.ts';
import type { Change } from '../text/change.ts';
import { isWithin } from '../text/paths.ts';
import { GuardDependencies, isPolicyFile } from './guard-dependencies.ts';

/** A file that `undo` leaves as it is now. */
export interface Kept {
  path: string;
  /** Absent if it cannot be read. */
  text?: string;
  /** Whether the run wrote it. If not, it is a skill or agent that came later. */
  isOfRun: boolean;
}

type File = { path: string };

const IN_MANIFEST = /\/([\w.-]{1,255})\.md"/g;
/** The shared hook of release 0.1.0 names its agents. */
const IN_HOOK = /agent_type\\":\\"(?:[\w.-]+:)?([\w.-]+)\\"/g;

/**
 * Tells which of an undo's changes would take away something that a kept file refers to. It goes by the text, since
 * an edited file may be past reading as Claude Code would, and in doubt it names too much.
 */
export class Dependencies {
  readonly #agentsByName: Index;
  readonly #agentsByOwner: Index;
  /** Manifests and hook settings, by the agents that they would no longer name. */
  readonly #listsByDropped: Index;
  readonly #guard: GuardDependencies;

  constructor(changes: readonly Change[]) {
    const existing = changes.filter(({ before }) => before !== undefined);
    const markdown = existing.filter((change) => change.path.endsWith('.md'));
    this.#agentsByName = index(markdown, (agent) => [nameOf(agent)]);
    this.#agentsByOwner = index(markdown, ownersOf);
    this.#listsByDropped = index(existing.filter(isJson), droppedAgents);
    this.#guard = new GuardDependencies(changes);
  }

  of(kept: Kept): Change[] {
    if (isPolicyFile(kept)) return this.#guard.of(kept);
    const others = isJson(kept) ? this.#listedAgents(kept) : [...this.#namedAgents(kept), ...this.#listsOf(kept)];
    return [...others, ...this.#guard.of(kept)];
  }

  /** For a skill. Two plugins may each have an agent of one name, and then its own is the one. */
  #namedAgents({ path: file, text, isOfRun }: Kept): Change[] {
    const own = this.#agentsByOwner(file);
    const name = agentNamedIn(text ?? '');
    // Without its NULs, a file in UTF-16 still shows the name.
    if (!name) return own.filter((agent) => text?.replaceAll('\0', '').includes(nameOf(agent)) ?? true);
    const ownNamed = own.filter((agent) => nameOf(agent) === name);
    return (ownNamed.length > 0 ? ownNamed : this.#agentsByName(name)).filter((agent) => isOfRun || isDeletion(agent));
  }

  /** For a manifest, whose plugin does not load if a listed file is missing. */
  #listedAgents(manifest: Kept): Change[] {
    const agents = namesIn(manifest.text, IN_MANIFEST).flatMap(this.#agentsByName);
    return agents.filter((agent) => isDeletion(agent) && this.#mayMean(manifest, agent));
  }

  /** For an agent. */
  #listsOf(agent: Kept): Change[] {
    return this.#listsByDropped(nameOf(agent)).filter((list) => this.#mayMean(list, agent));
  }

  /** A list does not mean an agent elsewhere if its own plugin or project has one of that name. */
  #mayMean(list: File, agent: File): boolean {
    const home = path.resolve(list.path, path.basename(list.path) === 'settings.json' ? '..' : '../..');
    const isAtHome = (file: File): boolean => isWithin(home, file.path);
    return isAtHome(agent) || !this.#agentsByName(nameOf(agent)).some(isAtHome);
  }
}

function droppedAgents({ before, after }: Change): string[] {
  return [IN_MANIFEST, IN_HOOK].flatMap((pattern) => {
    const remaining = new Set(namesIn(after, pattern));
    return namesIn(before, pattern).filter((name) => !remaining.has(name));
  });
}

function namesIn(json: string | undefined, pattern: RegExp): string[] {
  return [...(json ?? '').matchAll(pattern)].map(([, name = '']) => name);
}

function ownersOf({ path: file, before = '' }: Change): string[] {
  const generated = asGenerated({ path: file, text: before });
  return generated ? [generated.owner] : [];
}

type Index = (key: string) => Change[];

function index(changes: Change[], keysOf: (change: Change) => string[]): Index {
  const found = new Map<string, Change[]>();
  for (const change of changes) for (const key of keysOf(change)) found.set(key, [...(found.get(key) ?? []), change]);
  return (key) => found.get(key) ?? [];
}

const nameOf = (file: File): string => path.basename(file.path, '.md');
const isJson = (file: File): boolean => file.path.endsWith('.json') && !isPolicyFile(file);
const isDeletion = ({ after }: Change): boolean => after === undefined;
