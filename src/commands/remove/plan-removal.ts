// Takes skills through the pipeline with no mechanism, so that each step gives back what it once changed. All that it
// goes by is in the tree: stamps, marks and policies.

import path from 'node:path';
import type { Draft } from '../../../transforms/draft.ts';
import { planSkill } from '../../../transforms/index.ts';
import { UsageError } from '../../base/errors.ts';
import { readFrontmatter } from '../../claude/frontmatter.ts';
import { typedName } from '../../claude/layout.ts';
import type { Place, Skill } from '../../claude/types.ts';
import { declarationOf } from '../../model/declaration.ts';
import { entryChanges, unusedPolicies } from '../../model/installed.ts';
import { whyOwnerIsUnseen } from '../../model/mechanisms/generated-agent.ts';
import { hookSettingsProblem } from '../../model/mechanisms/guard.ts';
import { isGuardFile } from '../../model/mechanisms/guard-files.ts';
import { namesGuard } from '../../model/mechanisms/hooks.ts';
import { confinedPlugins, installedPolicies, policyChanges } from '../../model/mechanisms/policies.ts';
import { whyUnwritable } from '../../model/obstacles.ts';
import type { Decision } from '../../model/outcome.ts';
import { wideningOf } from '../../model/widening.ts';
import type { Plan } from '../../plan/plan.ts';
import { foldersAroundDeletions, oncePerFile, planOfChanges, withSupport } from '../../plan/support.ts';
import { parseAgentPolicy } from '../../policy/formats.ts';
import { applySplices, type Change, changeOf } from '../../text/edits.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { configuredChoice, isLinkedIn, matchesGlob, namesCovering } from '../../workspace/choices.ts';
import { isInTree } from '../../workspace/places.ts';
import { withInstalled } from '../../workspace/session.ts';
import { configOf, homeOf, selectSkills, type Workspace } from '../../workspace/workspace.ts';
import { unusedAgents } from '../migrate/plan-migration.ts';
import { withTemplateChanges } from '../migrate/templates.ts';

export interface Removal {
  plan: Plan;
  /** One for each skill that was chosen, whether or not anything of ours is in it. */
  drafts: Draft[];
  /** The policies for installed plugins that go, as `kit:notes` or `kit:*`. */
  installed: { name: string; path: string }[];
  /** The places that were to be left with nothing of ours. */
  cleared: Place[];
}

export function planRemoval(workspace: Workspace, only: readonly string[] = []): Removal {
  const isWhole = only.length === 0;
  const skills = chosenSkills(workspace, only);
  const installed = chosenInstalled(workspace, only);
  if (!isWhole && skills.length + installed.length === 0) throw nothingMatches(workspace, only);

  const drafts = skills.map((skill) => draftOf(skill, workspace));
  const freed = drafts.filter(({ decision }) => !decision.isFrozen);
  const leaving = new Set(freed.flatMap(({ declared, decision }) => (decision.isReadOnly ? [] : declared.skill.path)));
  const agents = unusedAgents(workspace, new Set(), leaving, isWhole)
    .filter((generated) => !whyOwnerIsUnseen(generated, workspace))
    .map(({ agent }) => ({ path: agent.path, before: agent.text }));
  const strays = isWhole ? unusedPolicies(workspace) : [];
  const policies = oncePerFile([
    ...freed.flatMap((draft) => draft.policies),
    ...strays.flatMap(({ place, name }) => policyChanges(place, name, undefined)),
    ...installed.flatMap(({ changes }) => changes),
  ]);

  const ownPlaces = workspace.places.filter(({ isDownloaded }) => !isDownloaded);
  const cleared = ownPlaces.filter(
    ({ base, policyFolder }) => isWhole && [base, policyFolder].some((folder) => isInTargets(workspace, folder)),
  );
  const losesFiles = ({ agentsDir, policyFolder }: Place): boolean =>
    agents.some((agent) => path.dirname(agent.path) === agentsDir) ||
    policies.some((policy) => isWithin(policyFolder, policy.path));
  // A place that loses nothing and still needs its guard is left out, as that guard would be upgraded.
  const places = ownPlaces.filter(
    (place) => losesFiles(place) || (cleared.includes(place) && !guardUserIn(place, workspace)),
  );

  const changes = withSupport(workspace, { places, agents, skills: freed.flatMap(skillChange), policies });
  for (const place of places) assertHooksGo(place, changes, workspace);
  const widened = wideningOf(workspace.installed ? withInstalled(workspace, workspace.installed) : workspace, changes);
  const plan = {
    ...planOfChanges(workspace, changes, widened),
    findings: [],
    emptied: foldersAroundDeletions(changes, workspace),
  };
  return { plan: { ...withTemplateChanges(plan, skills), findings: [] }, drafts, installed, cleared };
}

