import path from 'node:path';
import { causeOf } from '../base/errors.ts';
import { groupBy } from '../base/group-by.ts';
import { declaredString, type MarkdownFile, readFrontmatter } from '../claude/frontmatter.ts';
import { clientEntries } from '../claude/permissions.ts';
import { parseObject, type StoreFault, splitPluginId } from '../claude/plugin-store.ts';
import { definePlugins, MANIFEST_FOLDER, pluginWithoutManifest } from '../claude/plugins.ts';
import type { Agent, Place, Plugin, SettingsFiles, Skill } from '../claude/types.ts';
import { listPluginSkills, type PluginSkill } from '../runtime/policy/plugin-layout.ts';
import { isRecord } from '../text/yaml.ts';
import { isFolder, readMarkdown, readSettingsFile, realPath } from './files.ts';
import { PlaceRegistry } from './places.ts';
import { type PluginCopy, readPluginStore } from './plugin-store.ts';
import { walk } from './walk.ts';

/** The plugins of a Claude home. Each place has an `installation`. */
export interface InstalledPlugins {
  places: Place[];
  skills: Skill[];
  agents: Agent[];
  faults: StoreFault[];
}

/** Where Claude Code starts. With no folder, only the user's and an administrator's settings count. */
export interface Start {
  home: string;
  settings: SettingsFiles;
  folder?: string;
}

/** Reads the plugins that Claude Code would load, or else all that are installed, whether they are on or off. */
export function readInstalledPlugins(start: Start, which: 'enabled' | 'all'): InstalledPlugins {
  const { copies, faults } = readPluginStore(start.home, start.settings, start.folder);
  const registry = new PlaceRegistry(start.home);
  const defined = copies.flatMap((copy) => {
    if (which === 'enabled' && !copy.isEnabled) return [];
    const place = placeOfCopy(copy, registry, start);
    const { manifest: file } = place.plugin;
    if (!file.problem) return [{ copy, place }];
    faults.push({ file, line: 1, isHarmless: true, cause: `"${copy.id}" does not load, as ${file.problem}` });
    return [];
  });
  const enabledNames = new Set(copies.filter((copy) => copy.isEnabled).map(({ id }) => splitPluginId(id).entry));
  // Several entries may lead to one plugin.
  const distinct = new Map(defined.toReversed().map((each) => [`${each.copy.root}\0${each.place.plugin.name}`, each]));
  const loaded = [...distinct.values()].filter(
    ({ place }) => which === 'all' || dependenciesOf(place).every((name) => enabledNames.has(name)),
  );
  const skills = loaded.flatMap(({ copy, place }) => {
    try {
      const manifest = place.plugin.hasOwnManifest ? place.installation?.manifest : undefined;
      const nameIn = (file: string): string | undefined => declaredString(readMarkdown(file), 'name');
      const byName = groupBy(listPluginSkills({ ...copy, manifest }, nameIn), ({ name }) => name);
      return [...byName.values()].flatMap(([winner]) => (winner ? toSkill(winner, place) : []));
    } catch (error) {
      faults.push({ file: { path: copy.root }, line: 1, cause: `its skills cannot be listed: ${causeOf(error)}` });
      return [];
    }
  });
  const places = loaded.map(({ place }) => place);
  return { places, skills, agents: places.flatMap(({ plugin }) => agentsOf(plugin, start.home)), faults };
}

function placeOfCopy(copy: PluginCopy, registry: PlaceRegistry, { settings }: Start): Place & { plugin: Plugin } {
  const { root, listing, id, version, isEnabled, entry } = copy;
  const file = readSettingsFile(path.join(root, MANIFEST_FOLDER, 'plugin.json'), path.parse(root).root);
  const [own] = file.text === undefined && !file.problem ? [] : definePlugins(new Map([[root, file]]), new Map());
  const plugin: Plugin = {
    ...(own ?? { ...pluginWithoutManifest(root, file), name: listing.name }),
    entries: [listing],
  };
  if (!plugin.agentList && entry.agents !== undefined) {
    const paths = [entry.agents].flat().map((agent) => path.resolve(root, String(agent)));
    plugin.agentList = { file: listing.file, at: [...listing.at, 'agents'], paths };
  }
  const manifest = parseObject(file).values ?? {};
  const shown = version ?? [manifest.version, entry.version].find((text) => typeof text === 'string');
  const installation = { id, version: shown, isEnabled, entry, manifest };
  return { ...registry.plugin(root, plugin), plugin, settings, installation };
}

/** A plugin does not load while one that it depends on is off. */
function dependenciesOf({ installation }: Place): string[] {
  return [installation?.manifest.dependencies ?? []]
    .flat()
    .map((dependency) => splitPluginId(String(isRecord(dependency) ? dependency.name : dependency)).entry);
}

function toSkill({ kind, name: id, file, content = '', allowedTools }: PluginSkill, place: Place): Skill {
  const { manifest, hasOwnManifest, entries } = place.plugin as Plugin;
  const holder = hasOwnManifest ? manifest : (entries[0]?.file ?? manifest);
  const markdown: MarkdownFile = file
    ? readMarkdown(realPath(file))
    : { path: holder.path, text: content, frontmatter: readFrontmatter(content) };
  return {
    ...markdown,
    kind,
    id,
    name: declaredString(markdown, 'name') || id,
    loadedAt: file ?? markdown.path,
    place,
    otherPlaces: [],
    approvedByManifest: allowedTools === undefined ? undefined : clientEntries(allowedTools),
  };
}

function agentsOf(plugin: Plugin, home: string): Agent[] {
  const folder = path.join(plugin.root, 'agents');
  const files =
    plugin.agentList?.paths ??
    (isFolder(folder) ? walk(folder, { home, wanted: [] }).markdown : []).map((it) => it.path);
  return files.map((file) => ({
    ...readMarkdown(realPath(file)),
    kind: 'plugin',
    folder: plugin.root,
    plugin,
    loadedAt: file,
  }));
}
