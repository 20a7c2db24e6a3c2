import fs from 'node:fs';
import path from 'node:path';
import ignore from 'ignore';
import { cachedByText } from '../base/cached.ts';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import type { Place, Plugin, SupportFile } from '../claude/types.ts';
import { GUARD_PATH } from '../runtime/core/guard-path.ts';
import { parseJson } from '../text/json.ts';
import { relativePath } from '../text/paths.ts';
import { isRecord } from '../text/yaml.ts';
import { folderEntries, readSupportFile, realPath } from './files.ts';

/** Reads each place once, so that skills which share a place share the object. */
export class PlaceRegistry {
  readonly #known = new Map<string, Place>();
  readonly #home: string;
  /** A marketplace may have a thousand plugins in one root. */
  readonly #surroundingsOf = cachedByText((root) => ({
    hooksOffBy: hooksOffBy(root, this.#home),
    isRepository: fs.existsSync(path.join(root, '.git')),
    gitignore: ignore({ allowRelativePaths: true }).add(
      readSupportFile(path.join(root, '.gitignore'), root).text ?? '',
    ),
  }));

  constructor(home: string) {
    this.#home = home;
  }

  get all(): Place[] {
    return [...this.#known.values()];
  }

  /** Agents of nested `.claude` folders are not found from the root, so all go to the root's. */
  project(root: string): Place {
    return this.#place({ kind: 'project', root, base: path.join(root, PROJECT_FOLDER) }, 'settings.json');
  }

  /** A personal agent's own hooks always fire, so the settings are left alone. */
  user(): Place {
    return this.#place({ kind: 'user', root: this.#home, base: this.#home });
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
    const { gitignore, ...surroundings } = this.#surroundingsOf(root);
    const ignores = (file: string): boolean => gitignore.ignores(relativePath(root, path.join(base, file)));
    const place: Place = {
      ...outline,
      agentsDir,
      agentsDirEntries: folderEntries(agentsDir).map((name) => name.toLowerCase()),
      guard: readSupportFile(path.join(base, GUARD_PATH), root),
      hookSettings: settings === undefined ? undefined : readSupportFile(path.join(base, settings), root),
      ...surroundings,
      areAgentsIgnored: ignores('agents/a-sandbox.md') && !ignores('skills/a/SKILL.md'),
    };
    this.#known.set(key, place);
    return place;
  }
}

/** The first file that has the key decides. */
function hooksOffBy(root: string, home: string): SupportFile | undefined {
  const files = ['settings.local.json', 'settings.json'].map((name) => path.join(root, PROJECT_FOLDER, name));
  for (const file of [...files, path.join(home, 'settings.json')]) {
    const settings = readSupportFile(file, root);
    const { value } = parseJson(settings.text ?? '{}');
    if (isRecord(value) && value.disableAllHooks !== undefined)
      return value.disableAllHooks === true ? settings : undefined;
  }
  return undefined;
}
