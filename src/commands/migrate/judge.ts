import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { toolsToDeny } from '../../../transforms/add-deny-list.ts';
import { type Draft, isRewritten } from '../../../transforms/draft.ts';
import { type NoteKind, remark } from '../../../transforms/notes.ts';
import { routeOf } from '../../../transforms/route-skill.ts';
import { forkTools } from '../../claude/agents.ts';
import { bodyStartOf, declaredString, lineOf } from '../../claude/frontmatter.ts';
import { hasHooks } from '../../claude/hooks.ts';
import { denyListKey } from '../../claude/keys.ts';
import { typedName } from '../../claude/layout.ts';
import { loadedAgents } from '../../claude/routing.ts';
import type { Skill } from '../../claude/types.ts';
import { type Access, canUse, impliedTools, runsAnyCode, scopesIn } from '../../model/access.ts';
import { type Analysis, gapsOfKind, isConfined, minVersionOf } from '../../model/analyse.ts';
import { denialsOf, impliedToolsOf } from '../../model/declaration.ts';
import { describeGap, type Gap } from '../../model/gaps.ts';
import {
  deadRulesIn,
  describeDeadRule,
  describeReplacedList,
  describeScopesLostInAgent,
  describeUnmetNeed,
  protectedWriteOf,
  type UnmetNeed,
  unmetNeedsOf,
} from '../../model/list-faults.ts';
import { carriedHooks } from '../../model/mechanisms/fork.ts';
import { authorsHooks, hasSkillHook } from '../../model/mechanisms/hooks.ts';
import { type Decision, sessionCost } from '../../model/outcome.ts';
import { hasBare } from '../../needs/unmet.ts';
import type { Finding, SkillResult } from '../../plan/plan.ts';
import { approvesNothing, isKnownTool, toolsOf } from '../../policy/rules.ts';
import { KNOWN_TOOLS, RETIRED_TOOLS, SHELL_TOOLS, toolsBeyond } from '../../policy/tools.ts';
import { lineAt } from '../../text/edits.ts';
import { didYouMean, listed } from '../../text/words.ts';
import { agentIndexOf, type Workspace } from '../../workspace/workspace.ts';

/** Judges a draft by what binds the skill once the plan is applied. One that would fail open, or lose a value, is not written. */
export function whyNotWritten(draft: Draft, after: Analysis, workspace: Workspace): Decision | undefined {
  if (draft.edits.length === 0 && !isRewritten(draft.decision)) return undefined;
  const problem =
    frontmatterProblem(draft, after) ?? forkProblem(draft, after, workspace) ?? guardProblem(draft, after);
  if (!problem) return undefined;
  const { skill } = draft.declared;
  const fault = skill.frontmatter.faults.newest;
  const reason = `It would not hold: ${problem}${fault ? `, as ${fault.cause}` : ''}.`;
  return { outcome: 'failed', reason, line: fault?.line ?? lineOf(skill, 'agent'), isFrozen: true };
}

function frontmatterProblem(draft: Draft, { declared, denyList }: Analysis): string | undefined {
  const after = declared.skill.frontmatter.read.newest;
  // A command with no frontmatter is guarded as it is.
  if (!after) return draft.decision.isReadOnly ? undefined : 'Claude Code would drop the new frontmatter';
  const { skill, choice } = draft.declared;
  const denyKey = denyListKey(skill);
  const ours = ['context', 'agent', 'background', denyKey];
  if (authorsHooks(skill) === undefined || hasSkillHook(skill)) ours.push('hooks');
  if (choice.forceModel) ours.push('model');
  if (choice.confineTo) ours.push('allowed-tools');
  const before = Object.entries(skill.frontmatter.read.newest ?? {});
  const altered = before.find(([key, value]) => !ours.includes(key) && !isDeepStrictEqual(after[key], value));
  if (altered) return `the edit would change "${altered[0]}"`;
  const undenied = toolsBeyond(denyList?.denied ?? [], toolsToDeny(draft));
  return undenied.length > 0 ? `Claude Code would not see "${denyKey}"` : undefined;
}

function forkProblem(draft: Draft, after: Analysis, workspace: Workspace): string | undefined {
  const { agent: name } = routeOf(draft);
  if (draft.decision.outcome !== 'forked' || name === undefined) return undefined;
  const { fork, declared } = after;
  const [{ unloaded } = {}] = gapsOfKind(after, 'agent-unused');
  if (unloaded) return `Claude Code would not load ${path.basename(unloaded.agent.path)} (${unloaded.fault.cause})`;
  if (!fork || declared.agentName !== name) return `Claude Code would not run it in "${name}"`;
  const namesakes = loadedAgents(declared.skill, name, agentIndexOf(workspace), 'newest');
  const rivals = namesakes.filter(
    ({ kind, path: file }) => draft.planned && kind === draft.declared.skill.place.kind && file !== draft.planned.path,
  );
  if (rivals.length > 0) return `${listed(rivals.map((rival) => path.basename(rival.path)))} is also named "${name}"`;
  return fork.tools === 'all' ? `its agent "${name}" grants every tool` : undefined;
}

