import path from 'node:path';
import { isRewritten } from '../../../transforms/draft.ts';
import { HEADINGS, NOTE_GROUPS, type NoteGroup } from '../../../transforms/notes.ts';
import { groupBy } from '../../base/collections.ts';
import { packagePath } from '../../base/package.ts';
import { withoutPrefix } from '../../claude/routing.ts';
import type { Enforcement } from '../../model/analyse.ts';
import { describeAgent } from '../../model/mechanisms/generated-agent.ts';
import { OUTCOMES, type Outcome } from '../../model/outcome.ts';
import type { Finding, Plan, SkillResult } from '../../plan/plan.ts';
import { RELEASE } from '../../policy/formats.ts';
import { SKILL_FILE } from '../../policy/names.ts';
import { formatRule, parseRules } from '../../policy/rules.ts';
import { SINCE } from '../../policy/versions.ts';
import {
  bullet,
  firstFew,
  firstLocated,
  fitted,
  renderTable,
  section,
  type View,
  wrapped,
} from '../../report/layout.ts';
import { printable, type Style } from '../../report/style.ts';
import { isWithin, relativeIfWithin, relativePath } from '../../text/paths.ts';
import { count } from '../../text/words.ts';
import { claudeHome } from '../../workspace/roots.ts';
import { labelOf } from './judge.ts';

const REASONS_PER_OUTCOME = 5;
const EXAMPLES_PER_NOTE = 2;

/** What a migration does and does not achieve, for a person. */
export function renderSummary(plan: Plan, view: View): string {
  const notes = NOTE_GROUPS.map((group) => {
    const lines = notesOf(plan, group).flatMap(([title, all]) => {
      const plugins = all.flatMap(({ plugin }) => plugin ?? []);
      const examples =
        plugins.length > 0
          ? wrapped(printable(plugins.join(', ')), view.width, '    ')
          : firstLocated(all, EXAMPLES_PER_NOTE, plan.cwd, view, '    ');
      return [...wrapped(`${title} (${all.length})`, view.width, '  '), ...examples];
    });
    return section(group, lines, view);
  });
  const sections = [skillTable(plan, view), reasons(plan, view), ...notes, failures(plan, view), limits(plan, view)];
  return sections.map((lines) => (lines.length > 0 ? `${lines.join('\n')}\n\n` : '')).join('');
}

function reasons({ skills, cwd }: Plan, view: View): string[] {
  const lines = ['guarded', 'deny-listed', 'held'].flatMap((outcome) => {
    const all = skills.filter((skill) => labelOf(skill) === outcome);
    const notes = all.map((skill) => ({ ...skill, message: skill.reason }));
    return firstLocated(notes, REASONS_PER_OUTCOME, cwd, view, '  ', ` ${outcome}`);
  });
  return section('Reasons', lines, view);
}

/** Each kind of note in the group, under its heading. */
export function notesOf({ findings }: Plan, group: NoteGroup): [title: string, notes: Finding[]][] {
  const byKind = groupBy(findings, ({ rule }) => rule);
  const kinds = [...HEADINGS].filter(([kind, [itsGroup]]) => itsGroup === group && byKind.has(kind));
  return kinds.map(([kind, [, title]]) => [title, byKind.get(kind) ?? []]);
}

export function failures({ findings, cwd }: Plan, view: View, limit = Number.POSITIVE_INFINITY): string[] {
  const errors = findings.filter(({ severity }) => severity === 'error');
  const lines = firstLocated(errors, limit, cwd, view, '  ');
  return section(view.style.red('Failed, and left alone'), lines, view);
}

/** One skill's outcome and all the notes on it. */
export function renderSkillReview({ skills, findings }: Plan, file: string, { style, width }: View): string {
  const skill = skills.find((candidate) => candidate.path === file);
  if (!skill) return '';
  const notes = findings.filter((finding) => finding.path === file && finding.severity !== 'error');
  const facts = [
    skill.reason,
    `Enforced: ${skill.enforcement}. Tools: ${toolLabels(skill).join(', ') || 'none'}.${skill.model ? ` Model: ${skill.model}.` : ''}`,
    ...notes.map(({ rule, line, message }) => `${HEADINGS.get(rule)?.[0]}, line ${line}: ${message}`),
  ];
  const lines = facts.flatMap((fact) => bullet(printable(fact), { style, width }));
  return `${[style.bold(printable(`${skill.name}: ${labelOf(skill)}`)), ...lines].join('\n')}\n`;
}

const ROWS_PER_OUTCOME = 25;
const COLOURS: Record<string, keyof Style> = { forked: 'green', guarded: 'green', unchanged: 'dim', failed: 'red' };

