import { lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import path from 'node:path';
import { quote, refuse } from '../refusal.ts';

const MAX_LINKS = 40;
const IS_WINDOWS = process.platform === 'win32';
const SEPARATOR = IS_WINDOWS ? /[\\/]/ : '/';

/**
 * Every file that a name may lead to. There can be two: the system follows a link before it applies `..`,
 * while Claude Code and `cd` strike out `link/..` first.
 */
export function destinations(name: string, folder: string): string[] {
  const native = IS_WINDOWS ? fromWindowsName(name) : name;
  const asWritten = path.isAbsolute(native) ? native : `${folder}${path.sep}${native}`;
  return [...new Set([realPath(asWritten), realPath(path.resolve(folder, native))])];
}

/** Like `realpath`, but the file need not exist, and a dangling link leads to where a write would land. */
export function realPath(absolute: string): string {
  let [current, pending] = splitRoot(absolute);
  let links = 0;
  for (let segment = pending.shift(); segment !== undefined; segment = pending.shift()) {
    const next = path.join(current, segment);
    // What lies there depends on the process that asks, and bash opens sockets for `/dev/tcp`.
    if (/^\/(proc|dev)\//.test(next)) refuse(`${quote(absolute)} is not an ordinary file`);

    const stats = inspect(next);
    if (!stats?.isSymbolicLink()) {
      // The native call restores letter case, and long names on Windows.
      current = stats ? realpathSync.native(next) : next;
      continue;
    }
    if (++links > MAX_LINKS) refuse(`${quote(absolute)} is a loop of links`);
    const [root, segments] = splitRoot(readlinkSync(next));
    current = path.resolve(current, root);
    pending = [...segments, ...pending];
  }
  return current;
}

export function isFolder(real: string): boolean {
  return inspect(real)?.isDirectory() ?? false;
}

/** The way from a folder down to a file, with forward slashes; nothing if the file lies outside it. */
export function pathWithin(folder: string, file: string): string | undefined {
  const relative = path.relative(folder, file).replaceAll(path.sep, '/');
  return /^\.\.(\/|$)/.test(relative) || path.isAbsolute(relative) ? undefined : relative;
}

/** Reads Git Bash's `/c/…`, and refuses the spellings under which Windows opens some other file. */
export function fromWindowsName(name: string): string {
  const native = name.replace(/^\/([a-z])(\/|$)/i, '$1:/');
  const rest = native.replace(/^[a-z]:[\\/]/i, '');
  const isAlias = (segment: string) => segment.includes(':') || (/[. ]$/.test(segment) && !/^\.\.?$/.test(segment));
  if (/^([\\/]{2}[?.]|\/[^/])/.test(native) || rest.split(/[\\/]/).some(isAlias)) {
    refuse(`${quote(name)} is ambiguous on Windows; give a plain path that starts with the drive`);
  }
  return native;
}

function splitRoot(file: string): [root: string, segments: string[]] {
  const { root } = path.parse(file);
  return [root, file.slice(root.length).split(SEPARATOR)];
}

function inspect(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    return code === 'ENOTDIR' ? undefined : refuse(`${quote(file)} cannot be resolved (${code})`);
  }
}