function guardProblem({ terms }: Draft, { guard }: Analysis): string | undefined {
  return terms && (guard?.subject !== 'skill' || !guard.policy) ? 'the guard would not find its policy' : undefined;
}

/** `changed` are the files that the plan writes. */
export function resultOf(draft: Draft, after: Analysis, changed: ReadonlySet<string>): SkillResult {
  const { declared, decision, planned, byGuard } = draft;
  const { skill, wasForked, stored } = declared;
  const agent = planned && after.fork;
  const place = byGuard && after.guard?.place;
  const files = [skill, planned, ...(place?.guardFiles ?? []), place?.hookSettings];
  const isChanged = draft.policies.length > 0 || files.some((file) => file && changed.has(file.path));
  const isInStep = !isChanged && isRewritten(decision);
  const isEarlier =
    decision.outcome === 'held' && decision.isFrozen && (wasForked || stored || denialsOf(declared).ours.length > 0);
  return {
    path: skill.path,
    name: skill.place.installation ? typedName(skill) : skill.name,
    outcome: isInStep ? 'unchanged' : decision.outcome,
    reason: isInStep ? `Already ${labelOf({ ...decision, enforcement: after.enforcement })}.` : decision.reason,
    line: decision.line,
    ...(decision.isInDoubt && decision.outcome === 'guarded' && !isInStep && { inDoubt: true }),
    agent: declaredString(after.declared.skill, 'agent') ?? null,
    tools: Array.isArray(agent?.tools) ? agent.tools : toolsOf(byGuard ? (after.declared.list ?? []) : declared.grants),
    scopes: scopesIn(after.access),
    skipped: declared.choice.skip ?? false,
    model: declaredString(after.declared.skill, 'model') ?? (agent && declaredString(agent.agent, 'model')) ?? null,
    enforcement: isEarlier ? 'earlier rewrite' : after.enforcement,
    reach: reachOf(after),
    minVersion: isRewritten(decision) ? minVersionOf(after) : null,
  };
}

export function reachOf(after: Analysis): SkillResult['reach'] {
  const { enforcement, access, children } = after;
  if (enforcement === 'log only') return 'observed';
  if (enforcement === 'nothing' || after.declared.allowsAll) return 'unrestricted';
  if (runsAnything(access) || runsAnything(children)) return 'any program';
  return isConfined(after) && gapsOfKind(after, 'calls-skills').length === 0 ? 'limited' : 'limited with gaps';
}

function runsAnything(access: Access): boolean {
  const { allowed } = access;
  if (allowed === 'all') return SHELL_TOOLS.some((tool) => canUse(access, tool));
  return hasBare(allowed, ...SHELL_TOOLS) || runsAnyCode(allowed);
}

/** An outcome as a person reads it. What only logs is never called guarded. */
export function labelOf({ outcome, enforcement }: Pick<SkillResult, 'outcome' | 'enforcement'>): string {
  return outcome === 'guarded' && enforcement === 'log only' ? 'only logged' : outcome;
}

export function findingsOf(draft: Draft, after: Analysis): Finding[] {
  const { declared, decision, notes } = draft;
  const { skill } = declared;
  if (decision.outcome === 'failed') return [failure(skill.path, decision.line, decision.reason)];
  const gaps = after.gaps
    .filter((gap) => isNews(gap, draft))
    .map((gap) =>
      remark(gap.kind, skill.path, lineBefore(gap.at, skill, after), describeGap(gap, after.declared.skill)),
    );
  return [...notes, ...gaps, ...(draft.byGuard ? [] : breakageOf(draft, after))];
}

export function failure(file: string, line: number, message: string): Finding {
  return { rule: 'failed', severity: 'error', path: file, line, message };
}

/** Of a skill that is left alone, the reason says that it is open. An edited agent has a note of its own. */
function isNews({ kind }: Gap, { declared, decision, planned }: Draft): boolean {
  if (kind === 'hook-command' && decision.outcome === 'forked') return carriedHooks(declared.skill) !== undefined;
  if (isRewritten(decision)) return !(kind === 'agent-grants-more' && planned);
  return !decision.isFrozen && (kind === 'agent-grants-more' || kind === 'agent-unused');
}

