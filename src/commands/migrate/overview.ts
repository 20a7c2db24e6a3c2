import path from 'node:path';
import { isRewritten } from '../../../transforms/draft.ts';
import type { NoteKind } from '../../../transforms/notes.ts';
import { groupBy } from '../../base/collections.ts';
import { yamlText } from '../../claude/frontmatter-edits.ts';
import { isSkillFileName } from '../../claude/layout.ts';
import type { Skill } from '../../claude/types.ts';
import type { GapKind } from '../../model/gaps.ts';
import { isGuardFile } from '../../model/mechanisms/guard-files.ts';
import { OUTCOMES } from '../../model/outcome.ts';
import type { Plan, SkillResult } from '../../plan/plan.ts';
import { compareVersions, SINCE } from '../../policy/versions.ts';
import { diffStat } from '../../report/diff.ts';
import {
  bullet,
  firstFew,
  fitted,
  fittedList,
  renderWidening,
  section,
  type View,
  wrapped,
} from '../../report/layout.ts';
import { printable } from '../../report/style.ts';
import { relativePath } from '../../text/paths.ts';
import { count } from '../../text/words.ts';
import { configOf, type Workspace } from '../../workspace/workspace.ts';
import { labelOf } from './judge.ts';
import { failures, notesOf, usesGuard } from './summary.ts';

const FAILURES_SHOWN = 3;
/** Its own, and one for a line that it wraps into. */
const LINES_OF_QUESTION = 2;

/**
 * What stands above the question: the verdict, what users need, and what to do next. Standing alone it also counts the
 * gaps, and names all that may break. On a small screen the advice and the gaps make room for that.
 */
export function renderOverview(plan: Plan, workspace: Workspace, view: View, isAlone: boolean): string {
  if (plan.skills.length === 0 && plan.changes.length === 0)
    return 'None of the chosen skills and commands sets "allowed-tools".\n';
  const head = [...verdict(plan, view), ...(isAlone ? size(plan, view) : [])];
  const [needs, steps] = [requirements(plan, workspace, view), nextSteps(plan, view, isAlone)];
  const acceptance = renderAcceptance(plan, workspace, view, isAlone);
  const linesWith = (most: number): string[] => [
    ...head,
    ...(isAlone ? problems(plan, view, most, FAILURES_SHOWN) : []),
    ...needs,
    ...section(
      most < steps.length ? `Next (${steps.length - most} more with --verbose)` : 'Next',
      steps.slice(0, most).flatMap((step) => bullet(step, view)),
      view,
    ),
    ...(most > 1 ? acceptance : []),
  ];
  const taken = LINES_OF_QUESTION + renderWidening(plan, view).split('\n').length - 1;
  const room = isAlone && !view.verbose && view.height ? view.height - taken : ALL;
  return `${linesWith([ALL, 4, 3, 2, 1].find((most) => linesWith(most).length <= room) ?? 0).join('\n')}\n`;
}

/** For `--quiet`: what failed, what may break and what is not enforced. */
export function renderProblems(plan: Plan, view: View): string {
  return [...problems(plan, view, ALL, ALL), ''].join('\n');
}

const ALL = Number.POSITIVE_INFINITY;

const REACHES: Record<SkillResult['reach'], string> = {
  limited: 'really limited',
  'limited with gaps': 'limited with gaps',
  'any program': 'can still run any program',
  observed: 'only observed',
  unrestricted: 'unrestricted',
};

/** What was done with the skills, and what that comes to. */
function verdict({ skills }: Plan, { style, width }: View): string[] {
  const inOrder = OUTCOMES.flatMap((outcome) => skills.filter((skill) => skill.outcome === outcome));
  const byLabel = groupBy(inOrder, (skill) => (skill.skipped ? 'skipped by the config' : labelOf(skill)));
  const outcomes = [...byLabel].map(([label, { length }]) => `${length} ${label}`).join(', ');
  const reaches = Object.entries(REACHES).flatMap(([reach, label]) => {
    const { length } = skills.filter((skill) => skill.reach === reach);
    return length > 0 || reach === 'limited' ? `${length} ${label}` : [];
  });
  const sentences = outcomes
    ? [`${count(skills.length, 'skill')}: ${outcomes}.`, `Result: ${reaches.join(', ')}.`]
    : ['None of the chosen skills has a list.'];
  return sentences.flatMap((sentence) => wrapped(sentence, width)).map(style.bold);
}

