import path from 'node:path';
import ignore from 'ignore';
import { folderOf, type Restriction } from '../core/restriction.ts';
import { isFolder, pathWithin, realPath } from './resolve.ts';
import { projectFolders } from './worktree.ts';

/** A gitignore pattern and the real folder that it applies in. */
interface Anchored {
  root: string;
  pattern: string;
}

/** A name that only a pattern for everything in a folder matches. */
const ANY_ENTRY = '\u0001\u0002\u0003\u0004';

/** Whether the scope of a path rule covers a real path: a file, or a folder with all that is in it. */
export function pathMatches(scope: string, real: string, restriction: Restriction): boolean {
  const subject = isFolder(real) ? path.join(real, ANY_ENTRY) : real;
  return anchor(scope, restriction).some(({ root, pattern }) => {
    const relative = pathWithin(root, subject);
    if (relative === undefined) return false;
    // The usual pattern names one folder, and compiling it would take longer than all the rest of the check.
    const folder = /^\/((?:[\w.-]+\/)*)(?:\*\*)?$/.exec(pattern)?.[1];
    if (folder !== undefined && relative.startsWith(folder)) return true;

    const matcher = ignore({ ignorecase: process.platform === 'win32', allowRelativePaths: true });
    return relative !== '' && matcher.add([pattern]).ignores(relative);
  });
}

function anchor(scope: string, restriction: Restriction): Anchored[] {
  const { project, home } = restriction.locations;
  const [, variable, rest = ''] = /^\/{0,2}\$\{(\w+)\}(?:\/(.*))?$/.exec(scope) ?? [];
  if (variable) {
    const folder = folderOf(restriction, variable);
    return folder ? [below(folder, rest)] : [];
  }
  if (/^~(\/|$)/.test(scope)) return [absolute(home, scope.slice(2))];
  if (scope.startsWith('//')) return [fromRoot(scope.slice(2), project)];

  const matchesAtAnyDepth = !/\/./.test(scope) && !/^\.\.?\/?$/.test(scope);
  const inProject = projectFolders(restriction.locations).map((root) =>
    matchesAtAnyDepth ? { root, pattern: scope } : below(root, scope),
  );
  // One slash means the project, but whoever writes `/tmp/…` means the system's folder.
  return /^(\/private)?\/tmp\//.test(scope) ? [...inProject, fromRoot(scope.slice(1), project)] : inProject;
}

/** Links inside the folder are not followed, or one made at `docs` would carry `docs/**` anywhere. */
function below(folder: string, pattern: string): Anchored {
  const normal = path.posix.normalize(`./${pattern}`);
  const [, climb = '', rest = ''] = /^((?:\.\.?(?:\/|$))*)(.*)$/s.exec(normal) ?? [];
  return { root: realPath(`${folder}/${climb}`), pattern: `/${rest}` };
}

/** Outside the project, the folders that a rule spells out are often links, as `/tmp` is on macOS. */
function absolute(folder: string, pattern: string): Anchored {
  const fixed = /^[^*?[\\]*\//.exec(pattern)?.[0] ?? '';
  return below(`${folder}/${fixed}`, pattern.slice(fixed.length));
}

function fromRoot(pattern: string, project: string): Anchored {
  const drive = process.platform === 'win32' ? /^([a-z]):?\/(.*)$/i.exec(pattern) : null;
  return drive ? absolute(`${drive[1]}:`, drive[2] ?? '') : absolute(path.parse(project).root, pattern);
}