/** Where something that was found in the rewritten skill stands in the file as it is now. */
export function lineBefore(at: Gap['at'], skill: Skill, after: Analysis): number {
  if (typeof at === 'string') return lineOf(skill, at);
  const [bodyBefore = 1, bodyAfter = 1] = [skill, after.declared.skill].map((file) =>
    lineAt(file.text, bodyStartOf(file)),
  );
  return at < bodyAfter ? at : at - bodyAfter + bodyBefore;
}

/** Says what worked while the list only pre-approved, and may stop working now that it binds. */
function* breakageOf(draft: Draft, after: Analysis): Generator<Finding> {
  const { declared, decision, planned, terms } = draft;
  const { skill, grants, authored } = declared;
  const isForked = decision.outcome === 'forked';
  const note = (kind: NoteKind, message: string, line = lineOf(skill, 'allowed-tools')): Finding =>
    remark(kind, skill.path, line, message);
  const unmetNeeds = (): Finding[] =>
    unmetNeedsOf(declared, isForked).map((need) =>
      note(isForBundledFile(need) ? 'file-unreachable' : 'tool-unlisted', describeUnmetNeed(need), need.line),
    );
  if (decision.outcome === 'held' && !decision.isFrozen) yield* unmetNeeds();
  const ofScopes = describeScopesLostInAgent(after);
  if (ofScopes) yield note('tool-lost', ofScopes);
  if (!isRewritten(decision)) return;

  const tools = toolsOf(grants);
  const hooks = isForked && whyHooksAreSkipped(skill, planned !== undefined);
  if (hooks) yield note('hooks-carried', hooks, lineOf(skill, 'hooks'));
  const replaced = describeReplacedList(declared);
  if (replaced) yield note('list-replaced', replaced);
  const unapproved = [...new Set(grants.filter(approvesNothing).map((rule) => rule.written))];
  if (unapproved.length > 0)
    yield note('not-pre-approved', `${listed(unapproved)}: read as meant, but not pre-approved.`);
  for (const tool of tools) if (!isKnownTool(tool)) yield note('tool-unknown', describeUnknown(tool));
  if (isForked) {
    const given = forkTools(grants);
    const lost = tools.filter((tool) => isKnownTool(tool) && !given.includes(tool));
    if (lost.length > 0) yield note('tool-lost', `No agent can be given ${listed(lost)}.`);
    const renamed = grants.flatMap(({ tool, written }) => (written.startsWith(tool) ? [] : `${written} is ${tool}`));
    if (renamed.length > 0) yield note('tool-renamed', `${listed(renamed)}.`);
    if (tools.includes('Edit') && !tools.includes('Read')) yield note('edit-without-read', 'Edit fails without Read.');
  }
  for (const dead of deadRulesIn(declared))
    yield note('rule-never-matches', `${describeDeadRule(dead)} Write ${dead.mended}.`);
  yield* unmetNeeds();
  const write = terms && protectedWriteOf(skill, terms.outside);
  if (write) yield note('write-refused', write.message, write.line);
  // The migration takes nothing from a skill that its author forked, which may have been broken all along.
  const cost = authored.context === 'fork' ? sessionCost(skill) : undefined;
  if (cost?.certain) yield note('may-need-user', `It forks already, though ${cost.cause}.`, cost.line);
  const isUnguarded = !terms && !declared.earlier && !declared.choice.confineTo;
  if (isUnguarded && impliedTools(grants).includes('Write') && toolsToDeny(draft).includes('Write'))
    yield note('tool-lost', 'It loses Write, which its scope on Edit approves. Only the guard can keep that.');
  if (!isForked || !declared.earlier) return;
  // An agent that an earlier run generated is not loosened unasked, so the user has to hear what it lacks.
  const withheld = toolsBeyond(impliedToolsOf(declared), impliedToolsOf({ ...declared, earlier: undefined }));
  if (withheld.length > 0)
    yield note('tool-lost', `Its agent lacks ${listed(withheld)}, which its scopes imply. "--outside ask" adds that.`);
}

function whyHooksAreSkipped(skill: Skill, getsAgent: boolean): string | false {
  if (!hasHooks(authorsHooks(skill))) return false;
  if (!getsAgent || !carriedHooks(skill)) return 'Its hooks do not fire in a fork, and its agent cannot take them.';
  return (
    skill.place.kind !== 'user' &&
    'Its hooks are carried to the agent, where an untrusted folder, as in CI, skips them.'
  );
}

function describeUnknown(tool: string): string {
  if (RETIRED_TOOLS.has(tool)) return `${tool} is no longer a tool.`;
  return `"${tool}" is no known tool.${didYouMean(tool, KNOWN_TOOLS)}`;
}

function isForBundledFile(need: UnmetNeed): boolean {
  return (
    need.kind === 'file' ||
    (need.kind === 'command' && /^(?:\S+ )?(?:\.\/)?(?:scripts|\$\{CLAUDE_SKILL_DIR\})\//.test(need.command))
  );
}
