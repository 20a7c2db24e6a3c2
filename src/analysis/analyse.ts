import { toolsLackedBy } from '../claude/agents.ts';
import { routingOf } from '../claude/routing.ts';
import type { Skill } from '../claude/types.ts';
import type { Reader } from '../claude/versions.ts';
import { denyList } from '../enforcement/deny-list.ts';
import { fork } from '../enforcement/fork.ts';
import type { GuardBinding } from '../enforcement/guard/binding.ts';
import { hasSkillHook } from '../enforcement/guard/skill-hook.ts';
import { guard } from '../enforcement/guard.ts';
import { configuredChoice } from '../workspace/config/choices.ts';
import { agentIndexOf, configOf, type Workspace } from '../workspace/workspace.ts';
import { accessOfChildren, accessOfSkill, type Bindings } from './access.ts';
import { declarationOf } from './declared.ts';
import { type Enforcement, enforcementOf, isExact } from './enforcement.ts';
import { type Facts, findGaps } from './find-gaps.ts';
import { GAPS, type Gap, type GapKind } from './gaps.ts';
import type { Instructions } from './history.ts';

/** What binds a skill, what it can really do, and where that falls short of its list. */
export interface Analysis extends Facts {
  gaps: Gap[];
  enforcement: Enforcement;
}

export interface AnalysisOptions {
  /** The default is the newest client. */
  reader?: Reader;
  /** In place of what the config says about the skill. */
  choice?: Instructions;
  /** The folder in which Claude Code starts. The default is the root of the skill's project. */
  start?: string;
}

/** The one answer that every command goes by. It is pure: all that it knows is in the workspace. */
export function analyse(original: Skill, workspace: Workspace, options: AnalysisOptions = {}): Analysis {
  const { reader = 'newest', choice = configuredChoice(configOf(workspace, original.loadedAt), original) } = options;
  const declared = declarationOf(original, workspace, choice);
  const { skill } = declared;
  const guarding = guard.detect(skill, workspace, reader);
  const isBelowRoot = skill.place.kind === 'project' && (options.start ?? skill.place.root) !== skill.place.root;
  const bindings: Bindings = {
    fork: fork.detect(skill, workspace, reader),
    guard: isBelowRoot ? belowRoot(guarding, skill) : guarding,
    denyList: denyList.detect(skill, workspace, reader),
  };
  const routing = routingOf(skill, agentIndexOf(workspace), reader);
  const access = accessOfSkill(bindings, routing.kind === 'built-in' ? toolsLackedBy(routing.name) : []);
  const facts: Facts = { declared, ...bindings, access, children: accessOfChildren(access, bindings) };
  const gaps = findGaps(facts, workspace, reader);
  return { ...facts, gaps, enforcement: enforcementOf(facts, gaps) };
}

/** Below its root a project's settings are not read, so only a hook in the frontmatter is left, which sees no children. */
function belowRoot(binding: GuardBinding | undefined, skill: Skill): GuardBinding | undefined {
  const isMissed = binding?.subject === 'skill' && !hasSkillHook(skill);
  return !binding || isMissed ? undefined : { ...binding, seesChildren: false };
}

export function gapsOfKind<Kind extends GapKind>({ gaps }: Analysis, kind: Kind): Extract<Gap, { kind: Kind }>[] {
  return gaps.filter((gap): gap is Extract<Gap, { kind: Kind }> => gap.kind === kind);
}

/** Whether the skill has exactly its list, with no way round it and nothing that runs outside. */
export function isConfined({ enforcement, gaps }: Analysis): boolean {
  return isExact(enforcement) && !gaps.some(({ kind }) => GAPS[kind].isWayOut);
}
