import { type Abilities, abilitiesOf } from '../../analysis/abilities.ts';
import { type Access, canUse } from '../../analysis/access.ts';
import { type Analysis, analyse, gapsOfKind, isConfined } from '../../analysis/analyse.ts';
import { approvalsOf } from '../../analysis/approvals.ts';
import type { Enforcement } from '../../analysis/enforcement.ts';
import { describeGap, type GapKind, lineOfGap } from '../../analysis/gaps.ts';
import { type OutsideCommand, outsideCommands } from '../../analysis/outside-commands.ts';
import { unacceptedCode } from '../../analysis/unaccepted.ts';
import { formatRule } from '../../claude/permissions.ts';
import { typedName } from '../../claude/typed-names.ts';
import type { Skill } from '../../claude/types.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { byRisk, type Risk, riskOf } from './risk.ts';

/** The fields of a skill in the JSON. */
export interface SkillRecord {
  name: string;
  path: string;
  source: 'project' | 'user' | 'plugin';
  plugin: string | null;
  risk: Risk;
  enforcement: Enforcement;
  confined: boolean;
  can: Abilities;
  tools: Tools;
  /** The tools of the agents that it starts. Null if it can start none. */
  children: Tools | null;
  approves: string[];
  outside: OutsideCommand[];
  /** Whether the guard refuses to start it, so that nothing of `outside` runs, until the user accepts that. */
  refused: boolean;
  gaps: { kind: GapKind; line: number; message: string }[];
}

/** `Access`, as text. */
export interface Tools {
  allowed: string[] | 'all';
  denied: string[];
}

export interface AuditedSkill extends SkillRecord {
  analysis: Analysis;
}

/** The riskiest come first. */
export function auditSkills(skills: readonly Skill[], workspace: Workspace): AuditedSkill[] {
  return skills.map((skill) => auditSkill(skill, workspace)).sort(byRisk);
}

function auditSkill(skill: Skill, workspace: Workspace): AuditedSkill {
  const analysis = analyse(skill, workspace, { start: workspace.cwd });
  const { access, children, enforcement, gaps } = analysis;
  const { plugin, kind } = skill.place;
  const approvals = approvalsOf(skill, access);
  const ofAgent = gapsOfKind(analysis, 'hook-command').flatMap(({ commands }) => commands);
  const outside = [...outsideCommands(skill), ...ofAgent.filter((command) => command.kind === "agent's hook")];
  const refused = unacceptedCode(analysis).length > 0;
  return {
    name: typedName(skill),
    path: skill.path,
    source: plugin ? 'plugin' : kind === 'user' ? 'user' : 'project',
    plugin: plugin?.name ?? null,
    risk: riskOf(analysis, approvals, refused ? [] : outside),
    enforcement,
    confined: isConfined(analysis) && outside.length === 0,
    can: abilitiesOf(access),
    tools: asText(access),
    children: canUse(access, 'Agent') ? asText(children) : null,
    approves: approvals.map(formatRule),
    outside,
    refused,
    gaps: gaps.map((gap) => ({
      kind: gap.kind,
      line: lineOfGap(gap, skill),
      message: describeGap(gap, skill),
    })),
    analysis,
  };
}

function asText({ allowed, denied }: Access): Tools {
  return { allowed: allowed === 'all' ? allowed : allowed.map(formatRule), denied };
}
