// What manifests and marketplaces say about plugins, be they a user's own source or installed.
import path from 'node:path';
import { cached, groupBy } from '../base/collections.ts';
import type { PluginLayout } from '../policy/names.ts';
import { MANIFEST_FOLDER } from '../policy/names.ts';
import { type JsonPath, parseJson, valueAt } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import { asWord } from './hooks.ts';
import type { MarketplaceEntry, Plugin, SupportFile } from './types.ts';

export const MANIFEST = `${MANIFEST_FOLDER}/plugin.json`;
export const MARKETPLACE = `${MANIFEST_FOLDER}/marketplace.json`;
/** Only a plugin has this file, so it marks one that has no manifest. */
export const PLUGIN_HOOKS_FILE = 'hooks/hooks.json';
/** Claude Code's records, in its store of plugins. */
export const INSTALLED_FILE = 'installed_plugins.json';
export const MARKETPLACES_FILE = 'known_marketplaces.json';

const COMPONENT_KEYS = ['agents', 'commands', 'hooks', 'skills'];

/** As `parseJson`, and a file that could not be read keeps its problem. The value is shared. */
export const readJson = cached(
  ({ text, problem }: SupportFile): ReturnType<typeof parseJson> =>
    text === undefined ? { problem } : parseJson(text),
);

/** One JSON object that describes a plugin: a `plugin.json`, or an entry of a marketplace. */
interface Definition {
  file: SupportFile;
  at: JsonPath;
  root: string;
  values: Values;
  entry?: MarketplaceEntry;
  /** Whether the entry's folder is its whole marketplace. */
  isShared?: boolean;
}

export type Listing = Required<Definition>;

/** `manifests` and `marketplaces` come with the folder that holds their `.claude-plugin`. */
export function definePlugins(manifests: Map<string, SupportFile>, marketplaces: Map<string, SupportFile>): Plugin[] {
  const listings = [...marketplaces].flatMap(([folder, file]) => listingsIn(folder, file));
  const definitions = [
    ...[...manifests].map(([root, file]) => readManifest(root, file)),
    ...listings.filter(({ values }) => typeof values.source === 'string'),
  ];
  const isRemote = ({ values }: Definition): boolean => typeof valueAt(values.source, 'path') === 'string';
  const remoteByRoot = groupBy(listings.filter(isRemote), ({ root }) => root);
  // A manifest names its plugin, whatever the entries that list its folder are called.
  const byPlugin = groupBy(definitions, ({ root, values }) => (manifests.has(root) ? root : `${root}\0${values.name}`));
  return [...byPlugin.values()].map((own) => {
    const [main, ...others] = own as [Definition, ...Definition[]];
    const remote = remoteByRoot.get(main.root)?.filter(({ values }) => values.version === main.values.version);
    return { ...toPlugin(main, others), remoteEntries: remote?.map(({ entry }) => entry) };
  });
}

/** A marketplace's entries. The `root` of a subfolder at a git address is what it means if that is this repository's. */
export function listingsIn(folder: string, marketplace: SupportFile): Listing[] {
  const { value, problem } = readJson(marketplace);
  const [listed, pluginRoot] = [valueAt(value, 'plugins'), valueAt(value, 'metadata', 'pluginRoot')];
  return (Array.isArray(listed) ? listed : []).flatMap((values: unknown, index) => {
    if (!isRecord(values)) return [];
    const { source, name } = values;
    const isLocal = typeof source === 'string';
    const prefix = isLocal && typeof pluginRoot === 'string' && !source.startsWith('.') ? pluginRoot : '';
    const root = path.resolve(folder, prefix, asWord(isLocal ? source : valueAt(source, 'path')));
    const file = isLocal ? withProblem(marketplace, marketplace.problem ?? problem, values) : marketplace;
    const at: MarketplaceEntry['at'] = ['plugins', index];
    const entry = { file, at, name: asWord(name), marketplace: asWord(valueAt(value, 'name')) };
    return { file, at, root, values, entry, isShared: isLocal && root === path.resolve(folder) };
  });
}

/** A folder that Claude Code loads as a plugin under the folder's name. `manifest` is the file that it lacks. */
export function pluginWithoutManifest(root: string, manifest: SupportFile): Plugin {
  return toPlugin({ file: manifest, at: [], root, values: {} }, [], false);
}

/** The plugin that an installed entry leads to. `file` is the `plugin.json` in its `root`, which may be absent. */
export function installedPlugin(listing: Listing, file: SupportFile): Plugin {
  const isAbsent = file.text === undefined && !file.problem;
  const { root, entry } = listing;
  const own = isAbsent ? { file, at: [], root, values: { name: entry.name } } : readManifest(root, file);
  const plugin = toPlugin(own, [listing], !isAbsent);
  // The entry was accepted when it was installed, and its agents count only where the manifest lists none.
  const { agentList = plugin.agentList } = toPlugin(own, []);
  return { ...plugin, manifest: own.file, agentList };
}

