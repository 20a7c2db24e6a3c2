import fs from 'node:fs';
import path from 'node:path';
import { UsageError } from '../errors.ts';
import type { Change, Plan } from '../plan/plan.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { type Splice, spliceBetween } from '../text/splice.ts';
import { folderEntries } from '../workspace/files.ts';
import { digest, makeStateFolder, stateFolder } from './state.ts';
import { temporaryPath, writeAtomically } from './write.ts';

const JOURNAL_FORMAT = 1;
const KEPT_PER_TREE = 20;
const KEPT_DAYS = 90;

/** How to take one change back. `before` and `after` are digests, absent where there was no file. */
export interface Step {
  path: string;
  before?: string;
  after?: string;
  /** Turns the text after into the text before. */
  back: Splice;
  /** Of a deleted file. */
  mode?: number;
}

/** A journal file has two lines of JSON: this, and then the list of steps. */
export interface Entry {
  format: number;
  time: string;
  cwd: string;
  roots: string[];
  /** The folders that the run makes. */
  folders: string[];
}

export interface Recorded extends Entry {
  file: string;
}

/** Records a plan before its first change. The rest of an interrupted run joins that run's entry. */
export function record(plan: Plan): void {
  const steps = plan.changes.map(toStep);
  const earlier = entriesFor(plan.roots);
  const [last] = earlier;
  const lastSteps = last ? readSteps(last) : undefined;
  clearLeftovers(lastSteps ?? []);
  if (lastSteps && includesAll(lastSteps, steps)) return;
  const created = plan.changes.filter(({ before }) => before === undefined).map((change) => path.dirname(change.path));
  const folders = [...new Set([...new Set(created)].flatMap(ancestors))].filter((folder) => !fs.existsSync(folder));
  const entry: Entry = {
    format: JOURNAL_FORMAT,
    time: new Date().toISOString(),
    cwd: plan.cwd,
    roots: plan.roots,
    folders,
  };
  const folder = makeStateFolder('journal');
  // The clock may step back, but the order of the names must not.
  const serial = Math.max(Date.now(), Number.parseInt(path.basename(last?.file ?? '0'), 10) + 1);
  writeAtomically(
    path.join(folder, `${serial}-${process.pid}.jsonl`),
    `${JSON.stringify(entry)}\n${JSON.stringify(steps)}\n`,
    0o600,
  );
  prune(earlier.filter(({ roots }) => roots.join() === plan.roots.join()).slice(KEPT_PER_TREE - 1));
}

function toStep({ path: file, before, after }: Change): Step {
  return {
    path: file,
    before: before === undefined ? undefined : digest(before),
    after: after === undefined ? undefined : digest(after),
    back: spliceBetween(after ?? '', before ?? ''),
    mode: after === undefined ? fs.statSync(file).mode & 0o7777 : undefined,
  };
}

function includesAll(recorded: Step[], steps: Step[]): boolean {
  const key = (step: Step): string => `${step.before} ${step.after} ${step.path}`;
  const known = new Set(recorded.map(key));
  return steps.every((step) => known.has(key(step)));
}

function prune(surplus: Recorded[]): void {
  for (const entry of surplus) forget(entry);
  const folder = stateFolder('journal');
  for (const name of folderEntries(folder)) {
    const file = path.join(folder, name);
    const days = (Date.now() - (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0)) / 86_400_000;
    if (days > (name.endsWith('.tmp') ? 1 : KEPT_DAYS)) fs.rmSync(file, { force: true });
  }
}

/** The runs that wrote in one of `roots`, or were started in `cwd`, the last first. */
export function entriesFor(roots: readonly string[], cwd?: string): Recorded[] {
  const folder = stateFolder('journal');
  const overlaps = (other: string): boolean => roots.some((root) => isWithin(root, other) || isWithin(other, root));
  return folderEntries(folder)
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .reverse()
    .flatMap((name) => readEntry(path.join(folder, name)))
    .filter((entry) => entry.cwd === cwd || entry.roots.some(overlaps));
}

/** A file that is damaged, or that another run has just removed, says nothing about any tree. */
function readEntry(file: string): Recorded[] {
  try {
    const bytes = fs.readFileSync(file);
    const entry = JSON.parse(bytes.subarray(0, bytes.indexOf('\n')).toString());
    return Array.isArray(entry.roots) ? [{ ...entry, file }] : [];
  } catch {
    return [];
  }
}

function readSteps({ file, format }: Recorded): Step[] | undefined {
  try {
    return format === JOURNAL_FORMAT ? JSON.parse(fs.readFileSync(file, 'utf8').split('\n')[1] ?? '') : undefined;
  } catch {
    return undefined;
  }
}

export function stepsOf(entry: Recorded): Step[] {
  const steps = readSteps(entry);
  if (steps) return steps;
  if (entry.format > JOURNAL_FORMAT)
    throw new UsageError(`A later release wrote ${entry.file}. Upgrade to undo that run.`);
  throw new UsageError(`The journal ${entry.file} is damaged. Remove it to go on; that run cannot be undone.`);
}

/** Removes the temporary file that a run leaves when it is killed. */
export function clearLeftovers(steps: readonly Step[]): void {
  for (const file of steps.map((step) => temporaryPath(step.path))) if (fs.existsSync(file)) fs.rmSync(file);
}

export function forget({ file }: Recorded): void {
  fs.rmSync(file, { force: true });
}
