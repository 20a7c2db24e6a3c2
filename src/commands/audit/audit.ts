// The model's analysis of each skill as the JSON has it, the riskiest first.
import { actionsIn } from '../../claude/hooks.ts';
import { typedName } from '../../claude/layout.ts';
import type { Skill } from '../../claude/types.ts';
import {
  ABILITIES,
  type Abilities,
  type Access,
  abilitiesOf,
  approvalsOf,
  canStartAgents,
  EXTENTS,
  runsAnyCode,
} from '../../model/access.ts';
import {
  type Analysis,
  analyse,
  type Enforcement,
  gapsOfKind,
  isConfined,
  unacceptedCode,
} from '../../model/analyse.ts';
import { describeGap, type GapKind, lineOfGap } from '../../model/gaps.ts';
import { isGuardCommand } from '../../model/mechanisms/hooks.ts';
import { hooksIn, type OutsideCommand, outsideCommands } from '../../model/outside-commands.ts';
import type { Finding } from '../../plan/plan.ts';
import { canRunAnything } from '../../policy/covers.ts';
import type { LASTS, Terms } from '../../policy/formats.ts';
import { formatRule, type Rule } from '../../policy/rules.ts';
import { acts, SHELL_TOOLS } from '../../policy/tools.ts';
import { slowDigest, withoutSecrets } from '../../text/secrets.ts';
import { isRecord, type Values } from '../../text/yaml.ts';
import { digest } from '../../workspace/scripts.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/** All but `analysis` are the fields of a skill in the JSON. */
export interface AuditedSkill {
  name: string;
  path: string;
  source: 'project' | 'user' | 'plugin';
  plugin: string | null;
  risk: Risk;
  enforcement: Enforcement;
  confined: boolean;
  /** Of the guard's policy for it, if it has one. */
  terms: { outside: Terms['outside']; lasts: (typeof LASTS)[number] } | null;
  can: Abilities;
  tools: Tools;
  /** The tools of the agents that it starts. Null if it can start none. */
  children: Tools | null;
  approves: string[];
  outside: OutsideCommand[];
  /** Of each hook with its event and options, and of the secrets that `outside` leaves out. */
  digests: string[];
  /** Whether the guard refuses to start it, so that nothing of `outside` runs, until the user accepts that. */
  refused: boolean;
  gaps: { kind: GapKind; line: number; message: string }[];
  /** Only for a skill that was named: the way from its frontmatter to its tools. */
  steps?: ExplanationStep[];
  analysis: Analysis;
}

export type ExplanationStep = Pick<Finding, 'path' | 'line' | 'message'>;

/** `Access`, as text. */
export interface Tools {
  allowed: string[] | 'all';
  denied: string[];
}

export function auditSkills(skills: readonly Skill[], workspace: Workspace): AuditedSkill[] {
  return skills.map((skill) => auditSkill(skill, analyse(skill, workspace, { start: workspace.cwd }))).sort(byRisk);
}

function auditSkill(skill: Skill, analysis: Analysis): AuditedSkill {
  const { access, children, enforcement, gaps } = analysis;
  const { plugin, kind } = skill.place;
  const approvals = approvalsOf(skill, access);
  const ofAgent = gapsOfKind(analysis, 'hook-command').flatMap(({ commands }) => commands);
  const outside = [...outsideCommands(skill), ...ofAgent.filter((command) => command.kind === "agent's hook")];
  const hooks = actionsIn(hooksIn(skill))
    .filter(({ command }) => !isGuardCommand(command))
    .map(({ at, matcher, values }) => ({ ...values, under: at[0], matcher }));
  const secret = outside.map(({ command }) => command).filter((command) => withoutSecrets(command) !== command);
  const policy = analysis.guard?.policy;
  const refused = unacceptedCode(analysis).length > 0;
  const can = abilitiesOf(access);
  return {
    name: typedName(skill),
    path: skill.path,
    source: plugin ? 'plugin' : kind === 'user' ? 'user' : 'project',
    plugin: plugin?.name ?? null,
    risk: riskOf(analysis, can, approvals, outside.length > 0 && !refused),
    enforcement,
    confined: isConfined(analysis),
    terms: policy ? { outside: policy.outside, lasts: policy.lasts ?? 'turn' } : null,
    can,
    tools: asText(access),
    children: canStartAgents(access) ? asText(children) : null,
    approves: approvals.map(formatRule),
    outside: outside.map((it) => ({ ...it, command: withoutSecrets(it.command) })),
    digests: [...hooks, ...(secret.length > 0 ? [{ secret }] : [])].map(digestOfDefinition),
    refused,
    gaps: gaps.map((gap) => ({
      kind: gap.kind,
      line: lineOfGap(gap, skill),
      message: withoutSecrets(describeGap(gap, skill)),
    })),
    analysis,
  };
}

