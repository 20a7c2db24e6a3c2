import type { Plan } from '../plan/plan.ts';
import type { ConfinedSkill } from '../scaffold/plan-confinement.ts';
import { printable } from './style.ts';
import { bullet, type View } from './summary.ts';

/** Notes that this report says in its own way. */
const SAID_ALREADY = ['inline-command', 'hook-command', 'failed'];

/** For each skill: what it asked for, what it gets, and what runs outside any sandbox. */
export function renderConfinement(plan: Plan, confined: ConfinedSkill[], view: View): string {
  const { style } = view;
  const item = (text: string): string[] => bullet(printable(text), view);
  const blocks = confined.flatMap(({ path, askedFor, gets, outside, isStripped, isConfined }) => {
    const result = plan.skills.find((skill) => skill.path === path);
    if (!result) return [];
    const title = (verdict: string): string => `${style.bold(printable(result.name))}: ${verdict}`;
    if (result.enforcement === 'nothing')
      return [title(style.red('left as it is')), ...item(`Line ${result.line}: ${result.reason}`)].join('\n');
    const isLoose = outside.length > 0 && !isStripped;
    const caveat = isLoose ? 'tools limited, but its own commands still run' : `tools limited (${result.enforcement})`;
    const notes = plan.findings.filter((finding) => finding.path === path && !SAID_ALREADY.includes(finding.rule));
    return [
      title(isConfined ? style.green('confined') : style.yellow(caveat)),
      ...item(`Asked for: ${askedFor.join(', ') || 'nothing, and so had every tool'}`),
      ...item(`Gets: ${gets.join(', ') || 'no tools'}${result.model ? `, on ${result.model}` : ''}`),
      ...item(
        outside.length === 0 ? 'Outside the sandbox: nothing' : isStripped ? 'Disabled:' : 'Runs outside any sandbox:',
      ),
      ...outside.map(
        ({ kind, line, command }) =>
          `      ${kind} at line ${line}: ${style.cyan(command.split(/\r?\n/).map(printable).join('\n        '))}`,
      ),
      ...(isLoose
        ? item(
            '--strip-commands disables those. Left in, a `!` line that is no longer pre-approved may stop the skill.',
          )
        : []),
      ...notes.flatMap(({ line, message }) => item(`Line ${line}: ${message}`)),
      ...item(`Needs Claude Code ${result.minVersion} or later.`),
    ].join('\n');
  });
  return `${blocks.join('\n\n')}\n\n`;
}
