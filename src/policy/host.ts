// All that the core knows of the machine. Its caller provides it, so the core needs nothing of Node's.
import { isRecord } from './call.ts';
import type { PathSyntax } from './path-syntax.ts';

type Variable =
  | 'AI_AGENT'
  | 'CDPATH'
  | `CLAUDE_${'PID' | 'CONFIG_DIR' | 'PROJECT_DIR' | 'PLUGIN_ROOT' | 'PLUGIN_DATA' | 'CODE_SESSION_ID' | 'CODE_PLUGIN_CACHE_DIR' | 'CODE_PLUGIN_DIRS'}`;

/** What lies at a path, whose last link is not followed. */
export interface DiskEntry {
  kind: 'file' | 'folder' | 'link';
  /**
   * For a link: where it leads, in one step or all the way. A link without it is refused.
   * For the others: the path as the disk spells it, on a system where a file answers to several spellings.
   */
  target?: string;
}

/** Each answers `undefined` for a path at which nothing lies, and throws if it cannot tell. */
export interface Disk {
  inspect(path: string): DiskEntry | undefined;
  /** Follows links, and never throws. */
  exists(path: string): boolean | undefined;
  read(path: string): string | undefined;
  list(path: string): string[] | undefined;
}

export interface Host {
  disk: Disk;
  path: PathSyntax;
  home: string;
  environment: Partial<Record<Variable, string>>;
  /** Whether the shell of the Bash tool inherits a variable. A host that cannot tell says yes. */
  isExported(name: string): boolean;
}

export type AsyncDisk = { [Method in keyof Disk]: (path: string) => Promise<ReturnType<Disk[Method]>> };

/** A disk whose every answer comes from one function. */
export function diskOf(answer: (method: keyof Disk, path: string) => unknown): Disk {
  const ask = (method: keyof Disk) => (path: string) => answer(method, path);
  return { inspect: ask('inspect'), exists: ask('exists'), read: ask('read'), list: ask('list') } as Disk;
}

/**
 * Runs `work`, which must have no effects, on a disk that can only be awaited. A run gets the answers fetched so far,
 * and "nothing is there" to a new question. Only the outcome of a run that had no new question counts.
 */
export async function withAsyncDisk<Result>(source: AsyncDisk, work: (disk: Disk) => Result): Promise<Result> {
  const answers = new Map<string, PromiseSettledResult<unknown>>();
  for (;;) {
    const open = new Map<string, Promise<unknown>>();
    const disk = diskOf((method, path) => {
      const question = `${method} ${path}`;
      const answer = answers.get(question);
      if (!answer && !open.has(question)) open.set(question, source[method](path));
      if (answer?.status === 'rejected') throw answer.reason;
      return answer?.value;
    });
    try {
      const result = work(disk);
      if (open.size === 0) return result;
    } catch (error) {
      if (open.size === 0) throw error;
    }
    const fetched = await Promise.allSettled(open.values());
    for (const question of open.keys()) answers.set(question, fetched.shift() as PromiseSettledResult<unknown>);
  }
}

/** A JSON file of Claude Code's. One that is missing or broken says nothing. */
export function readJsonObject<Value>({ disk }: Host, file: string): Partial<Value> {
  try {
    const value: unknown = JSON.parse(disk.read(file)?.trim() ?? '');
    return isRecord(value) ? (value as Partial<Value>) : {};
  } catch {
    return {};
  }
}

export function claudeHomeOf({ path, home, environment }: Pick<Host, 'path' | 'home' | 'environment'>): string {
  return path.resolve(environment.CLAUDE_CONFIG_DIR || path.join(home, '.claude'));
}

export function expandHome({ home }: Pick<Host, 'home'>, name: string): string {
  return name.replace(/^~(?=[/\\]|$)/, () => home);
}
