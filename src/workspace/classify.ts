import path from 'node:path';
import {
  commandPosition,
  declaresSkill,
  isSkillFileName,
  type Position,
  PROJECT_FOLDER,
  positionInBase,
  positionInPlugin,
  skillPosition,
} from '../claude/layout.ts';
import type { Place, Plugin } from '../claude/types.ts';
import { isWithin } from '../text/paths.ts';
import { isFolder } from './files.ts';
import type { PlaceRegistry } from './places.ts';
import type { Walk } from './walk.ts';

export interface Tree {
  root: string;
  home: string;
  walk: Walk;
  places: PlaceRegistry;
  /** Where the agents of collections go, if the user said. */
  agentsDir?: string;
  /** Paths that the user named. A file among them is a skill wherever it lies. */
  wanted: readonly string[];
}

/** One way in which a file is met as a skill. */
export interface Classification extends Position {
  loadedAt: string;
  /** Deferred, as making a place reads the disk and most classifications in a collection lose to another. */
  place: (agentsDir?: string) => Place;
  rank: number;
}

// Of several classifications of one file, the lowest rank says what it is.
export const RANK = { loaded: 0, neverLoaded: 1, collection: 2 };

/** The nearest `.claude` folder or Claude home above a file. */
export function baseOf(file: string, { root, home }: Tree): string | undefined {
  const at = file.lastIndexOf(path.sep + PROJECT_FOLDER + path.sep);
  const base = at === -1 ? undefined : file.slice(0, at + 1 + PROJECT_FOLDER.length);
  if (root === home) return home;
  return base !== undefined && isWithin(root, base) ? base : undefined;
}

/** The innermost repository around a folder, or else the root. */
export function repositoryOf(folder: string, { root, walk }: Tree): string {
  const around = walk.repositories.filter((repository) => isWithin(repository, folder));
  return around.reduce((inner, repository) => (isWithin(inner, repository) ? repository : inner), root);
}

/** Each way in which Claude Code, or whoever installs a collection, would meet this file as a skill. */
export function classifyFile(file: string, tree: Tree, plugins: Plugin[]): Classification[] {
  const { places, home } = tree;
  const seen = (position: Position | undefined, place: Classification['place'], rank?: number): Classification[] =>
    position
      ? [{ loadedAt: file, place, rank: rank ?? (position.neverLoaded ? RANK.neverLoaded : RANK.loaded), ...position }]
      : [];
  const base = baseOf(file, tree);
  const inBase =
    base === undefined
      ? []
      : seen(positionInBase(base, file), () =>
          base === home ? places.user() : places.project(repositoryOf(path.dirname(base), tree)),
        );
  // Entries of a marketplace may share one folder and each name their own skills.
  const declaring = plugins.filter((plugin) => isSkillFileName(file) && declaresSkill(plugin, file));
  const inPlugins = (declaring.length > 0 ? declaring : plugins).flatMap((plugin) =>
    seen(positionInPlugin(plugin, file), () => places.plugin(repositoryOf(plugin.root, tree), plugin)),
  );
  if (inBase.length + inPlugins.length > 0) return [...inBase, ...inPlugins];
  const loose = looseSkill(file, tree);
  return loose
    ? seen(loose.position, (earlier) => collectionPlace(loose.parent, file, tree, earlier), RANK.collection)
    : [];
}

/** A skill or command outside any place that loads it, and the folder in which its `agents/` would be. */
function looseSkill(file: string, { root, wanted }: Tree): { position: Position; parent: string } | undefined {
  const above = (name: string): string | undefined => {
    const at = file.lastIndexOf(path.sep + name + path.sep);
    return at >= root.length ? file.slice(0, at) : undefined;
  };
  const folder = path.dirname(file);
  if (isSkillFileName(file)) return { position: skillPosition(file), parent: above('skills') ?? path.dirname(folder) };
  const parent = above('commands');
  if (parent !== undefined) return { position: commandPosition(path.join(parent, 'commands'), file), parent };
  return wanted.includes(file) ? { position: commandPosition(folder, file), parent: folder } : undefined;
}

function collectionPlace(parent: string, file: string, tree: Tree, earlier?: string): Place {
  const root = repositoryOf(file, tree);
  const sibling = path.join(parent, 'agents');
  const fallback = isWithin(root, sibling) && isFolder(sibling) ? sibling : path.join(root, PROJECT_FOLDER, 'agents');
  return tree.places.collection(tree.agentsDir ? tree.root : root, tree.agentsDir ?? earlier ?? fallback);
}
