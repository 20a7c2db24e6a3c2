import path from 'node:path';
import { declaredString, isRefused, type MarkdownFile } from '../claude/frontmatter.ts';
import { isPluginAgent, isSkillFileName } from '../claude/layout.ts';
import type { Agent, Plugin, Skill } from '../claude/types.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { baseOf, type Classification, classifyFile, RANK, repositoryOf, type Tree } from './classify.ts';
import { readMarkdown } from './files.ts';
import { readPlugins } from './plugins.ts';
import type { FoundFile } from './walk.ts';

/** Sorts the files of a walk into skills and agents, and reads them. */
export function discover(tree: Tree): { skills: Skill[]; agents: Agent[] } {
  const plugins = pluginsOf(tree);
  for (const plugin of plugins) tree.places.plugin(repositoryOf(plugin.root, tree), plugin);
  const agents: Agent[] = [];
  const classifications = new Map<string, Classification[]>();
  const others: FoundFile[] = [];
  const pluginsAround = indexPlugins(plugins);
  for (const file of tree.walk.markdown) {
    const nearby = pluginsAround(file.path);
    const owners = agentOwners(file.path, tree, nearby);
    if (owners.length > 0 && !isSkillFileName(file.path)) {
      const markdown = readMarkdown(file.real);
      agents.push(...owners.map((owner) => ({ ...markdown, ...owner, loadedAt: file.path })));
      continue;
    }
    const seen = classifyFile(file.path, tree, nearby);
    if (seen.length > 0) classifications.set(file.real, [...(classifications.get(file.real) ?? []), ...seen]);
    else others.push(file);
  }
  // An earlier `--agents-dir` may have put a generated agent anywhere.
  const placed = new Map(
    others
      .filter(({ real }) => real.endsWith('-sandbox.md'))
      .map(({ real }) => [path.basename(real, '.md'), path.dirname(real)]),
  );
  const skills = [...classifications].flatMap(([real, seen]) => toSkill(readMarkdown(real), seen, placed));
  return { skills, agents: [...agents, ...collectionAgents(tree, others, agents)] };
}

function pluginsOf({ walk, root, agentsDir }: Tree): Plugin[] {
  // Whoever names an agents folder says that what has no manifest is a collection.
  const counts = ({ hasOwnManifest, entries }: Plugin): boolean => !agentsDir || hasOwnManifest || entries.length > 0;
  return readPlugins(walk.pluginFolders, root).filter((plugin) => isWithin(root, plugin.root) && counts(plugin));
}

/** Finds the plugins that could load a file, in their order, as a marketplace may have a thousand that could not. */
function indexPlugins(plugins: Plugin[]): (file: string) => Plugin[] {
  if (plugins.length < 2) return () => plugins;
  const byPath = new Map<string, number[]>();
  for (const [index, { root, skillPaths, commandPaths, agentList }] of plugins.entries()) {
    for (const entry of [root, ...skillPaths, ...commandPaths, ...(agentList?.paths ?? [])]) {
      byPath.set(entry, [...(byPath.get(entry) ?? []), index]);
    }
  }
  return (file) =>
    [...new Set(ancestors(file).flatMap((entry) => byPath.get(entry) ?? []))]
      .sort((a, b) => a - b)
      .flatMap((index) => plugins[index] ?? []);
}

function agentOwners(file: string, tree: Tree, plugins: Plugin[]): Pick<Agent, 'kind' | 'folder' | 'plugin'>[] {
  const owners: ReturnType<typeof agentOwners> = plugins
    .filter((plugin) => isPluginAgent(plugin, file))
    .map((plugin) => ({ kind: 'plugin', folder: plugin.root, plugin }));
  const base = baseOf(file, tree);
  const folder = base && `${base}${path.sep}agents`;
  return folder && isWithin(folder, file)
    ? [{ kind: base === tree.home ? 'user' : 'project', folder }, ...owners]
    : owners;
}

function toSkill(file: MarkdownFile, seen: Classification[], placed: Map<string, string>): Skill[] {
  const [first, ...rest] = seen.toSorted((a, b) => a.rank - b.rank);
  if (!first) return [];
  const { kind, id, neverLoaded, loadedAt } = first;
  const place = first.place(placed.get(declaredString(file, 'agent') ?? ''));
  const alsoLoaded = rest.filter(({ rank }) => rank === RANK.loaded).map((classification) => classification.place());
  const otherPlaces = [...new Set(alsoLoaded)].filter((other) => other !== place);
  const name = declaredString(file, 'name') || id;
  // A link to a device or to nothing is reported where the link is.
  const shown = isRefused(file) && file.text === '' ? loadedAt : file.path;
  return [{ ...file, path: shown, kind, id, name, loadedAt, place, otherPlaces, neverLoaded }];
}

/** A collection's agents are known only once its skills have said where they are. */
function collectionAgents({ places, root }: Tree, others: FoundFile[], known: Agent[]): Agent[] {
  const folders = places.all.filter((place) => place.kind === 'collection' && isWithin(root, place.root));
  const ofPlugins = known.filter((agent) => agent.plugin).map((agent) => ({ path: agent.loadedAt, real: agent.path }));
  return folders.flatMap(({ agentsDir: folder }) =>
    [...others, ...ofPlugins]
      .filter((file) => isWithin(folder, file.path))
      .map((file): Agent => ({ ...readMarkdown(file.real), kind: 'collection', folder, loadedAt: file.path })),
  );
}
