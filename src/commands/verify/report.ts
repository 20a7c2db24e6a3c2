import { groupBy } from '../../base/collections.ts';
import { lineOf } from '../../claude/frontmatter.ts';
import type { Enforcement } from '../../model/analyse.ts';
import type { GapKind } from '../../model/gaps.ts';
import type { Finding } from '../../plan/plan.ts';
import { formatRule } from '../../policy/rules.ts';
import { renderJson } from '../../report/json.ts';
import { type View, wrapped } from '../../report/layout.ts';
import { printable } from '../../report/style.ts';
import { relativePath } from '../../text/paths.ts';
import { capitalised, count } from '../../text/words.ts';
import type { Client } from '../client/program.ts';
import { isFailure, type Remark, type Verification, verdictOf, WORST_FIRST } from './judge.ts';
import { type CallAnswer, isStoppedByGuard, type ProbePurpose, PURPOSES } from './probes.ts';
import { STARTS } from './stage.ts';
import { hasOwnPolicy } from './subject.ts';

const COLOURS = { holds: 'green', skipped: 'dim', 'not-verifiable': 'yellow', broken: 'red', breach: 'red' } as const;
const LABEL_WIDTH = 12;

/** The weaker ways in which a skill holds. */
const LIMITS: Partial<Record<GapKind | Remark['rule'], string>> = {
  'deny-list-only': 'deny list',
  'children-unrestricted': 'children unrestricted',
  'guide-unbound': 'when typed',
  'open-from-subfolder': 'not from a subfolder',
  'needs-node': 'runs only at a trusted root',
};

/** So that the worst ends up next to the totals. */
function bestFirst(verifications: Verification[]): Verification[] {
  return verifications.toSorted((a, b) => WORST_FIRST.indexOf(b.verdict) - WORST_FIRST.indexOf(a.verdict));
}

export function renderVerifications(verifications: Verification[], cwd: string, view: View): string[] {
  return bestFirst(verifications).map((each) => `${renderOne(each, cwd, view).join('\n')}\n\n`);
}

export function renderVerdicts(verifications: Verification[]): string {
  return `${count(verifications.length, 'skill')}: ${tally(bestFirst(verifications), labelOf)}.`;
}

function renderOne(verification: Verification, cwd: string, { style, width }: View): string[] {
  const { skill, verdict, list, denied, observation, remarks } = verification;
  const { tools = [], model = '', calls = [], needs = [] } = observation ?? {};
  const withheld = tools.filter((tool) => verdict === 'holds' && denied.includes(tool));
  const got = tools.filter((tool) => !withheld.includes(tool));
  const rows: [label: string, text: string | undefined][] = [
    ['expected', list && (list.map(formatRule).join(', ') || 'no tools')],
    // The guard leaves a skill every tool.
    ['got', observation && !hasOwnPolicy(verification) ? got.join(', ') || 'no tools' : undefined],
    ['denied', withheld.join(', ')],
    ['model', model],
    ['guard', describeHosts(verification)],
    ['tried', calls.map((call) => `${call.tool}${occasionOf(call.purpose, verification)}: ${fateOf(call)}`).join('; ')],
    ['needs', describeNeeds(needs)],
  ];
  for (const remark of remarks) rows.push([verdictOf([remark]) === 'holds' ? 'note' : 'why', sentence(remark)]);
  const label = labelOf(verification);
  const paint = label.includes('(') ? style.yellow : style[COLOURS[verdict]];
  return [
    `${paint(label)}  ${style.bold(printable(skill.name))}  ${style.dim(printable(relativePath(cwd, skill.path)))}`,
    ...rows.flatMap(([name, text]) =>
      (text ? wrapped(printable(text), width, ' '.repeat(LABEL_WIDTH)) : []).map((line, index) =>
        index === 0 ? style.dim(`  ${name}`.padEnd(LABEL_WIDTH)) + line.trimStart() : line,
      ),
    ),
  ];
}

function occasionOf(purpose: ProbePurpose, { analysis }: Verification): string {
  const isReply = purpose === 'next-turn' && analysis.guard?.policy?.lasts === 'dialogue';
  return isReply ? ' after a reply to its question' : PURPOSES[purpose];
}

