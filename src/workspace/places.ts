import path from 'node:path';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import type { Place, Plugin } from '../claude/model.ts';
import { GUARD_PATH } from '../guard/hooks.ts';
import { folderEntries, readSupportFile, realPath } from './files.ts';

/** Reads each place once, so that skills which share a place share the object. */
export class Places {
  readonly #known = new Map<string, Place>();

  get all(): Place[] {
    return [...this.#known.values()];
  }

  /** Agents of nested `.claude` folders are not found from the root, so all go to the root's. */
  project(root: string): Place {
    return this.#place({ kind: 'project', root, base: path.join(root, PROJECT_FOLDER) }, 'settings.json');
  }

  /** A personal agent's own hooks always fire, so the settings are left alone. */
  user(home: string): Place {
    return this.#place({ kind: 'user', root: home, base: home });
  }

  plugin(root: string, plugin: Plugin): Place {
    return this.#place({ kind: 'plugin', root, base: plugin.root, plugin }, 'hooks/hooks.json');
  }

  collection(root: string, agentsDir: string): Place {
    return this.#place({ kind: 'collection', root, base: path.dirname(agentsDir), agentsDir });
  }

  #place(outline: Pick<Place, 'kind' | 'root' | 'base' | 'plugin'> & { agentsDir?: string }, settings?: string): Place {
    const { kind, root, base, plugin } = outline;
    const key = [kind, outline.agentsDir ?? base, plugin?.name].join('\0');
    const known = this.#known.get(key);
    if (known) return known;
    const agentsDir = realPath(outline.agentsDir ?? path.join(base, 'agents'));
    const place: Place = {
      ...outline,
      agentsDir,
      agentsDirEntries: folderEntries(agentsDir).map((name) => name.toLowerCase()),
      guard: readSupportFile(path.join(base, GUARD_PATH), root),
      hookSettings: settings === undefined ? undefined : readSupportFile(path.join(base, settings), root),
    };
    this.#known.set(key, place);
    return place;
  }
}