function size({ changes }: Plan, { width }: View): string[] {
  if (changes.length === 0) return [];
  const { added, removed } = diffStat(changes.filter((change) => !isGuardFile(change.path)));
  const generated = diffStat(changes.filter((change) => isGuardFile(change.path))).added;
  const guard = generated > 0 ? `, and ${generated} generated lines of the guard` : '';
  return wrapped(`${count(changes.length, 'file')}: ${count(added, 'line')} added, ${removed} removed${guard}.`, width);
}

/** Every kind of breakage, with its skills unless there is no room at all, and the `most` commonest kinds of gap. */
function problems(plan: Plan, view: View, most: number, mostFailures: number): string[] {
  const row = (amount: number, title: string): string => fitted(`${String(amount).padStart(5)}  ${title}`, view.width);
  const names = new Map(plan.skills.map((skill) => [skill.path, skill.name]));
  const breaks = notesOf(plan, 'May break').flatMap(([title, notes]) => {
    const places = new Set(notes.map(({ path: file }) => names.get(file) ?? relativePath(plan.cwd, file)));
    return [
      row(notes.length, title),
      ...(most > 0 ? [view.style.dim(fittedList([...places], view.width, ' '.repeat(7)))] : []),
    ];
  });
  const gaps = notesOf(plan, 'Not enforced').sort(([, a], [, b]) => b.length - a.length);
  const shown = firstFew(gaps, most, view).map(([title, { length }]) => row(length, title));
  const left = gaps.length - shown.length;
  const more = `       ${shown.length > 0 ? `and ${left} more` : left} kinds, which --verbose lists`;
  return [
    ...section('May break', breaks, view),
    ...failures(plan, view, mostFailures),
    ...section('Not enforced', left > 0 ? [...shown, view.style.dim(more)] : shown, view),
  ];
}

function requirements({ skills, changes }: Plan, workspace: Workspace, { width }: View): string[] {
  const changed = skills.filter(isRewritten);
  // The config's `installed` brings the guard before there is a skill for it.
  const isAhead =
    skills.length === 0 && changes.some((change) => change.before === undefined && isGuardFile(change.path));
  const versions = isAhead ? [SINCE.guard] : changed.flatMap(({ minVersion }) => minVersion ?? []);
  const version = [...new Set(versions)].sort(compareVersions).at(-1);
  if (version === undefined) return [];
  // A project's mod loads only at its root, and only once the folder is trusted.
  const paths = new Set(changed.map((skill) => skill.path));
  const isProject = workspace.skills.some((skill) => skill.place.kind === 'project' && paths.has(skill.path));
  const inProject = isProject ? ', in CI, from a subfolder' : '';
  const without =
    !isAhead && changed.every(({ reach }) => reach === 'observed') ? 'nothing is logged' : 'the skill is refused';
  const guard = ` The guard runs inside ${SINCE.guardMod}+. In older ones${inProject} or with mods off it needs Node 18+, or ${without}.`;
  return wrapped(
    `Everyone who uses these skills needs Claude Code ${version}+.${isAhead || usesGuard(changed) ? guard : ''}`,
    width,
  );
}