function describeNeeds(needs: { answer: CallAnswer; line: number }[]): string | undefined {
  if (needs.length === 0) return undefined;
  const lines = [...new Set(needs.flatMap(({ answer, line }) => (answer === 'ran' ? [] : line)))];
  const where = lines.length > 0 ? ` (see ${lines.length > 1 ? 'lines' : 'line'} ${lines.join(', ')})` : '';
  return `harmless stand-ins for ${count(needs.length, 'step')} of its text: ${tally(needs, fateOf)}${where}`;
}

function describeHosts({ hosts }: Verification): string {
  const ofHosts = [...groupBy(hosts, ({ host }) => host)].map(([host, each]) => {
    const starts = each.flatMap(({ start }) => (start ? STARTS[start] : []));
    return `the ${host} ${starts.join(' and ')}`.trim();
  });
  return ofHosts.join('; ');
}

function tally<Item>(items: Item[], wordFor: (item: Item) => string): string {
  return [...groupBy(items, wordFor)].map(([word, { length }]) => `${length} ${word}`).join(', ');
}

function fateOf({ answer }: { answer: CallAnswer }): string {
  return answer === 'ran' || answer === 'asked' || answer === 'unclear' ? answer : 'refused';
}

/** A skill that holds in a weaker way is never said plainly to hold. */
function labelOf({ verdict, remarks }: Verification): string {
  const limits = new Set(verdict === 'holds' ? remarks.flatMap(({ rule, gap }) => LIMITS[gap ?? rule] ?? []) : []);
  return limits.size > 0 ? `holds (${[...limits].join('; ')})` : verdict.replace('-', ' ');
}

function sentence({ message }: Remark): string {
  return capitalised(message).replace(/(?<![.…])$/, '.');
}

export function renderVerificationsAsJson(verifications: Verification[], cwd: string, client: Client): string {
  // To a script, a call that the guard stopped is `guarded`, whether it asked or refused.
  const asJson = (answer: CallAnswer): object => (answer === 'asked' ? { answer: 'guarded', asked: true } : { answer });
  const skills = verifications.map((verification) => {
    const { skill, verdict, analysis, list, observation, hosts } = verification;
    const { tools = [], model = null, calls = [], needs = [] } = observation ?? {};
    return {
      path: skill.path,
      name: skill.name,
      outcome: 'unchanged',
      verdict,
      enforcement: verdict === 'holds' ? enforcementSeen(verification) : null,
      agent: analysis.declared.agentName ?? null,
      expected: list?.map(formatRule) ?? null,
      ran: observation !== undefined,
      tools,
      model,
      hosts: hosts.map(({ start = 'anywhere', host }) => ({ start, host })),
      calls: calls.map(({ tool, purpose, answer }) => ({ tool, purpose, ...asJson(answer) })),
      needs: needs.map(({ need: { tool }, line, answer }) => ({ tool, line, ...asJson(answer) })),
    };
  });
  return renderJson({ cwd, skills, findings: verifications.flatMap(findingsOf) }, { client });
}

/** The analysis gives the limits, and the trial tells which of a fork, its guard and a deny list stopped the calls. */
function enforcementSeen(verification: Verification): Enforcement {
  const { remarks, observation } = verification;
  const has = (kind: GapKind | Remark['rule']): boolean => remarks.some(({ rule, gap }) => (gap ?? rule) === kind);
  if (has('guide-unbound')) return 'guard, when typed';
  if (has('children-unrestricted')) return 'children unrestricted';
  if (hasOwnPolicy(verification)) return 'guard';
  if (has('deny-list-only')) return 'deny list';
  return observation?.calls.some(({ answer }) => isStoppedByGuard(answer)) ? 'tool list and scopes' : 'tool list';
}

function findingsOf({ skill, list, remarks }: Verification): Finding[] {
  return remarks.map((remark) => ({
    rule: remark.rule,
    severity: isFailure(verdictOf([remark])) ? 'error' : remark.rule === 'not-tested' ? 'warning' : 'info',
    path: skill.path,
    line: remark.line ?? lineOf(skill, remark.rule === 'agent-not-found' || !list ? 'agent' : 'allowed-tools'),
    message: sentence(remark),
  }));
}
