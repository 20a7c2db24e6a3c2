import fs from 'node:fs';
import path from 'node:path';
import { cachedByText } from '../base/cached.ts';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import { PLUGIN_HOOKS_FILE } from '../claude/plugins.ts';
import type { Place, Plugin, SettingsFiles, SupportFile } from '../claude/types.ts';
import { pluginStore } from '../runtime/policy/installed.ts';
import { POLICY_FOLDER, SCRIPT_PATH, SHELL_PATH } from '../runtime/policy/paths.ts';
import { isWithin } from '../text/paths.ts';
import { folderEntries, isFolder, readSettingsFile, readSupportFile, realPath } from './files.ts';
import { readMachineSettings, readProjectSettings } from './settings.ts';

/** Reads each place once, so that skills which share a place share the object. */
export class PlaceRegistry {
  readonly #known = new Map<string, Place>();
  readonly #home: string;
  readonly #pluginStore: string;
  readonly #machineSettings: SettingsFiles;
  /** A marketplace may have a thousand plugins in one root. */
  readonly #surroundingsOf = cachedByText((root) => ({
    settings: root === this.#home ? this.#machineSettings : { ...this.#machineSettings, ...readProjectSettings(root) },
    isRepository: fs.existsSync(path.join(root, '.git')),
  }));

  constructor(home: string) {
    this.#home = home;
    this.#pluginStore = realPath(pluginStore(home));
    this.#machineSettings = readMachineSettings(home);
  }

  get all(): Place[] {
    return [...this.#known.values()];
  }

  /** Agents of nested `.claude` folders are not found from the root, so all go to the root's. */
  project(root: string): Place {
    return this.#place({ kind: 'project', root, base: path.join(root, PROJECT_FOLDER) }, 'settings.json');
  }

  user(): Place {
    return this.#place({ kind: 'user', root: this.#home, base: this.#home }, 'settings.json');
  }

  plugin(root: string, plugin: Plugin): Place {
    return this.#place({ kind: 'plugin', root, base: plugin.root, plugin }, PLUGIN_HOOKS_FILE);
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
      guard: readSupportFile(path.join(base, SCRIPT_PATH), root),
      guardShell: readSupportFile(path.join(base, SHELL_PATH), root),
      policyFolder: realPath(path.join(base, POLICY_FOLDER)),
      policyFiles: readPolicyFiles(path.join(base, POLICY_FOLDER), root),
      hookSettings:
        settings === undefined
          ? undefined
          : (plugin ? readSupportFile : readSettingsFile)(path.join(base, settings), root),
      isDownloaded: isWithin(this.#pluginStore, base),
      ...this.#surroundingsOf(root),
    };
    this.#known.set(key, place);
    return place;
  }
}

function readPolicyFiles(folder: string, root: string): SupportFile[] {
  const names = isFolder(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .filter((name) => name.endsWith('.json'))
    .sort()
    .map((name) => readSupportFile(path.join(folder, name), root));
}
