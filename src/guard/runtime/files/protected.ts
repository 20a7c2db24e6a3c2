import path from 'node:path';
import type { Sandbox } from '../sandbox.ts';
import { pathWithin, realPath } from './resolve.ts';

const CONTROL_FILES = String.raw`(agents|hooks|settings[^/]*\.json|skill-migrate\.yaml|\.claude-plugin)(/|$)`;
const IN_ANY_CLAUDE_FOLDER = new RegExp(String.raw`(^|/)\.claude/${CONTROL_FILES}`, 'i');
const IN_THIS_FOLDER = new RegExp(`^${CONTROL_FILES}`, 'i');

/** Any of these may be a link, as in a home that is kept in a dotfiles repository. */
const LINKABLE = ['agents', 'hooks', 'hooks/hooks.json', 'settings.json', 'settings.local.json', 'skill-migrate.yaml'];

/** Whether a change to the file could loosen the sandbox. Letter case is ignored, as Windows and macOS ignore it. */
export function isProtected(file: string, { places, skillDir }: Sandbox): boolean {
  if (IN_ANY_CLAUDE_FOLDER.test(file.replaceAll(path.sep, '/'))) return true;

  const within = (entry: string) => pathWithin(fold(realPath(entry)), fold(file));
  const folders = [...new Set([places.base, places.claudeHome, path.join(places.project, '.claude')])];
  if (folders.some((folder) => IN_THIS_FOLDER.test(within(folder) ?? ''))) return true;

  const entries = [
    places.guard,
    places.agent,
    ...(skillDir ? [path.join(skillDir, 'SKILL.md')] : []),
    ...folders.flatMap((folder) => LINKABLE.map((name) => path.join(folder, name))),
  ];
  return entries.some((entry) => within(entry) !== undefined);
}

function fold(file: string): string {
  return file.normalize('NFKC').toLowerCase();
}
