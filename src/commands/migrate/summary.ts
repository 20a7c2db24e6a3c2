import { HEADINGS, NOTE_GROUPS } from '../../../transforms/notes.ts';
import type { Outcome } from '../../analysis/outcome.ts';
import type { Plan, SkillResult } from '../../plan/plan.ts';
import { bullet, located, section, type View } from '../../report/layout.ts';
import { printable } from '../../report/style.ts';
import { renderTable, wrapped } from '../../report/table.ts';
import { relativePath } from '../../text/paths.ts';
import { clipped, count } from '../../text/words.ts';
import { caveats } from './caveats.ts';

const OUTCOMES: Outcome[] = ['forked', 'guarded', 'deny-listed', 'held', 'unchanged', 'failed'];
const ROWS_PER_OUTCOME = 25;
const EXAMPLES_PER_NOTE = 2;

/** What a migration does and does not achieve, for a person. */
export function renderSummary(plan: Plan, view: View): string {
  const failures = plan.findings.filter(({ severity }) => severity === 'error');
  const sections = [
    skillTable(plan, view),
    reasons(plan, view),
    ...NOTE_GROUPS.map((group) => noteSection(group, plan, view)),
    section(
      view.style.red('Failed, and left alone'),
      failures.flatMap((finding) => located(finding, plan.cwd, view, '  ')),
      view,
    ),
    section(
      'Limits and costs',
      plan.changes.length > 0 ? caveats(plan).flatMap((text) => bullet(text, view)) : [],
      view,
    ),
    totals(plan, view),
  ];
  return `${sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n')}\n`;
}

function firstFew<Item>(items: Item[], limit: number, { verbose }: View): Item[] {
  return verbose || items.length <= limit + 1 ? items : items.slice(0, limit);
}

function skillTable({ skills, cwd }: Plan, view: View): string[] {
  const { style, width, verbose } = view;
  const paints = {
    forked: style.green,
    guarded: style.green,
    'deny-listed': style.yellow,
    held: style.yellow,
    unchanged: style.dim,
    failed: style.red,
  };
  const shown = OUTCOMES.flatMap((outcome) =>
    firstFew(
      skills.filter((skill) => skill.outcome === outcome),
      ROWS_PER_OUTCOME,
      view,
    ),
  );
  if (shown.length === 0) return [];
  const uses = new Map<string, number>();
  for (const { name } of skills) uses.set(name, (uses.get(name) ?? 0) + 1);
  const label = ({ name, path: file }: Pick<SkillResult, 'name' | 'path'>): string =>
    uses.get(name) === 1
      ? clipped(name, 32)
      : relativePath(cwd, file)
          .replace(/\/SKILL\.md$/, '')
          .replace(/^.+(?=.{39}$)/s, '…');
  const hasModels = shown.some(({ model }) => model);
  const rows = [
    ['Skill', 'Outcome', 'Enforced', ...(hasModels ? ['Model'] : []), 'Tools'].map((text) => ({
      text,
      paint: style.bold,
    })),
    ...shown.map(({ outcome, enforcement, model, tools, ...skill }) => [
      { text: label(skill) },
      { text: outcome, paint: paints[outcome] },
      { text: enforcement },
      ...(hasModels ? [{ text: model ?? '-' }] : []),
      { text: tools.join(', ') },
    ]),
  ];
  const hidden = skills.length - shown.length;
  return [...renderTable(rows, verbose ? undefined : width), ...(hidden > 0 ? [style.dim(`and ${hidden} more`)] : [])];
}

function reasons({ skills, cwd }: Plan, view: View): string[] {
  const lines = (['guarded', 'deny-listed', 'held'] as const).flatMap((outcome) => {
    const all = skills.filter((skill) => skill.outcome === outcome);
    const shown = firstFew(all, ROWS_PER_OUTCOME / 5, view);
    const more =
      all.length > shown.length ? [view.style.dim(`  and ${all.length - shown.length} more ${outcome}`)] : [];
    return [...shown.flatMap((skill) => located({ ...skill, message: skill.reason }, cwd, view, '  ')), ...more];
  });
  return section('Reasons', lines, view);
}

function noteSection(group: string, { findings, cwd }: Plan, view: View): string[] {
  const lines = [...HEADINGS].flatMap(([kind, [itsGroup, title]]) => {
    const all = itsGroup === group ? findings.filter(({ rule }) => rule === kind) : [];
    if (all.length === 0) return [];
    const plugins = all.flatMap(({ plugin }) => plugin ?? []);
    const examples =
      plugins.length > 0
        ? wrapped(printable(plugins.join(', ')), view.width, '    ')
        : firstFew(all, EXAMPLES_PER_NOTE, view).flatMap((finding) => located(finding, cwd, view, '    '));
    return [...wrapped(`${title} (${all.length})`, view.width, '  '), ...examples];
  });
  return section(group, lines, view);
}

function totals({ skills, findings }: Plan, view: View): string[] {
  if (skills.length === 0) return ['None of the chosen skills and commands sets "allowed-tools".'];
  const counts = OUTCOMES.map(
    (outcome) => [skills.filter((skill) => skill.outcome === outcome).length, outcome] as const,
  );
  const parts = counts.filter(([amount]) => amount > 0).map((part) => part.join(' '));
  const isUnforked = ({ outcome, enforcement }: SkillResult): boolean =>
    outcome === 'held' || enforcement === 'deny list';
  const isShortened = !view.verbose && skills.length + findings.length > 2 * EXAMPLES_PER_NOTE + 2;
  const hints = [
    skills.some(isUnforked) && '--strategy fork forks every skill that can be written, whatever it loses.',
    isShortened && '--verbose lists every skill and note.',
  ].filter((hint) => typeof hint === 'string');
  return [
    view.style.bold(`${count(skills.length, 'skill')}: ${parts.join(', ')}.`),
    ...hints.flatMap((hint) => wrapped(hint, view.width)),
  ];
}

/** One skill's outcome and all the notes on it. */
export function renderSkillReview({ skills, findings }: Plan, file: string, { style, width }: View): string {
  const skill = skills.find((candidate) => candidate.path === file);
  if (!skill) return '';
  const notes = findings.filter((finding) => finding.path === file && finding.severity !== 'error');
  const titleOf = (rule: string): string | undefined => HEADINGS.get(rule)?.[0];
  const facts = [
    skill.reason,
    `Enforced: ${skill.enforcement}. Tools: ${skill.tools.join(', ') || 'none'}.${skill.model ? ` Model: ${skill.model}.` : ''}`,
    ...notes.map(({ rule, line, message }) => `${titleOf(rule)}, line ${line}: ${message}`),
  ];
  const lines = facts.flatMap((fact) => bullet(printable(fact), { style, width }));
  return `${[style.bold(printable(`${skill.name}: ${skill.outcome}`)), ...lines].join('\n')}\n`;
}
