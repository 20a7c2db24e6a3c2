import path from 'node:path';
import { type Draft, startDraft } from '../../../transforms/draft.ts';
import { TRANSFORMS } from '../../../transforms/index.ts';
import { remark } from '../../analysis/notes.ts';
import { strayListLine } from '../../analysis/obstacles.ts';
import { fieldOf, isRefused } from '../../claude/frontmatter.ts';
import type { Place, Skill } from '../../claude/types.ts';
import { hasConfinementNotice } from '../../enforcement/fork/confinement.ts';
import type { Ownership } from '../../enforcement/fork/ownership.ts';
import type { GeneratedAgent } from '../../enforcement/fork/stamp.ts';
import type { Change, Finding, Plan, SkillResult } from '../../plan/plan.ts';
import { supportOnDisk, withSupport } from '../../plan/support.ts';
import { parseJson } from '../../text/json.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { applySplices } from '../../text/splice.ts';
import { isRecord } from '../../text/yaml.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { createContext } from './context.ts';
import { type Job, type MigrateOptions, migrationJobs } from './jobs.ts';
import { toResult } from './result.ts';

/** Plans the rewrite of every skill that has `allowed-tools`. Nothing is written. */
export function planMigration(workspace: Workspace, options: MigrateOptions = {}): Plan {
  return planJobs(workspace, migrationJobs(workspace, options), { sweeps: !options.only?.length });
}

/** `sweeps` also removes the generated agents of skills that are gone. */
export function planJobs(workspace: Workspace, jobs: readonly Job[], { sweeps }: { sweeps: boolean }): Plan {
  const { context, names, ownership } = createContext(workspace);
  const results: SkillResult[] = [];
  const findings: Finding[] = workspace.unreadable.map(({ path: folder, cause }) => ({
    rule: 'failed',
    severity: 'error',
    path: folder,
    line: 1,
    message: `The folder cannot be read: ${cause}.`,
  }));
  const edits = { places: new Set<Place>(), agents: [] as Change[], skills: [] as Change[] };
  const settled = new Set<string>();

  for (const { skill, choice, onDisk = skill.text } of jobs) {
    if (!choice.confineTo && !needsOutcome(skill, ownership)) continue;
    const draft = TRANSFORMS.reduce((current, transform) => transform(current, context), startDraft(skill, choice));
    const { agent, decision } = draft;
    const before = agent && ownership.all.get(agent.path)?.agent.text;
    const isSkillChanged = !decision.isFrozen && (draft.edits.length > 0 || onDisk !== skill.text);
    if (agent) {
      names.claim(draft.skill.place, agent.name);
      edits.agents.push({ path: agent.path, before, after: agent.text });
    }
    if (isSkillChanged)
      edits.skills.push({ path: skill.path, before: onDisk, after: applySplices(skill.text, draft.edits) });
    if (decision.outcome === 'forked') edits.places.add(draft.skill.place);
    if (!decision.isFrozen) settled.add(skill.path);
    results.push(toResult(draft, isSkillChanged || before !== agent?.text));
    findings.push(...findingsOf(draft));
  }

  const inUse = new Set(edits.agents.map((change) => change.path));
  for (const { agent } of unusedAgents(workspace, ownership, { inUse, settled, sweeps })) {
    edits.agents.push({ path: agent.path, before: agent.text });
    findings.push(remark('agent-removed', agent.path, 1, 'It is removed.'));
    for (const place of workspace.places) if (place.agentsDir === path.dirname(agent.path)) edits.places.add(place);
  }
  const changes = withSupport(workspace, edits);
  findings.push(...placeFindings(edits.places, edits.skills));
  return {
    cwd: workspace.cwd,
    roots: workspace.roots,
    skills: results,
    findings,
    changes,
    needs: supportOnDisk(workspace),
  };
}

/** It has a list, or may have one that cannot be read, or an earlier run gave it a sandbox. */
function needsOutcome(skill: Skill, { bySkill, users }: Ownership): boolean {
  if (fieldOf(skill, 'allowed-tools') || isRefused(skill) || strayListLine(skill)) return true;
  const earlier = bySkill.get(skill.path);
  return hasConfinementNotice(skill) || Boolean(earlier && (earlier.stamp.confinedTo || users.has(earlier.agent.path)));
}

function unusedAgents(
  workspace: Workspace,
  { all, users }: Ownership,
  run: { inUse: Set<string>; settled: Set<string>; sweeps: boolean },
): GeneratedAgent[] {
  const existing = new Map(workspace.skills.map((skill) => [skill.path, skill]));
  return [...all.values()].filter(({ agent, owner, isEdited }) => {
    if (isEdited || run.inUse.has(agent.path)) return false;
    if (users.get(agent.path)?.some((skill) => !run.settled.has(skill.path))) return false;
    if (run.settled.has(owner) || users.has(agent.path)) return true;
    const skill = existing.get(owner);
    const isInSight = run.sweeps && workspace.targets.some((target) => isWithin(target, owner));
    return isInSight && (!skill || (!skill.frontmatter.faults.newest && !fieldOf(skill, 'allowed-tools')));
  });
}

function findingsOf({ skill, decision, notes }: Draft): Finding[] {
  if (decision.outcome !== 'failed')
    return notes.map(({ kind, line, message }) => remark(kind, skill.path, line, message));
  return [{ rule: 'failed', severity: 'error', path: skill.path, line: decision.line, message: decision.reason }];
}

function placeFindings(places: Set<Place>, changed: Change[]): Finding[] {
  return [...places].flatMap(({ kind, root, base, agentsDir, plugin }) => {
    if (kind === 'collection') {
      const message =
        'Install these agents with their skills, and any guard in the hooks folder beside them. A skill without its agent has only its backstop.';
      return remark('install-agent', agentsDir, 1, message);
    }
    if (!plugin || !changed.some((change) => isWithin(base, change.path))) return [];
    const { value } = parseJson(plugin.manifest.text ?? '{}');
    if (!isRecord(value) || value.version === undefined) return [];
    return remark(
      'plugin-version',
      plugin.manifest.path,
      1,
      `Raise "version" to release ${relativePath(root, base) || plugin.name}.`,
    );
  });
}