/** A row for each skill: its outcome, what binds it, its model and its tools. */
function skillTable({ skills, cwd }: Plan, view: View): string[] {
  const { style, width, verbose } = view;
  const byOutcome = groupBy(skills, ({ outcome }) => outcome);
  const shown = OUTCOMES.flatMap((outcome) => firstFew(byOutcome.get(outcome) ?? [], ROWS_PER_OUTCOME, view));
  if (shown.length === 0) return [];
  const namesakes = groupBy(skills, ({ name }) => name);
  const label = ({ name, path: file }: SkillResult): string => {
    const folder = relativePath(cwd, file).replace(/\/SKILL\.md$/, '');
    return namesakes.get(name)?.length === 1 ? fitted(name, 32) : folder.replace(/^.+(?=.{39}$)/s, '…');
  };
  const hasModels = shown.some(({ model }) => model);
  const head = ['Skill', 'Outcome', 'Enforced', ...(hasModels ? ['Model'] : []), 'Tools'];
  const rows = [
    head.map((text) => ({ text, paint: style.bold })),
    ...shown.map((skill) => [
      { text: label(skill) },
      { text: skill.skipped ? 'skipped' : labelOf(skill), paint: style[COLOURS[labelOf(skill)] ?? 'yellow'] },
      { text: skill.enforcement },
      ...(hasModels ? [{ text: skill.model ?? '-' }] : []),
      { text: toolLabels(skill).join(', ') },
    ]),
  ];
  const hidden = skills.length - shown.length;
  return [...renderTable(rows, verbose ? undefined : width), ...(hidden > 0 ? [style.dim(`and ${hidden} more`)] : [])];
}

/** Bash comes first, so that a narrow row still shows whether it is scoped or can run anything. It stands for PowerShell too. */
function toolLabels({ tools, scopes }: SkillResult): string[] {
  const rules = parseRules(scopes);
  return tools
    .filter((tool) => tool !== 'PowerShell' || !tools.includes('Bash') || rules.some((rule) => rule.tool === tool))
    .toSorted((a, b) => Number(b === 'Bash') - Number(a === 'Bash'))
    .map((tool) => {
      const own = rules.filter((rule) => rule.tool === tool);
      if (own.length > 1) return `${tool}(${own.length} scopes)`;
      return own[0] ? formatRule(own[0]) : tool === 'Bash' ? 'Bash(anything)' : tool;
    });
}

/** What is the same in every run takes a line or two, and the manual has the rest. */
function limits(plan: Plan, view: View): string[] {
  const changed = plan.skills.filter(isRewritten);
  if (changed.length === 0) return [];
  const was = (wanted: Outcome): boolean => changed.some((skill) => labelOf(skill) === wanted);
  // A fork's scopes need only an event that every release knows.
  const hasAllHooks = changed.some(({ outcome }) => outcome === 'guarded');
  const skipped = ` Claude Code before ${SINCE.pluginFork} skips the whole file that holds its hooks.`;
  const texts = [
    was('forked') && 'A fork cannot see the conversation or ask you, nor prompt under the Agent SDK.',
    promptGrowth(plan),
    was('guarded') &&
      `By default the guard binds a skill for its turn, and for your reply if it ends with a question; "${RELEASE}" ends that. Reading, as by "git log", is free.`,
    usesGuard(changed) && `Under --bare or --add-dir the guard can be off.${hasAllHooks ? skipped : ''}`,
    changed.some(isScopedForkOfProject) &&
      "From a subfolder of an untrusted project, as in CI, the scopes of that project's forks are open.",
    changed.some(({ enforcement }) => enforcement === 'deny list') &&
      'A deny list ends at your next message, knows no scopes, and misses future tools.',
    plan.changes.some((change) => change.path.endsWith(SKILL_FILE)) &&
      'claude.ai upload and the Agent Skills validator reject the new keys.',
  ].filter((text) => typeof text === 'string');
  const page = packagePath(hasAllHooks ? 'docs/guard.md' : 'docs/migration.md');
  const link = `  More: ${printable(relativeIfWithin(plan.cwd, page))}`;
  return section('Limits', [...texts.flatMap((text) => bullet(text, view)), link], view);
}

function isScopedForkOfProject({ enforcement, agent, path: file }: SkillResult): boolean {
  return enforcement === 'tool list and scopes' && !agent?.includes(':') && !isWithin(claudeHome(), file);
}

const GUARD_ENFORCEMENTS: Enforcement[] = ['guard', 'guard, when typed', 'tool list and scopes'];

export function usesGuard(skills: readonly SkillResult[]): boolean {
  return skills.some(({ outcome, enforcement }) => outcome === 'guarded' || GUARD_ENFORCEMENTS.includes(enforcement));
}

const CHARACTERS_PER_TOKEN = 4;

/** Each agent has a line in the main prompt, with its name, description and tools. */
function promptGrowth({ skills, changes }: Plan): string | undefined {
  const created = new Set(
    changes.filter(({ before }) => before === undefined).map((change) => path.basename(change.path, '.md')),
  );
  const lines = skills
    .filter(({ outcome, agent }) => outcome === 'forked' && created.has(withoutPrefix(agent ?? '')))
    .map(({ agent, name, tools }) => `- ${agent}: ${describeAgent(name)} (Tools: ${tools.join(', ')})`);
  if (lines.length === 0) return undefined;
  const tokens = Math.ceil(lines.join('').length / CHARACTERS_PER_TOKEN);
  return `With ${count(lines.length, 'new agent')}, every prompt grows by about ${tokens} tokens.`;
}
