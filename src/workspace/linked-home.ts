// A Claude home that is made of links, as into a repository of dotfiles. What it loads is personal, wherever it lies.
import path from 'node:path';
import { cachedByText } from '../base/collections.ts';
import { CONTENT_FOLDERS, PROJECT_FOLDER, positionInBase } from '../claude/layout.ts';
import { MANIFEST } from '../claude/plugins.ts';
import type { Skill } from '../claude/types.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import { CONFIG_FILE } from './config.ts';
import { holds, isWritable, nearestExisting, realPath } from './files.ts';
import type { FoundFile, Walk } from './walk.ts';

const SETTINGS = 'settings.json';
const PARTS = [...CONTENT_FOLDERS, 'hooks', SETTINGS, CONFIG_FILE];

export interface HomeLinks {
  /** The files and folders outside the home that are its own, and are written as part of it. */
  linked: string[];
  /** Where the home meets each Markdown file that lies outside it, by the file's real path. */
  loaded: Map<string, string>;
  /** A tree's files without those that only the home loads. */
  withoutPersonal(root: string, found: Walk): FoundFile[];
}

/** Where the parts of the home lie that are links as a whole. A store that is read-only, like Nix's, is not the user's. */
export function linkedParts(home: string): string[] {
  return PARTS.map((name) => realPath(path.join(home, name))).filter(
    (real) => !isWithin(home, real) && !isWithin(real, home) && isWritable(nearestExisting(real)),
  );
}

/** `markdown` is what a walk of the home has found. */
export function readHomeLinks(home: string, markdown: readonly FoundFile[]): HomeLinks {
  const parts = linkedParts(home);
  const outside = markdown.filter(({ real }) => !isWithin(home, real));
  const loaded = new Map(outside.map((file) => [file.real, file.path]));
  /** The folder in which a file lies as it does in the home. */
  const sourceOf = (real: string): string | undefined => {
    const tail = loaded.get(real)?.slice(home.length);
    return tail && real.endsWith(tail) ? real.slice(0, -tail.length) : undefined;
  };
  // Stow links file by file where the home has a folder already.
  const besideParts = outside.flatMap(({ path: file, real }) => {
    const source = sourceOf(real);
    const [part = ''] = relativePath(home, file).split('/');
    return source && parts.some((other) => path.dirname(other) === source) ? path.join(source, part) : [];
  });
  const linked = [...new Set([...parts, ...besideParts])];

  const withoutPersonal = (root: string, { markdown: files, pluginFolders }: Walk): FoundFile[] => {
    if (loaded.size === 0) return files;
    // A project or a collection may lend the home a skill. Dotfiles have nothing that the home lacks.
    const isMirror = cachedByText(
      (source) =>
        !holds(source, SETTINGS) &&
        files.every(({ path: file, real }) => loaded.has(real) || !positionInBase(source, file)),
    );
    const plugins = pluginFolders.filter((folder) => holds(folder, MANIFEST));
    const isPersonal = (real: string): boolean => {
      const source = sourceOf(real);
      const isOfPlugin = (plugin: string): boolean =>
        isWithin(plugin, real) && !isWithin(path.join(plugin, PROJECT_FOLDER), real);
      if (!loaded.has(real) || !isWithin(root, real) || plugins.some(isOfPlugin)) return false;
      return linked.some((part) => isWithin(part, real)) || (source !== undefined && isMirror(source));
    };
    return files.filter(({ path: file, real }) => isWithin(home, file) || !isPersonal(real));
  };
  return { linked, loaded, withoutPersonal };
}

/** Marks the skills that a project, plugin or collection lends the home. What the home cannot load is only theirs. */
export function markPersonal(skills: Skill[], loaded: HomeLinks['loaded']): Skill[] {
  const lent = new Set(
    skills.flatMap(({ path: file, place }) => (place.kind !== 'user' && loaded.has(file) ? file : [])),
  );
  if (lent.size === 0) return skills;
  return skills.flatMap((skill) => {
    if (!lent.has(skill.path)) return skill;
    if (skill.place.kind === 'user') return skill.neverLoaded ? [] : skill;
    return { ...skill, personalLink: loaded.get(skill.path) };
  });
}
