import { spawnSync } from 'node:child_process';
import { editedHooksLost } from '../model/mechanisms/hooks.ts';
import type { Plan } from '../plan/plan.ts';
import { encode } from '../text/bytes.ts';
import { type Change, lineAt } from '../text/edits.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import { count, listed } from '../text/words.ts';
import { ask } from './ask.ts';
import { displayOf, foldedPatchOf, inReadingOrder, wholePatchOf } from './diff.ts';
import { renderJson } from './json.ts';
import { renderWidening } from './layout.ts';
import { styleFor } from './style.ts';
import { EXIT, isInteractive, print, say, show, viewOf, withStatus } from './terminal.ts';

export interface WriteFlags {
  dryRun?: boolean;
  yes?: boolean;
  format?: string;
  /** Only the overview, in place of the diff and the summary. */
  stat?: boolean;
  /** Only problems. */
  quiet?: boolean;
}

interface Presentation {
  /** For stderr, after the diff. */
  summary?: string;
  /** Stands last, right above the question. `isAlone`: the summary is not on the screen with it. */
  overview?: (isAlone: boolean) => string;
  /** Replaces the yes-or-no question. Returns the plan to write, if any. */
  review?: () => Promise<Plan | undefined>;
  /** Replaces `applyPlan`. */
  apply?: (plan: Plan) => void;
  /** The caller prints its own result on stdout, so the diff goes to stderr. */
  keepsStdout?: boolean;
  /** Replaces the plan's `skills` in the JSON. */
  skills?: readonly { path: string }[];
  /** Further fields of the JSON. */
  details?: object;
  /** Replaces the advice to restart Claude Code. */
  nextStep?: string;
}

/** `unconfirmed`: there was something to write, but no terminal and no `--yes`. */
export type Ending = 'written' | 'nothing to write' | 'dry run' | 'declined' | 'unconfirmed';

/** The one way in which every command writes: the diff, the summary, the question, the files. */
export async function present(plan: Plan, flags: WriteFlags, presentation: Presentation = {}): Promise<Ending> {
  const isJson = flags.format === 'json' && !presentation.keepsStdout;
  const isOnStdout = !isJson && !presentation.keepsStdout;
  const isBrief = flags.stat || flags.quiet;
  const isSummaryInSight = !isBrief && (await showDetails(plan, flags, presentation, isOnStdout));
  show(presentation.overview?.(!isSummaryInSight) ?? '');
  show(renderWidening(plan, viewOf(process.stderr)));
  for (const change of plan.changes) warnOfLostEdits(change, plan.cwd);

  const isPatch = isOnStdout && !isBrief && flags.dryRun && !process.stdout.isTTY;
  if (isPatch && plan.changes.some(({ path }) => !isWithin(plan.cwd, path))) {
    say(`Some files lie outside the current folder. For a patch that "git apply" takes, run this in ${plan.roots[0]}.`);
  }

  const { ending, final = plan } = await settle(plan, flags, presentation);
  if (isJson)
    await print(
      renderJson(
        { ...final, skills: presentation.skills ?? final.skills },
        { ...presentation.details, written: ending === 'written' },
      ),
    );
  return ending;
}

function warnOfLostEdits(change: Change, cwd: string): void {
  const events = editedHooksLost(change);
  if (events.length === 0) return;
  const loss = `the guard's hook under ${listed(events)} was edited, and that edit is lost`;
  say(`warning: In ${relativePath(cwd, change.path)}, ${loss}. Give a command of yours a hook of its own.`);
}

