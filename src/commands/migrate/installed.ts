// What the entries under `installed` come to for the plugins' skills that are there today.

import { remark } from '../../../transforms/notes.ts';
import { lineOf } from '../../claude/frontmatter.ts';
import { skillsNamed, typedName } from '../../claude/layout.ts';
import type { Skill } from '../../claude/types.ts';
import { type Analysis, analyse, minVersionOf } from '../../model/analyse.ts';
import { describeGap, lineOfGap } from '../../model/gaps.ts';
import { describeUnmetNeed, unmetNeedsOf } from '../../model/list-faults.ts';
import { whyNoSharedHooks } from '../../model/mechanisms/guard.ts';
import { installedPolicies } from '../../model/mechanisms/policies.ts';
import { wideningOf } from '../../model/widening.ts';
import type { Finding, Plan, SkillResult } from '../../plan/plan.ts';
import { rulesListedIn } from '../../policy/listed.ts';
import { formatRule, toolsOf } from '../../policy/rules.ts';
import { didYouMean } from '../../text/words.ts';
import { isLinkedIn, namesCovering } from '../../workspace/choices.ts';
import { withInstalled } from '../../workspace/session.ts';
import { configOf, homeOf, type Workspace, withChanges } from '../../workspace/workspace.ts';
import { failure, reachOf } from './judge.ts';

/** Adds their results, notes and gains to a plan that has the changes. */
export function withInstalledSkills(plan: Plan, workspace: Workspace): Plan {
  const { installed } = workspace;
  if (!installed) return plan;
  const home = homeOf(workspace);
  const { file, installed: entries = [] } = configOf(workspace, home.base) ?? {};
  const before = { ...withInstalled(workspace, installed), skills: installed.skills };
  const after = withChanges(before, plan.changes);
  const widened = [...(plan.widened ?? []), ...wideningOf(before, plan.changes, after)];
  const base = { ...plan, widened };
  if (!file || !entries[0]) return base;

  const obstacle = whyNoSharedHooks(home);
  if (obstacle) {
    const failed = failure(file.path, entries[0].line, `"installed" needs the guard, and ${obstacle}.`);
    return { ...base, findings: [...plan.findings, failed] };
  }
  const names = [...installed.skills, ...workspace.skills.filter(isLinkedIn)].map(typedName);
  const covering = new Set(['*', ...names.flatMap(namesCovering)]);
  const idle = entries.flatMap(({ pattern, line }) => {
    const note = (message: string): Finding => remark('config-unmatched', file.path, line, `"${pattern}" ${message}`);
    if (namesCovering(pattern).some((name) => installedPolicies(home).get(name)?.policy?.confined))
      return note('has no effect while "sandbox" confines it. "remove --user --only" lifts that.');
    const [meant] = skillsNamed(installed.skills, pattern).map(typedName);
    const hint = meant ? ` Did you mean "${meant}"?` : didYouMean(pattern, covering);
    return covering.has(pattern) ? [] : note(`matches no installed skill yet.${hint}`);
  });
  const widens = entries.some(({ choice }) => !choice.tools && !choice.skip)
    ? [
        remark(
          'update-widens',
          file.path,
          entries[0].line,
          'Keep "audit --format json", and "audit --against" shows that.',
        ),
      ]
    : [];

  const isCovered = (skill: Skill): boolean =>
    entries.some((it) => namesCovering(typedName(skill)).includes(it.pattern));
  const judged = after.skills.flatMap((skill, index) => {
    if (!isCovered(skill) || !skill.place.installation?.isEnabled) return [];
    return { was: analyse(before.skills[index] ?? skill, before), is: analyse(skill, after) };
  });
  return {
    ...base,
    skills: [...plan.skills, ...judged.map(({ was, is }) => resultOf(was, is))],
    findings: [
      ...plan.findings,
      ...idle,
      ...widens,
      ...judged.flatMap(({ is }) => (isBoundByHome(is) ? findingsOf(is) : [])),
    ],
  };
}

const isBoundByHome = ({ guard }: Analysis): boolean => guard?.place.kind === 'user';

function resultOf(was: Analysis, is: Analysis): SkillResult {
  const { skill, choice, list = [], agentName = null } = is.declared;
  const isBound = isBoundByHome(is);
  const isInStep = !was.guard?.flaws.length && JSON.stringify(was.guard?.policy) === JSON.stringify(is.guard?.policy);
  const free = choice.skip
    ? 'It is skipped by choice.'
    : 'It has no list, so it stays free. "tools" under "installed" gives it one.';
  return {
    path: skill.path,
    name: typedName(skill),
    outcome: isBound ? (isInStep ? 'unchanged' : 'guarded') : 'held',
    reason: isBound ? "Not forked: it is an installed plugin's." : free,
    line: lineOf(skill, 'allowed-tools'),
    agent: agentName,
    tools: toolsOf(list),
    scopes: isBound ? list.filter(({ scope }) => scope !== undefined).map(formatRule) : [],
    skipped: choice.skip ?? false,
    model: null,
    enforcement: is.enforcement,
    reach: reachOf(is),
    minVersion: isBound ? minVersionOf(is) : null,
  };
}

function findingsOf({ declared, gaps }: Analysis): Finding[] {
  const { skill, choice } = declared;
  const unread = 'Its list is not plain YAML, so the guard takes it for empty. Give it "tools" under "installed".';
  return [
    ...gaps.map((gap) => remark(gap.kind, skill.path, lineOfGap(gap, skill), describeGap(gap, skill))),
    ...unmetNeedsOf(declared, false).map((need) =>
      remark('tool-unlisted', skill.path, need.line, describeUnmetNeed(need)),
    ),
    ...(choice.listed && !rulesListedIn(skill.text)
      ? [remark('tool-unlisted', skill.path, lineOf(skill, 'allowed-tools'), unread)]
      : []),
  ];
}
