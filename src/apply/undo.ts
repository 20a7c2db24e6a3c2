import fs from 'node:fs';
import path from 'node:path';
import { meantText, readHeader } from '../claude/header.ts';
import { GUARD_PATH } from '../guard/hooks.ts';
import { parsePolicy } from '../guard/runtime/policy.ts';
import type { Change, Finding, Plan } from '../plan/plan.ts';
import { withoutPrefix } from '../sandbox/names.ts';
import { isWithin } from '../text/paths.ts';
import { applySplices } from '../text/splice.ts';
import { readText, realPath } from '../workspace/files.ts';
import { readWorkspaceWithoutConfig } from '../workspace/workspace.ts';
import { type Recorded, type Step, stepsOf } from './journal.ts';
import { digest } from './state.ts';

/** A file that stays as it is now. */
interface Kept {
  path: string;
  text: string;
  /** Whether the run wrote it. If not, it is a skill or agent that came later. */
  isOfRun: boolean;
}

/** The inverse of a recorded run. A file edited since is kept, and so is whatever it still needs. */
export function planUndo(entry: Recorded, cwd: string): Plan {
  const steps = stepsOf(entry).toReversed();
  const findings: Finding[] = [];
  const kept: Kept[] = [];
  const keep = (file: string, text: string | undefined, message: string): void => {
    findings.push({ rule: 'kept', severity: 'warning', path: file, line: 1, message });
    kept.push({ path: file, text: text ?? '', isOfRun: true });
  };

  let changes = steps.flatMap((step): Change[] => {
    const now = currentText(step.path);
    const state = typeof now === 'string' ? digest(now) : now;
    if (state === step.before) return [];
    if (now !== null && state === step.after) return [inverseOf(step, now)];
    keep(
      step.path,
      now ?? undefined,
      now === undefined ? 'It was removed since.' : 'It was edited since, and is kept.',
    );
    return [];
  });

  if (changes.some(({ after }) => after === undefined)) kept.push(...laterFiles(entry, steps));
  // What is kept may need more in turn: a skill its agent, and the agent its guard.
  for (const user of kept) {
    const needs = needsOf(user);
    for (const change of changes.filter(needs))
      keep(change.path, change.before, `${displayName(user.path)} still needs it, so it is kept.`);
    changes = changes.filter((change) => !needs(change));
  }
  return { cwd, roots: entry.roots, skills: [], findings, changes };
}

/** `null` stands for whatever is neither a file that can be read nor absent. */
function currentText(file: string): string | undefined | null {
  try {
    return realPath(file) === file ? readText(file) : null;
  } catch {
    return null;
  }
}

function inverseOf({ path: file, before, back, mode }: Step, now: string | undefined): Change {
  return { path: file, before: now, after: before === undefined ? undefined : applySplices(now ?? '', [back]), mode };
}

/** Skills and agents that were written after the run, and may lean on what it made. */
function laterFiles({ roots, time }: Recorded, steps: Step[]): Kept[] {
  const present = roots.filter((root) => fs.existsSync(root));
  if (present.length === 0) return [];
  const { skills, agents } = readWorkspaceWithoutConfig({ paths: present });
  const ofRun = new Set(steps.map((step) => step.path));
  const isLater = (file: string): boolean =>
    (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.parse(time);
  return [...skills.filter((skill) => meantText(skill, 'agent')), ...agents.filter(({ text }) => parsePolicy(text))]
    .filter(({ path: file }) => !ofRun.has(file) && roots.some((root) => isWithin(root, file)) && isLater(file))
    .map(({ path: file, text }) => ({ path: file, text, isOfRun: false }));
}

/** Tells which changes would take away something that a kept file refers to. */
function needsOf({ path: file, text, isOfRun }: Kept): (change: Change) => boolean {
  const base = path.dirname(path.dirname(file));
  const deletesGuard = ({ path: other, after }: Change): boolean =>
    after === undefined && other.endsWith(path.basename(GUARD_PATH));
  if (file.endsWith('.json')) {
    return (change) =>
      deletesGuard(change)
        ? text.includes(GUARD_PATH) && isWithin(path.dirname(path.dirname(change.path)), file)
        : change.after === undefined && text.includes(`/${path.basename(change.path)}"`);
  }
  const agent = withoutPrefix(meantText({ path: file, text, header: readHeader(text) }, 'agent') ?? '');
  const isGuarded = parsePolicy(text) !== undefined;
  const name = path.basename(file, '.md');
  const mentions = [`/${name}.md"`, `"${name}\\"`, `:${name}\\"`];
  return (change) => {
    if (deletesGuard(change)) return isGuarded && isWithin(base, change.path);
    if (change.path.endsWith('.json'))
      return mentions.some((mention) => change.before?.includes(mention) && !change.after?.includes(mention));
    const isItsAgent = agent !== '' && path.basename(change.path) === `${agent}.md` && change.before !== undefined;
    return isItsAgent && (isOfRun || change.after === undefined);
  };
}

function displayName(file: string): string {
  return file.split(path.sep).slice(-2).join('/');
}