/** The most useful first. */
function nextSteps({ skills, findings }: Plan, { verbose }: View, isAlone: boolean): string[] {
  const has = (kind: GapKind | NoteKind): boolean => findings.some(({ rule }) => rule === kind);
  // A collection has no guard to keep a log.
  const canLog = !has('install-agent') && skills.some(({ outcome }) => outcome === 'guarded');
  const { length: doubts } = skills.filter(({ inDoubt }) => inDoubt);
  const steps = [
    (has('bare-bash') || has('tool-unlisted')) &&
      '"skill-migrate suggest" proposes scopes for Bash, and what a list lacks.',
    has('only-logged')
      ? 'Use the skills. "skill-migrate log" shows what their lists lack, and "skill-migrate allow" adds it. To enforce the lists, run this without "outside: log".'
      : canLog && 'To try the lists first, "--outside log" records calls and stops none.',
    has('plugin-version') && '--bump raises the version of each changed plugin, so its users get this.',
    has('own-model') && '--force-model sets the model in the skills that get none from an agent.',
    doubts > 0 &&
      `${count(doubts, 'skill')} ${doubts === 1 ? 'is' : 'are'} guarded only on a doubt. To settle that, answer "r" to review one by one, run "skill-migrate suggest --ask-claude", or give --strategy fork with --only.`,
    !verbose && (isAlone || skills.length + findings.length > 6) && '--verbose lists every skill and note.',
  ];
  return steps.filter((step) => typeof step === 'string');
}

/** These make `check --strict` and `verify` fail a skill that has only a deny list. */
const OPEN_BEHIND_DENY_LIST: string[] = ['scope-open', 'mcp-open'] satisfies GapKind[];
const LONGEST_PATTERN = 70;
const MOST_LINES_ON_A_SCREEN = 4;
const PLAIN_PATH = /^[\w./-]+$/;

/** The lines of the config by which a team accepts the skills that stay open, so that CI passes. */
function renderAcceptance(plan: Plan, workspace: Workspace, view: View, isBrief: boolean): string[] {
  const withGaps = new Set(plan.findings.flatMap((gap) => (OPEN_BEHIND_DENY_LIST.includes(gap.rule) ? gap.path : [])));
  const isOpen = ({ outcome, enforcement, path: file }: SkillResult): boolean =>
    (outcome === 'held' && enforcement === 'nothing') || (enforcement === 'deny list' && withGaps.has(file));
  const paths = new Set(plan.skills.filter((skill) => !skill.skipped && isOpen(skill)).map((skill) => skill.path));
  const open = workspace.skills.filter((skill) => paths.has(skill.path));
  return [...groupBy(open, (skill) => configOf(workspace, skill.loadedAt))].flatMap(([config, skills]) => {
    if (!config) return [];
    const lead = `This leaves ${count(skills.length, 'skill')} open, which "check --strict" and "verify" report.`;
    const entries = patternsFor(skills, config.root).map((key) => `    ${printable(yamlText(key))}: { skip: true }`);
    if (isBrief && entries.length > MOST_LINES_ON_A_SCREEN)
      return bullet(`${lead} The full summary has the lines that accept that.`, view);
    const advice = `To accept that, merge this into ${printable(relativePath(plan.cwd, config.file.path))} after the migration:`;
    return ['', ...wrapped(`${lead} ${advice}`, view.width), '  skills:', ...entries];
  });
}

/** Skills of one folder share a pattern, as in `skills/{a,b}`. */
function patternsFor(skills: readonly Skill[], root: string): string[] {
  const shortPath = ({ loadedAt, kind }: Skill): string => {
    const hasFolder = kind === 'skill' && path.dirname(loadedAt) !== root && isSkillFileName(loadedAt);
    return relativePath(root, hasFolder ? path.dirname(loadedAt) : loadedAt);
  };
  const isPlain = (skill: Skill): boolean => PLAIN_PATH.test(shortPath(skill));
  const grouped = [...groupBy(skills.filter(isPlain).map(shortPath), path.posix.dirname)].flatMap(([folder, paths]) => {
    const prefix = folder === '.' ? '' : `${folder}/`;
    const names = wrapped(paths.map((one) => path.posix.basename(one)).join(' '), LONGEST_PATTERN - prefix.length);
    return names.map((line) => prefix + (line.includes(' ') ? `{${line.replaceAll(' ', ',')}}` : line));
  });
  // A name that a glob would misread is matched exactly, which takes the file's whole path.
  return [...grouped, ...skills.flatMap((skill) => (isPlain(skill) ? [] : relativePath(root, skill.loadedAt)))];
}
