import path from 'node:path';
import { parseJson } from '../text/json.ts';
import { isRecord, type Values } from '../text/yaml.ts';
import type { Plugin, SupportFile } from './types.ts';

export const MANIFEST_FOLDER = '.claude-plugin';

/** One JSON object that describes a plugin: a `plugin.json`, or an entry of a marketplace. */
interface Definition {
  file: SupportFile;
  at: (string | number)[];
  root: string;
  values: Values;
}

/** `manifests` and `marketplaces` come with the folder that holds their `.claude-plugin`. */
export function definePlugins(manifests: Map<string, SupportFile>, marketplaces: Map<string, SupportFile>): Plugin[] {
  const own = new Map([...manifests].map(([root, file]) => [root, readManifest(root, file)]));
  const entries = [...marketplaces].flatMap(([folder, file]) => readEntries(folder, file));
  const listed = entries.map((entry) => {
    const manifest = entry.values.strict === false ? undefined : own.get(entry.root);
    return toPlugin(manifest ?? entry, manifest ? [entry] : []);
  });
  const listedRoots = new Set(entries.map(({ root }) => root));
  const unlisted = [...own.values()].filter(({ root }) => !listedRoots.has(root));
  const plugins = [...listed, ...unlisted.map((manifest) => toPlugin(manifest, []))];
  return [...new Map(plugins.map((plugin) => [`${plugin.root}\0${plugin.name}`, plugin])).values()];
}

function readManifest(root: string, file: SupportFile): Definition {
  const { value, problem = file.problem } = file.text === undefined ? {} : parseJson(file.text);
  const values = isRecord(value) ? value : {};
  return { file: { ...file, problem: problem ?? manifestProblem(values) }, at: [], root, values };
}

function manifestProblem(values: Values): string | undefined {
  if (typeof values.name !== 'string' || !/^[^\s:]+$/.test(values.name))
    return '"name" must be text with no space or colon';
  const paths = ['agents', 'skills', 'commands'].flatMap((key) => declaredPaths(values[key]));
  const bare = paths.find((entry) => entry !== '.' && !entry.startsWith('./'));
  if (bare !== undefined) return `the path ${JSON.stringify(bare)} must begin with "./"`;
  const other = [values.agents ?? []].flat().find((entry) => typeof entry !== 'string' || !entry.endsWith('.md'));
  return other === undefined ? undefined : `"agents" must list Markdown files, and ${JSON.stringify(other)} is none`;
}

function readEntries(folder: string, file: SupportFile): Definition[] {
  const { value, problem } = parseJson(file.text ?? '');
  if (!isRecord(value) || !Array.isArray(value.plugins)) return [];
  const pluginRoot = isRecord(value.metadata) ? value.metadata.pluginRoot : undefined;
  return value.plugins.flatMap((values: unknown, index) => {
    if (!isRecord(values) || typeof values.source !== 'string') return [];
    const prefix = typeof pluginRoot === 'string' && !values.source.startsWith('.') ? pluginRoot : '';
    const checked = { ...file, problem: file.problem ?? problem ?? manifestProblem(values) };
    return { file: checked, at: ['plugins', index], root: path.resolve(folder, prefix, values.source), values };
  });
}

function toPlugin(main: Definition, supplements: Definition[]): Plugin {
  const { root } = main;
  const definitions = [main, ...supplements];
  const pathsOf = (key: string): string[] =>
    definitions.flatMap(({ values }) => declaredPaths(values[key])).map((entry) => path.resolve(root, entry));
  const withAgents = definitions.find(({ values }) => values.agents !== undefined);
  const hasCommands = definitions.some(({ values }) => values.commands !== undefined);
  return {
    name: typeof main.values.name === 'string' ? main.values.name : path.basename(root),
    root,
    manifest: main.file,
    skillPaths: pathsOf('skills'),
    commandPaths: hasCommands ? pathsOf('commands') : [path.join(root, 'commands')],
    agentList: withAgents && { file: withAgents.file, at: [...withAgents.at, 'agents'], paths: pathsOf('agents') },
  };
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
  const list = at.reduce((value, key) => (value as Values | undefined)?.[key], parseJson(text).value);
  const added = declaredPaths(list).map((entry) => path.resolve(plugin.root, entry));
  return { ...plugin, agentList: { file: { ...file, text }, at, paths: [...new Set([...paths, ...added])] } };
}