/** Shows the diff and the summary. Returns whether the summary can still be read afterwards. */
async function showDetails(
  plan: Plan,
  flags: WriteFlags,
  presentation: Presentation,
  isOnStdout: boolean,
): Promise<boolean> {
  const { summary = '', overview, keepsStdout } = presentation;
  const { stdout, stderr } = process;
  // With --yes the files are written, so the pipe gets a record to read and not a patch to apply.
  if (isOnStdout && !stdout.isTTY)
    await print(flags.yes && !flags.dryRun ? eachChange(plan, foldedPatchOf) : wholePatchOf(plan));
  // Nobody is asked to approve a diff that went into a pipe.
  const screen = isOnStdout && stdout.isTTY ? stdout : willAsk(flags) || keepsStdout ? stderr : undefined;
  const diff = screen ? [...diffOf(plan, screen)].join('') : '';
  const spaced = summary && plan.changes.length > 0 && (isOnStdout || screen) ? `\n${summary}` : summary;
  const fitsScreen = (text: string, share: number): boolean =>
    lineAt(text, text.length) <= share * (stderr.rows || Number.POSITIVE_INFINITY);
  const isPaged =
    screen?.isTTY &&
    isInteractive() &&
    !flags.yes &&
    !fitsScreen(diff, 2) &&
    page(overview ? diff + spaced : diff, screen);
  if (isPaged && overview) return false;
  if (!isPaged) await (screen === stdout ? print(diff) : show(diff));
  show(spaced);
  return fitsScreen(`${summary}${overview?.(false)}${renderWidening(plan, viewOf(stderr))}\n`, 1);
}

export function willAsk({ yes, dryRun }: WriteFlags): boolean {
  return isInteractive() && !yes && !dryRun;
}

async function settle(
  plan: Plan,
  flags: WriteFlags,
  { review, apply, nextStep = 'Restart Claude Code to load them.' }: Presentation,
): Promise<{ ending: Ending; final?: Plan }> {
  const end = (ending: Ending, message: string, final?: Plan) => {
    if (!flags.quiet || ending === 'unconfirmed') say(message);
    return { ending, final };
  };
  const files = count(plan.changes.length, 'file');
  const writer = async () => apply ?? (await import('../plan/apply.ts')).applyPlan;
  if (plan.changes.length === 0) {
    // Even an empty plan clears what an interrupted run left behind.
    if (!flags.dryRun && (flags.yes || isInteractive())) (await writer())(plan);
    return end('nothing to write', 'Nothing to write.');
  }
  if (flags.dryRun) return end('dry run', `Dry run: ${files} would change.`);
  if (!flags.yes && !isInteractive())
    return end('unconfirmed', `Nothing was written: there is no terminal to ask at. Pass --yes to change ${files}.`);
  const confirm = async (): Promise<Plan | undefined> =>
    (await ask({ type: 'confirm', message: `Change ${files}?` })) ? plan : undefined;
  const final = flags.yes ? plan : await (review ?? confirm)();
  if (!final?.changes.length) return end('declined', 'Nothing was written.');
  const write = await writer();
  withStatus(`Writing ${count(final.changes.length, 'file')}`, () => write(final));
  const next = apply ? '' : ` ${nextStep} "skill-migrate undo" takes this back.`;
  return end('written', `Changed ${count(final.changes.length, 'file')}.${next}`, final);
}

type Changes = Pick<Plan, 'changes' | 'cwd'>;

/** For a stream that a person reads. */
export function diffOf(plan: Changes, stream: NodeJS.WriteStream): Iterable<string> {
  const style = styleFor(stream);
  return eachChange(plan, (change, cwd) => displayOf(change, cwd, style));
}

function* eachChange({ changes, cwd }: Changes, render: (change: Change, cwd: string) => string): Generator<string> {
  for (const change of inReadingOrder(changes)) yield render(change, cwd);
}

export function exitCode(ending: Ending, hasFailures: boolean): number {
  if (ending === 'unconfirmed') return EXIT.usage;
  return hasFailures ? EXIT.found : EXIT.done;
}

const COMMAND_NOT_FOUND = 127;
/** Keeps colours, and says how to get on to the question. */
const LESS_OPTIONS = '-R -Ps q to go on\\, Space for more$';

/** Shows the text in the user's pager and waits for it. Returns false if there is none. */
export function page(text: string, output: NodeJS.WriteStream & { fd: number }): boolean {
  const { PAGER = 'less', LESS = LESS_OPTIONS, TERM } = process.env;
  if (PAGER.trim() === '' || TERM === 'dumb') return false;
  const { status } = spawnSync(PAGER, {
    shell: true,
    input: encode(text),
    stdio: ['pipe', output.fd, 'ignore'],
    env: { ...process.env, LESS },
  });
  return status !== COMMAND_NOT_FOUND && !(process.platform === 'win32' && status === 1);
}
