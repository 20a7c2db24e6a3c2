import path from 'node:path';
import { compareVersions, SINCE } from '../claude/versions.ts';
import { NOTE_GROUPS, NOTES } from '../migrate/notes.ts';
import type { Finding, Outcome, Plan, SkillResult } from '../plan/plan.ts';
import { relativePath } from '../text/paths.ts';
import { clipped, count } from '../text/words.ts';
import { printable, type Style } from './style.ts';
import { renderTable, wrapped } from './table.ts';

export interface View {
  style: Style;
  width: number;
  /** Every skill and every note, where a large run otherwise shows the first few. */
  verbose?: boolean;
}

const OUTCOMES: Outcome[] = ['forked', 'deny-listed', 'held', 'unchanged', 'failed'];
const ROWS_PER_OUTCOME = 25;
const EXAMPLES_PER_NOTE = 2;
/** An agent's line in the main prompt is its name, description and tools. */
const CHARACTERS_PER_TOKEN = 4;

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

function section(title: string, lines: string[], { style }: View): string[] {
  return lines.length > 0 ? [style.bold(title), ...lines] : [];
}

export function bullet(text: string, { width }: View): string[] {
  return wrapped(text, width, '    ').map((line, index) => (index === 0 ? `  - ${line.trimStart()}` : line));
}

export function located(
  { path: file, line, message }: Omit<Finding, 'rule' | 'severity'>,
  cwd: string,
  view: View,
  indent: string,
): string[] {
  const place = printable(relativePath(cwd, file) + (path.extname(file) ? `:${line}` : '/'));
  const text = printable(message);
  if (indent.length + place.length + text.length + 2 <= view.width)
    return [`${indent}${view.style.dim(place)}  ${text}`];
  return [indent + view.style.dim(place), ...wrapped(text, view.width, `${indent}  `)];
}

function firstFew<Item>(items: Item[], limit: number, { verbose }: View): Item[] {
  return verbose || items.length <= limit + 1 ? items : items.slice(0, limit);
}

function skillTable({ skills, cwd }: Plan, view: View): string[] {
  const { style, width, verbose } = view;
  const paints = {
    forked: style.green,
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
  const lines = (['deny-listed', 'held'] as const).flatMap((outcome) => {
    const all = skills.filter((skill) => skill.outcome === outcome);
    const shown = firstFew(all, ROWS_PER_OUTCOME / 5, view);
    const more =
      all.length > shown.length ? [view.style.dim(`  and ${all.length - shown.length} more ${outcome}`)] : [];
    return [...shown.flatMap((skill) => located({ ...skill, message: skill.reason }, cwd, view, '  ')), ...more];
  });
  return section('Not forked', lines, view);
}

function noteSection(group: string, { findings, cwd }: Plan, view: View): string[] {
  const lines = Object.entries(NOTES).flatMap(([kind, [itsGroup, title]]) => {
    const all = itsGroup === group ? findings.filter(({ rule }) => rule === kind) : [];
    if (all.length === 0) return [];
    const examples = firstFew(all, EXAMPLES_PER_NOTE, view).flatMap((finding) => located(finding, cwd, view, '    '));
    return [...wrapped(`${title} (${all.length})`, view.width, '  '), ...examples];
  });
  return section(group, lines, view);
}

function caveats({ skills, changes }: Plan): string[] {
  const forked = skills.filter(({ outcome }) => outcome === 'forked');
  const denied = skills.filter(({ outcome, enforcement }) => outcome === 'deny-listed' && enforcement === 'deny list');
  const [version] = [...forked, ...denied]
    .flatMap(({ minVersion }) => minVersion ?? [])
    .sort((a, b) => compareVersions(b, a));
  const created = new Set(
    changes.filter(({ before }) => before === undefined).map((change) => path.basename(change.path, '.md')),
  );
  const listings = forked.filter(({ agent }) => created.has(agent?.split(':').at(-1) ?? ''));
  const characters = listings.reduce(
    (sum, { agent, name, tools }) =>
      sum + `- ${agent}: Runs the /${name} skill. Not for direct use. (Tools: ${tools.join(', ')})`.length,
    0,
  );
  const isBackstopLater = version !== undefined && compareVersions(version, SINCE.disallowedTools) < 0;
  return [
    denied.length > 0 &&
      'A deny list is weaker than a fork. It knows no scopes, misses tools yet to be invented, and in a skill that is not forked it also binds the main conversation until your next message.',
    forked.some(({ enforcement }) => enforcement === 'tool list and scopes') &&
      'The guard is a hook, not an operating-system sandbox. "disableAllHooks" turns it off, and in an untrusted folder it fires only if Claude Code starts at the project\'s root.',
    version &&
      `This needs Claude Code ${version} or later${isBackstopLater ? `, and the backstop needs ${SINCE.disallowedTools}` : ''}.`,
    listings.length > 0 &&
      `With ${count(listings.length, 'new agent')}, every conversation's prompt grows by about ${Math.ceil(characters / CHARACTERS_PER_TOKEN)} tokens.`,
    version && 'claude.ai upload and the Agent Skills validator reject the new keys.',
  ].filter((text) => typeof text === 'string');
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
  const titleOf = (rule: string): string => NOTES[rule as keyof typeof NOTES][0];
  const facts = [
    skill.reason,
    `Enforced: ${skill.enforcement}. Tools: ${skill.tools.join(', ') || 'none'}.${skill.model ? ` Model: ${skill.model}.` : ''}`,
    ...notes.map(({ rule, line, message }) => `${titleOf(rule)}, line ${line}: ${message}`),
  ];
  const lines = facts.flatMap((fact) => bullet(printable(fact), { style, width }));
  return `${[style.bold(printable(`${skill.name}: ${skill.outcome}`)), ...lines].join('\n')}\n`;
}