/** Whether an entry adds skills, commands, agents or hooks to what the plugin's own folder says. */
export function addsComponents({ file, at }: MarketplaceEntry): boolean {
  return COMPONENT_KEYS.some((key) => valueAt(readJson(file).value, ...at, key) !== undefined);
}

/** The hooks that are written out in an entry, by event. */
export function inlineHooksOf({ file, at }: MarketplaceEntry): Values {
  const hooks = valueAt(readJson(file).value, ...at, 'hooks');
  return isRecord(hooks) ? hooks : {};
}

function readManifest(root: string, file: SupportFile): Definition {
  const { value, problem = file.problem } = readJson(file);
  const values = isRecord(value) ? value : {};
  return { file: withProblem(file, problem, values), at: [], root, values };
}

/** A sound file stays the same object, so that a marketplace is parsed once for all its entries. */
function withProblem(file: SupportFile, known: string | undefined, values: Values): SupportFile {
  const problem = known ?? manifestProblem(values);
  return problem === file.problem ? file : { ...file, problem };
}

function manifestProblem(values: Values): string | undefined {
  if (typeof values.name !== 'string' || !/^[^\s:]+$/.test(values.name))
    return '"name" must be text with no space or colon';
  if (typeof (values.version ?? '') !== 'string') return '"version" must be text in quotes';
  const paths = ['agents', 'skills', 'commands'].flatMap((key) => declaredPaths(values[key]));
  const bare = paths.find((entry) => entry !== '.' && !entry.startsWith('./'));
  if (bare !== undefined) return `the path ${JSON.stringify(bare)} must begin with "./"`;
  const other = [values.agents ?? []].flat().find((entry) => typeof entry !== 'string' || !entry.endsWith('.md'));
  return other === undefined ? undefined : `"agents" must list Markdown files, and ${JSON.stringify(other)} is none`;
}

function toPlugin(main: Definition, listings: Definition[], hasOwnManifest = !main.entry): Plugin {
  const definitions = [main, ...listings];
  const { root } = main;
  const pathsOf = (key: string): string[] =>
    definitions.flatMap(({ values }) => declaredPaths(values[key])).map((entry) => path.resolve(root, entry));
  const entries = definitions.filter(({ entry }) => entry);
  const manifest = hasOwnManifest ? main.values : undefined;
  const layoutOf = ({ values = {}, isShared = false }): PluginLayout => ({ root, manifest, entry: values, isShared });
  const withAgents = definitions.find(({ values }) => values.agents !== undefined);
  const hasCommands = definitions.some(({ values }) => values.commands !== undefined);
  return {
    name: typeof main.values.name === 'string' ? main.values.name : path.basename(root),
    root,
    manifest: conflictingEntry(main, listings) ?? main.file,
    hasOwnManifest,
    entries: definitions.flatMap(({ entry }) => entry ?? []),
    layouts: entries.length > 0 ? entries.map(layoutOf) : [layoutOf({})],
    skillPaths: pathsOf('skills'),
    commandPaths: hasCommands ? pathsOf('commands') : [path.join(root, 'commands')],
    agentList: withAgents && { file: withAgents.file, at: [...withAgents.at, 'agents'], paths: pathsOf('agents') },
  };
}

/** An entry that claims to be the whole definition of a plugin which has a manifest keeps that plugin from loading. */
function conflictingEntry(main: Definition, listings: Definition[]): SupportFile | undefined {
  const conflicts = ({ values, entry }: Definition): boolean =>
    values.strict === false && !!entry && addsComponents(entry);
  const [first] = listings;
  if (main.entry || !first || !listings.every(conflicts)) return undefined;
  const problem = `the entry "${first.values.name}" has "strict": false and lists components, but the plugin has a plugin.json`;
  return { ...first.file, problem };
}

/** A path, a list of paths, or a map of commands that each have a `source`. */
function declaredPaths(declared: unknown): string[] {
  const entries = isRecord(declared) ? Object.values(declared) : [declared].flat();
  return entries.map((entry) => (isRecord(entry) ? entry.source : entry)).filter((entry) => typeof entry === 'string');
}

/** The plugin once the file that holds its list of agents has this text. */
export function withAgentListText(plugin: Plugin, text: string): Plugin {
  if (!plugin.agentList) return plugin;
  const { file, at, paths } = plugin.agentList;
  const added = declaredPaths(valueAt(parseJson(text).value, ...at)).map((entry) => path.resolve(plugin.root, entry));
  return { ...plugin, agentList: { file: { ...file, text }, at, paths: [...new Set([...paths, ...added])] } };
}