const isInTargets = ({ targets }: Workspace, file: string): boolean => targets.some((target) => isWithin(target, file));

/** Goes by exclusion, since `only` is refused if it matches no skill of the tree, and may name an installed plugin's. */
function chosenSkills(workspace: Workspace, only: readonly string[]): Skill[] {
  const others = new Set(only.length > 0 ? selectSkills(workspace, { exclude: only }) : []);
  return selectSkills(workspace, {}).filter((skill) => !others.has(skill) && !skill.place.isDownloaded);
}

function chosenInstalled(workspace: Workspace, only: readonly string[]) {
  const home = homeOf(workspace);
  if (!isInTargets(workspace, home.base)) return [];
  const stored = installedPolicies(home);
  const isChosen = (name: string): boolean => only.length === 0 || only.some((glob) => matchesGlob(glob, name));
  const names = [...(workspace.installed?.skills ?? []), ...workspace.skills.filter(isLinkedIn)].map(typedName);
  const plugins = names.flatMap(namesCovering).filter((name) => only.includes(name));
  const chosen = new Set([...stored.keys(), ...plugins, ...(only.length > 0 ? names : [])].filter(isChosen));
  return [...chosen].flatMap((name) => {
    const wider = namesCovering(name).slice(0, -1);
    // What a wider entry of the config goes on binding needs a policy that frees it.
    const kept = wider.some((it) => chosen.has(it)) ? undefined : wider.flatMap((it) => stored.get(it) ?? []).at(-1);
    const isStillBound = kept?.policy && !kept.policy.confined && !kept.policy.allow.includes('*');
    const changes = entryChanges(workspace, name, isStillBound ? { skip: true } : undefined);
    return changes[0] ? { name, path: changes[0].path, changes } : [];
  });
}

function nothingMatches(workspace: Workspace, only: readonly string[]): UsageError {
  const plugin = confinedPlugins(homeOf(workspace)).find((name) => only.some((glob) => glob.split(':')[0] === name));
  const hint = plugin ? ` For the installed plugin, run: skill-migrate remove --user --only '${plugin}:*'` : '';
  return new UsageError(
    `--only "${only.join('", "')}" matches no skill here that has a restriction of its own.${hint}`,
  );
}

function draftOf(found: Skill, workspace: Workspace): Draft {
  // The config's lists prove an unmarked deny list ours. `skip` keeps its model from being set.
  const choice = { ...configuredChoice(configOf(workspace, found.loadedAt), found), skip: true };
  const declared = declarationOf(found, workspace, choice);
  const { skill } = declared;
  // Only a file that cannot be edited safely is an obstacle. One that never loads may have been forked by choice.
  const obstacle = skill.frontmatter.range && whyUnwritable(skill, { strategy: 'fork' });
  const isReadOnly = !skill.frontmatter.range || !isInTree(skill.place, skill.path);
  const decision: Decision = obstacle ?? { outcome: 'held', reason: 'Its sandbox is removed.', line: 1, isReadOnly };
  return planSkill(declared, workspace, { decision });
}

/** `sandbox` gives frontmatter to a file that has none. */
function skillChange({ declared: { skill, choice }, edits }: Draft): Change[] {
  if (edits.length === 0) return [];
  const text = applySplices(skill.text, edits);
  const bare = choice.confineTo ? text.replace(/^(\uFEFF?)---\r?\n---\r?\n/, '$1') : text;
  return changeOf(skill.path, skill.text, readFrontmatter(bare).range ? text : bare);
}

/** A policy or an agent for which the place needs its guard. */
export function guardUserIn({ policyFiles, agentsDir }: Place, { agents }: Workspace): { path: string } | undefined {
  return (
    policyFiles[0] ?? agents.find((agent) => path.dirname(agent.path) === agentsDir && parseAgentPolicy(agent.text))
  );
}

/** A hook that stayed without the guard's files would fail on every call. */
function assertHooksGo({ hookSettings: file }: Place, changes: readonly Change[], { cwd }: Workspace): void {
  // A home of links shares its settings with a project's place, through which they cannot be written.
  const isStuck = file && namesGuard(file.text) && !changes.some((change) => change.path === file.path);
  const problem =
    isStuck &&
    changes.some((change) => change.after === undefined && isGuardFile(change.path)) &&
    hookSettingsProblem(file);
  if (problem)
    throw new UsageError(
      `The guard's hooks cannot be taken out of ${relativePath(cwd, file.path)}: ${problem}. Mend that, and run again.`,
    );
}
