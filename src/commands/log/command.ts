import { UsageError } from '../../base/errors.ts';
import { toJson } from '../../report/json.ts';
import { fitted, renderTable } from '../../report/layout.ts';
import { EXIT, print, say, viewOf } from '../../report/terminal.ts';
import { count, didYouMean } from '../../text/words.ts';
import { matchesGlob } from '../../workspace/choices.ts';
import { locate } from '../../workspace/workspace.ts';
import { describeFaults, readLog, type Tally, VERDICT_WORDS } from './read-log.ts';

interface LogFlags {
  skills?: string[];
  since?: string;
  user?: boolean;
  strict?: boolean;
  format?: string;
}

const UNITS: Record<string, number> = { s: 1e3, m: 60e3, h: 3600e3, d: 86_400e3, w: 604_800e3 };

export async function run({ skills = [], since, user, strict, format }: LogFlags): Promise<number> {
  const root = user ? undefined : locate({}).roots[0];
  const from = since === undefined ? 0 : Date.now() - durationOf(since);
  const isAskedFor = ({ skill }: Tally): boolean => skills.length === 0 || skills.some((word) => isNamed(skill, word));
  const { tallies: all, faults } = readLog({ root, since: from });
  const tallies = all.filter(isAskedFor);
  const entries = tallies.map((tally) => ({ ...tally, last: new Date(tally.last).toISOString() }));
  await print(format === 'json' ? toJson({ version: 1, incomplete: faults.length > 0, entries }) : tableOf(tallies));

  const names = all.map(({ skill }) => skill);
  const hint = (): string =>
    !user && readLog({ since: from }).tallies.some(isAskedFor)
      ? ' --user shows those of other projects.'
      : skills.map((word) => didYouMean(word, names)).join('');
  say(tallies.length > 0 ? adviceOn(tallies) : `No call outside a list is recorded${user ? '' : ' here'}.${hint()}`);
  if (faults.length > 0) say(describeFaults(faults));
  // A call that is missing from the log may have been stopped.
  const isDoubtful = faults.length > 0 || tallies.some(({ verdict }) => verdict === 'stopped');
  return strict && isDoubtful ? EXIT.found : EXIT.done;
}

function durationOf(text: string): number {
  const [, amount, unit = ''] = /^(\d+)([smhdw])$/.exec(text) ?? [];
  if (!amount) throw new UsageError(`--since takes a time such as 30m, 12h, 7d or 2w, not "${text}".`);
  return Number(amount) * (UNITS[unit] ?? 0);
}

/** A plugin's skill also answers to its short name. */
function isNamed(skill: string, word: string): boolean {
  return [skill, skill.slice(skill.indexOf(':') + 1)].some((name) => matchesGlob(word.replace(/^\//, ''), name));
}

function tableOf(tallies: readonly Tally[]): string {
  if (tallies.length === 0) return '';
  const { style } = viewOf(process.stdout);
  const head = ['Skill', 'Verdict', 'Calls', 'Last', 'Rule that covers them'];
  const rows = tallies.map(({ skill, verdict, count: calls, last, rule }) => [
    { text: fitted(skill, 40) },
    { text: VERDICT_WORDS[verdict], paint: verdict === 'stopped' ? style.red : undefined },
    { text: String(calls) },
    // The Swedish form is that of ISO 8601, in local time.
    { text: new Date(last).toLocaleString('sv').slice(0, 16) },
    { text: fitted(rule, 200) },
  ]);
  return `${renderTable([head.map((text) => ({ text, paint: style.bold })), ...rows]).join('\n')}\n`;
}

function adviceOn(tallies: readonly Tally[]): string {
  const callsIn = (some: readonly Tally[]): number => some.reduce((sum, tally) => sum + tally.count, 0);
  const [stopped, logged] = ['stopped', 'logged'].map((wanted) =>
    callsIn(tallies.filter((it) => it.verdict === wanted)),
  );
  // A name that a shell would act on is not offered for pasting.
  const name = tallies.find(({ skill }) => /^\w[\w:.-]{0,80}$/.test(skill))?.skill ?? '<skill>';
  return [
    `${count(callsIn(tallies), 'call')} outside a list, ${stopped} stopped.`,
    ...(logged ? [`${count(logged, 'call')} ran under "outside: log".`] : []),
    `"skill-migrate allow ${name}" offers that skill's rules one at a time. Run it where the skill is kept, or with --user for a personal or installed one.`,
  ].join(' ');
}