/** The order of its keys does not count. One that may hold a secret is salted with its name. */
export function digestOfDefinition(definition: Values): string {
  let mayHoldSecret = false;
  const text = JSON.stringify(definition, (key, value: unknown) => {
    if (typeof value === 'string') mayHoldSecret ||= withoutSecrets(value) !== value;
    if (!isRecord(value)) return value;
    mayHoldSecret ||= ['env', 'headers', 'oauth'].includes(key);
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return mayHoldSecret ? slowDigest(text, String(definition.under ?? '')) : digest(text);
}

function asText({ allowed, denied }: Access): Tools {
  return { allowed: allowed === 'all' ? allowed : allowed.map(formatRule), denied };
}

/** A skill is in the first group that fits it. The keys are part of the JSON. */
export const RISKS = {
  'approves-any-command': 'can run any command without asking you',
  'runs-outside': 'can run ! lines or hooks, which no sandbox reaches',
  'approves-actions': 'can take some actions without asking you, and ask for any command',
  'any-command': 'can ask you for any command',
  limited: 'can act, within a limit',
  'reads-only': 'can at most read',
};

type Risk = keyof typeof RISKS;

function riskOf(analysis: Analysis, can: Abilities, approvals: readonly Rule[], runsOutside: boolean): Risk {
  const { access, children } = analysis;
  const mayRunAnything =
    can.shell === 'any' ||
    abilitiesOf(children).shell === 'any' ||
    [access, children].some(({ allowed }) => allowed !== 'all' && runsAnyCode(allowed));
  const isNeverAsked = gapsOfKind(analysis, 'agent-approves-calls').some(({ mode }) => mode === 'bypassPermissions');
  if (approvals.some(approvesAnyCommand) || runsAnyCode(approvals) || (mayRunAnything && isNeverAsked))
    return 'approves-any-command';
  if (runsOutside) return 'runs-outside';
  if (mayRunAnything) return approvals.some(({ tool }) => acts(tool)) ? 'approves-actions' : 'any-command';
  return ABILITIES.some((ability) => ability !== 'read' && can[ability] !== 'none') ? 'limited' : 'reads-only';
}

export function approvesAnyCommand(rule: Rule): boolean {
  return (SHELL_TOOLS.includes(rule.tool) && rule.scope === undefined) || canRunAnything(rule);
}

const RISKIEST_FIRST = Object.keys(RISKS);
const WEIGHTIEST_FIRST = ['shell', 'write', 'network', 'mcp', 'agents', 'read'] as const;

/** Within a group: those that run something outside, then the wider ability, then the name. */
function byRisk(a: AuditedSkill, b: AuditedSkill): number {
  const differing = WEIGHTIEST_FIRST.find((ability) => a.can[ability] !== b.can[ability]);
  return (
    RISKIEST_FIRST.indexOf(a.risk) - RISKIEST_FIRST.indexOf(b.risk) ||
    Math.sign(b.outside.length) - Math.sign(a.outside.length) ||
    (differing ? EXTENTS.indexOf(b.can[differing]) - EXTENTS.indexOf(a.can[differing]) : 0) ||
    (a.name < b.name ? -1 : Number(a.name > b.name))
  );
}
