import type { Context } from '../../../transforms/draft.ts';
import { readPackageFile } from '../../base/package.ts';
import { BUILT_IN_AGENTS } from '../../claude/agents.ts';
import { declaredName, indexAgents } from '../../claude/routing.ts';
import type { Place } from '../../claude/types.ts';
import { referenceTo } from '../../enforcement/fork/names.ts';
import { findOwnership, type Ownership } from '../../enforcement/fork/ownership.ts';
import type { Workspace } from '../../workspace/workspace.ts';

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

/** `templates/agent.md` has no slots, so the build renders it once. */
let prompt: string | undefined;

export function createContext(workspace: Workspace): { context: Context; names: NameRegister; ownership: Ownership } {
  const agents = indexAgents(workspace.agents);
  const ownership = findOwnership(workspace, agents);
  const names = new NameRegister(workspace);
  const context: Context = {
    agents,
    generated: ownership.bySkill,
    isTaken: (skill, name) => names.isTaken(skill.place, name),
    prompt: () => {
      prompt ??= readPackageFile('dist/agent-prompt.md');
      return prompt;
    },
  };
  return { context, names, ownership };
}
