import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isSkillFileName, PROJECT_FOLDER } from '../claude/layout.ts';
import { MANIFEST_FOLDER } from '../claude/plugins.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { isFolder, realPath } from './files.ts';

export function claudeHome(): string {
  return realPath(path.resolve(process.env.CLAUDE_CONFIG_DIR || path.join(os.homedir(), PROJECT_FOLDER)));
}

/** The Claude home, repository, plugin or project that encloses `target`. Nothing is written outside it. */
export function rootOf(target: string, cwd: string, home: string): string {
  const folder = isFolder(target) ? target : path.dirname(target);
  const parents = ancestors(folder);
  const isPersonal = ['skills', 'commands', 'agents'].some((name) => isWithin(path.join(home, name), target));
  if (target === home || isPersonal) return home;
  // The user's own folder holds the Claude home, and perhaps a repository of dotfiles, but it is no project.
  const userFolder = realPath(os.homedir());
  const candidates = parents.filter((parent) => parent === folder || !isWithin(parent, userFolder));
  const holding = (...names: string[]): string | undefined =>
    candidates.find((parent) => names.some((name) => fs.existsSync(path.join(parent, name))));
  return holding('.git') ?? holding(PROJECT_FOLDER, MANIFEST_FOLDER) ?? collectionRoot(target, candidates, cwd);
}

function collectionRoot(target: string, parents: string[], cwd: string): string {
  if (parents.includes(cwd) && target !== cwd && !isFolder(target)) return cwd;
  const content = parents.slice(0, 3).find((parent) => ['skills', 'commands'].includes(path.basename(parent)));
  if (content) return path.dirname(content);
  const [folder = target] = parents;
  return isSkillFileName(target) && parents.includes(cwd) ? cwd : folder;
}
