import fs from 'node:fs';
import path from 'node:path';
import type { Skill } from '../../../claude/types.ts';
import { isWithin } from '../../../text/paths.ts';

interface NamedFolder {
  variable: string;
  folder: string;
}

/** The copy of a plugin that Claude Code installs: `plugins/cache/<marketplace>/<entry>/<version>`. */
const INSTALLED_PLUGIN = /\/[^\s"']{0,200}\/plugins\/cache(?:\/[^\s"'/]+){3}/g;
const LEADING_VARIABLE = /^(\$\{CLAUDE_\w+\})\//;

/** The command as the skill's text would have it, with a variable for each folder that Claude Code filled in. */
export function withFolderVariables(command: string, skill: Skill, project: string): string {
  const { plugin } = skill.place;
  return foldersOf(skill, project).reduce(
    (text, { variable, folder }) => text.replace(wholePath(folder), () => variable),
    plugin ? command.replace(INSTALLED_PLUGIN, () => plugin.root) : command,
  );
}

/** Whether a word names a file of the skill, its plugin or the project. */
export function isOwnFile(word: string, skill: Skill, project: string): boolean {
  const [lead = '', named] = LEADING_VARIABLE.exec(word) ?? [];
  return foldersOf(skill, project).some(({ variable, folder }) => {
    const file = path.resolve(folder, word.slice(lead.length));
    return (named ?? variable) === variable && !path.isAbsolute(word) && isWithin(folder, file) && fs.existsSync(file);
  });
}

/** The innermost first. */
function foldersOf({ kind, path: file, loadedAt, place }: Skill, project: string): NamedFolder[] {
  const own = kind === 'skill' ? [loadedAt, file].map((each) => path.dirname(each)) : [];
  return [
    ...own.map((folder) => ({ variable: '${CLAUDE_SKILL_DIR}', folder })),
    ...(place.plugin ? [{ variable: '${CLAUDE_PLUGIN_ROOT}', folder: place.plugin.root }] : []),
    { variable: '${CLAUDE_PROJECT_DIR}', folder: project },
  ];
}

function wholePath(folder: string): RegExp {
  return new RegExp(`(?<![\\w}/.-])${folder.replace(/[^\w/]/g, '\\$&')}(?![\\w.-])`, 'g');
}
