import { BUILT_IN_AGENTS } from '../../claude/agents.ts';
import { declaredName } from '../../claude/routing.ts';
import type { Place } from '../../claude/types.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { referenceTo } from './names.ts';

/** Knows which names a new agent cannot have. Letter case is ignored, as some file systems ignore it. */
export class NameRegister {
  readonly #agents: Set<string>;
  readonly #files = new Map<string, Set<string>>();

  constructor(workspace: Workspace) {
    this.#agents = new Set(
      [...BUILT_IN_AGENTS, ...workspace.agents.map(declaredName)].map((name) => name.toLowerCase()),
    );
  }

  isTaken(place: Place, name: string): boolean {
    const lower = name.toLowerCase();
    return this.#agents.has(referenceTo(place, lower).toLowerCase()) || this.#filesOf(place).has(`${lower}.md`);
  }

  claim(place: Place, name: string): void {
    this.#agents.add(referenceTo(place, name).toLowerCase());
    this.#filesOf(place).add(`${name.toLowerCase()}.md`);
  }

  #filesOf({ agentsDir, agentsDirEntries }: Place): Set<string> {
    const files = this.#files.get(agentsDir) ?? new Set(agentsDirEntries);
    this.#files.set(agentsDir, files);
    return files;
  }
}
