import type { Severity } from '../../plan/plan.ts';
import type { View } from '../../report/layout.ts';
import { printable } from '../../report/style.ts';
import { wrapped } from '../../report/table.ts';
import { relativePath } from '../../text/paths.ts';
import { count } from '../../text/words.ts';
import { type CheckFinding, SEVERITIES } from './check.ts';

/** Advice repeats from skill to skill, and must not bury the rest. */
const ADVICE_PER_RULE = 2;

/** The findings for a person, gravest last: that is what stays on the screen. */
export function* renderFindings(findings: readonly CheckFinding[], cwd: string, view: View): Generator<string> {
  const timesSeen = new Map<string, number>();
  for (const severity of SEVERITIES.toReversed()) {
    for (const finding of findings.filter((each) => each.severity === severity)) {
      const times = severity === 'info' && !view.verbose ? (timesSeen.get(finding.rule) ?? 0) + 1 : 0;
      timesSeen.set(finding.rule, times);
      if (times <= ADVICE_PER_RULE) yield `${renderFinding(finding, cwd, view)}\n`;
    }
    for (const [rule, times] of timesSeen) {
      const hidden = times - ADVICE_PER_RULE;
      if (hidden > 0) yield `${view.style.dim(`info ${rule}: ${hidden} more, which --verbose lists`)}\n\n`;
    }
    timesSeen.clear();
  }
}

export function renderFinding(finding: CheckFinding, cwd: string, { style, width }: View): string {
  const { severity, rule, path, line, excerpt, message, help, fixable } = finding;
  const paint = { error: style.red, warning: style.yellow, info: style.cyan }[severity];
  const place = printable(`${relativePath(cwd, path)}:${line}`);
  // At the start of a line, a CI runner would take someone's "::" for a command.
  const prose = (text: string): string[] =>
    wrapped(printable(text), width).map((part) => part.replace(/^\s*::/, '…$&'));
  const lines = [
    `${style.bold(paint(severity))} ${style.bold(rule)}  ${place}${fixable ? style.green('  [fixable]') : ''}`,
    ...(excerpt ? [`${style.dim(`  ${line} |`)} ${printable(excerpt)}`] : []),
    ...prose(message),
    ...prose(`help: ${help}`).map(style.cyan),
  ];
  return `${lines.join('\n')}\n`;
}

/** One or two sentences: what was found, and how much of it `--fix` repairs. */
export function renderTotals(findings: readonly CheckFinding[], skills: number, offersFix: boolean): string {
  const of = (severity: Severity): number => findings.filter((finding) => finding.severity === severity).length;
  const totals = `${count(of('error'), 'error')}, ${count(of('warning'), 'warning')}, ${of('info')} info`;
  const fixable = offersFix ? findings.filter((finding) => finding.fixable).length : 0;
  return `Checked ${count(skills, 'skill')}: ${totals}.${fixable > 0 ? ` "skill-migrate check --fix" repairs ${fixable}.` : ''}`;
}
