import { isExact } from '../../analysis/enforcement.ts';
import type { OutsideCommand } from '../../analysis/outside-commands.ts';
import type { Plan, SkillResult } from '../../plan/plan.ts';
import { bullet, type View } from '../../report/layout.ts';
import { printable } from '../../report/style.ts';
import type { ConfinedSkill } from './plan-confinement.ts';

/** Notes that this report says in its own way. */
const SAID_ALREADY = ['inline-command', 'hook-command', 'failed'];

/** For each skill: what it asked for, what it gets, and what runs outside any sandbox. */
export function renderConfinement(plan: Plan, confined: ConfinedSkill[], view: View): string {
  const blocks = confined.flatMap((skill) => {
    const result = plan.skills.find(({ path }) => path === skill.path);
    if (!result) return [];
    const title = `${view.style.bold(printable(result.name))}: ${verdict(skill, result, view)}`;
    const lines = skill.isApplied
      ? details(skill, result, plan, view)
      : bullet(printable(`Line ${result.line}: ${result.reason}`), view);
    return [title, ...lines].join('\n');
  });
  return `${blocks.join('\n\n')}\n\n`;
}

function verdict(
  { isApplied, isConfined, outside }: ConfinedSkill,
  { enforcement }: SkillResult,
  { style }: View,
): string {
  if (!isApplied) return style.red('left as it is');
  if (isConfined) return style.green('confined');
  const gap = outside.length > 0 ? 'commands still run outside' : isExact(enforcement) ? 'see below' : enforcement;
  return style.yellow(`tools limited (${gap})`);
}

function details(skill: ConfinedSkill, result: SkillResult, { findings }: Plan, view: View): string[] {
  const { path, askedFor, gets, outside, disabled } = skill;
  const item = (text: string): string[] => bullet(printable(text), view);
  const quote = ({ kind, line, command }: OutsideCommand): string =>
    `      ${kind} at line ${line}: ${view.style.cyan(command.split(/\r?\n/).map(printable).join('\n        '))}`;
  const quoted = (title: string, commands: OutsideCommand[]): string[] =>
    commands.length > 0 ? [...item(title), ...commands.map(quote)] : [];
  const notes = findings.filter((finding) => finding.path === path && !SAID_ALREADY.includes(finding.rule));
  const canStrip = outside.some(({ kind }) => kind !== "agent's hook");
  return [
    ...item(`Asked for: ${askedFor ? askedFor.join(', ') || 'an empty list' : 'nothing; it has no list'}`),
    ...item(`Gets: ${gets.join(', ') || 'no tools'}${result.model ? `, on ${result.model}` : ''}`),
    ...(outside.length + disabled.length === 0 ? item('It has no `!` lines and no hooks.') : []),
    ...quoted('Disabled:', disabled),
    ...quoted('Runs outside any sandbox:', outside),
    ...(canStrip
      ? item(
          "--strip-commands disables the skill's own. Left in, a `!` line that is no longer pre-approved may stop the skill.",
        )
      : []),
    ...notes.flatMap(({ line, message }) => item(`Line ${line}: ${message}`)),
    ...item(`Needs Claude Code ${result.minVersion} or later.`),
  ];
}
