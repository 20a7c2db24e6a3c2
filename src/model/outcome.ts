// What the migration does with a skill. `outcomeFor` asks the questions in order, and the first answer stands.
// Then come the objections that it weighs: to a fork, to the guard and to a deny list.

import { declaredFlag, declaredString, fieldOf, lineOf } from '../claude/frontmatter.ts';
import { hasHooks } from '../claude/hooks.ts';
import { reservedForPlugins } from '../claude/settings.ts';
import type { Skill } from '../claude/types.ts';
import {
  type Evidence,
  type GrantableNeed,
  languageOf,
  namedSkill,
  needsForTools,
  purposeOf,
  SESSION_CLAIMS,
  sessionNeedOf,
  signInCjk,
  skillsCalledBy,
  stepsElsewhere,
  unmetNeedsIn,
} from '../needs/index.ts';
import { unmetUnder } from '../needs/unmet.ts';
import { agentPolicyIn } from '../policy/formats.ts';
import { isKnownTool, type Rule, toolsOf } from '../policy/rules.ts';
import {
  acts,
  DEFAULT_AGENT,
  hasTrait,
  isGrantableMcpTool,
  isMcpTool,
  isMinorTool,
  KNOWN_TOOLS,
  RETIRED_TOOLS,
  toolsBeyond,
} from '../policy/tools.ts';
import { relativePath } from '../text/paths.ts';
import { capitalised, clipped, listed } from '../text/words.ts';
import { agentStartersIn, impliedTools, isAmong, startsAgents } from './access.ts';
import { type Analysis, gapsOfKind } from './analyse.ts';
import { type Declaration, impliedToolsOf, keepsDenyList, lenientTermOf } from './declaration.ts';
import { deadRulesOf, listOf } from './list-faults.ts';
import { denyListFor } from './mechanisms/deny-list.ts';
import { whyNoGuard, whyNoSharedHooks } from './mechanisms/guard.ts';
import { authorsHooks } from './mechanisms/hooks.ts';
import { isStorableName } from './mechanisms/policies.ts';
import { frozen, strayListLine, whyAgentIsApart, whyNotEdited, whyUnwritable } from './obstacles.ts';

export const OUTCOMES = ['forked', 'guarded', 'deny-listed', 'held', 'unchanged', 'failed'] as const;

export type Outcome = (typeof OUTCOMES)[number];

export interface Decision {
  /** What the skill is to be. The planner reports `unchanged` if it is that already. */
  outcome: Outcome;
  reason: string;
  line: number;
  /** Not even what an earlier run added is touched. */
  isFrozen?: boolean;
  /** Its file stays as it is, though the guard's files may change. */
  isReadOnly?: boolean;
  /** Forked only because the strategy says so. */
  isForced?: boolean;
  /** What speaks against a fork that is made all the same. */
  doubt?: Objection;
  /** Nothing but a doubt keeps it from a fork. */
  isInDoubt?: boolean;
}

type Cause = Pick<Objection, 'cause' | 'line'>;

/** Which mechanism suits the skill. `before` is what binds it now, which matters only if it runs in its author's agent. */
export function outcomeFor(declared: Declaration, before?: Analysis): Decision {
  return (
    withoutChoice(declared) ?? (before && byOwnAgent(declared, before)) ?? byStrategy(declared) ?? byFitness(declared)
  );
}

/** The decision, if it is to leave the skill alone. Its text is read only where the guard cannot take it. */
export function whyLeftAlone(declared: Declaration): Decision | undefined {
  const decision = withoutChoice(declared) ?? (whyNotGuarded(declared) ? outcomeFor(declared) : undefined);
  return decision?.outcome === 'held' || decision?.outcome === 'failed' ? decision : undefined;
}

/** 1. Is there anything to choose? Not if the file cannot be written, or its list gives nothing to enforce. */
function withoutChoice(declared: Declaration): Decision | undefined {
  return (
    whyUnwritable(declared.skill, declared.choice) ??
    byListAlone(declared) ??
    byLostGuard(declared) ??
    byKindOfFile(declared)
  );
}

function byListAlone({ skill, grants, choice, wasForked, earlier, stored }: Declaration): Decision | undefined {
  if (choice.confineTo) return undefined;
  const stray = grants.length === 0 && strayListLine(skill);
  if (stray)
    return frozen('Its list stands below the frontmatter, where Claude Code does not read it. Move it up.', stray);
  const tools = toolsOf(grants);
  const isEverything = tools.includes('*') || (grants.every(({ scope }) => !scope) && denyListFor(tools).length === 0);
  if (!isEverything && tools.some(isKnownTool)) return undefined;

  const line = lineOf(skill, 'allowed-tools');
  if (isEverything) {
    const reason = `It allows every tool, so ${wasForked || stored ? 'its sandbox is removed' : 'there is nothing to take away'}.`;
    return { outcome: 'unchanged', reason, line, isReadOnly: whyNotEdited(skill, choice) !== undefined };
  }
  const cause = tools.length === 0 ? 'It lists no tool' : `Its list has no known tool (${tools.join(', ')})`;
  const sandbox = earlier || stored ? ' Its sandbox stays; to remove that, list "*".' : ' Its agent is missing.';
  const remedy = 'List the tools that it needs, or choose them with "skill-migrate sandbox".';
  return frozen(`${cause}.${wasForked || stored ? sandbox : ''} ${remedy}`, line);
}

/** A policy is not dropped because the guard cannot be written just now. */
function byLostGuard({ skill, earlier, stored, choice }: Declaration): Decision | undefined {
  const obstacle = (stored || earlier) && choice.guard !== false && whyNoGuard(skill.place);
  const hasPolicy = obstacle && (stored || agentPolicyIn(earlier?.agent.text ?? ''));
  return hasPolicy ? frozen(`It stays as it is, since ${obstacle}.`) : undefined;
}

/** Background knowledge is left free. A file that is not edited can only be guarded. */
function byKindOfFile(declared: Declaration): Decision | undefined {
  const { skill, choice, authored, recalled } = declared;
  const unedited = whyNotEdited(skill, choice);
  const obstacle = unedited && whyNotGuarded(declared);
  // A copy of a forked skill that came without its agent has only the guard left.
  if (unedited && (obstacle || (declared.wasForked && declared.agent))) {
    const notGuarded = obstacle ? ` Not guarded: ${obstacle}.` : '';
    return frozen(`${capitalised(unedited.cause)}.${notGuarded} ${unedited.remedy}`, unedited.line);
  }
  const isKnowledge = declaredFlag(skill, 'user-invocable') === false && authored.context !== 'fork';
  const isAskedFor = choice.strategy === 'fork' || choice.strategy === 'guard' || choice.when === 'always';
  if (isKnowledge && !isAskedFor && !recalled) {
    const reason =
      'It is background knowledge (user-invocable: false), which Claude loads during other work that its list must not bind. --strategy guard restricts it anyway.';
    return { outcome: 'held', reason, line: lineOf(skill, 'user-invocable'), isFrozen: unedited !== undefined };
  }
  return unedited && { ...guarded(unedited), isReadOnly: true };
}

/** 2. Does its author's agent grant no more than it lists? Then that agent stays, and only what it leaves open is closed. */
function byOwnAgent(declared: Declaration, before: Analysis): Decision | undefined {
  const { skill, authored, choice, wasForked, grants } = declared;
  if (!before.fork || wasForked || choice.confineTo || before.guard?.subject === 'skill') return undefined;
  const { enforcement, denyList } = before;
  const hasOpenScopes = gapsOfKind(before, 'scope-open').length + gapsOfKind(before, 'guard-gap').length > 0;
  if (enforcement !== 'own agent' && (enforcement !== 'children unrestricted' || hasOpenScopes)) return undefined;

  const line = lineOf(skill, 'agent');
  const hasChildren = startsAgents(toolsOf(grants), { isForked: true });
  const isComplete = hasChildren
    ? choice.children !== 'list'
    : toolsBeyond(denyList?.denied ?? [], denyListFor(toolsOf(grants))).every(isMinorTool);
  const canGuard = !whyNotGuarded(declared) && choice.strategy !== 'fork';
  if (canGuard && (!isComplete || choice.strategy === 'guard'))
    return guarded({ cause: `it forks to its own agent "${authored.agent}"`, line });
  const cause = `Its own agent "${authored.agent}" grants no more than it lists`;
  return hasChildren
    ? { outcome: 'unchanged', reason: `${cause}.`, line, isFrozen: true }
    : { outcome: 'deny-listed', reason: `${cause}, so it needs only a deny list, in case that agent is lost.`, line };
}

/** 3. Has the user, the tree or an earlier run decided for or against a fork? */
function byStrategy(declared: Declaration): Decision | undefined {
  const { skill, choice, wasForked, grants } = declared;
  const { strategy } = choice;
  const term = strategy !== 'fork' && strategy !== 'deny' && lenientTermOf(declared);
  if (term) {
    const obstacle = whyNotGuarded(declared);
    if (obstacle) return frozen(`It stays as it is, since "${term}" needs the guard, and ${obstacle}.`);
    return guarded({ cause: `a fork would stop calls that "${term}" lets run`, line: 1 });
  }
  if (strategy === 'guard' || strategy === 'deny')
    return unforked(declared, { cause: `the strategy is "${strategy}"`, line: 1 });
  const cause = whyAgentIsApart(skill);
  if (cause) return whyNotGuarded(declared) ? frozen(`${capitalised(cause)}.`) : guarded({ cause, line: 1 });
  // The guard only asks, so it takes an earlier fork's place only once the author lists a tool that no fork gets.
  const staysForked = wasForked && !strategy && !toolsOf(grants).some((tool) => hasTrait(tool, 'main-only'));
  if (strategy !== 'fork' && !staysForked) return undefined;
  return forked(declared, choice.useAgent ? undefined : objectionToFork(declared));
}

/** 4. Is the skill fit for a fork, beyond doubt? */
function byFitness(declared: Declaration): Decision {
  const objection = objectionToFork(declared) ?? doubtAboutFork(declared);
  if (objection) return { ...unforked(declared, objection), isInDoubt: !objection.certain };
  const { recalled, choice, skill, isMigrated, forks } = declared;
  if (choice.strategy) return forked(declared);
  // A release that reads a text differently changes nothing unasked. Logging is only a trial, unless it added rules:
  // those are not pre-approved, and a typed fork cannot ask for approval under the Agent SDK.
  const wasTrial = recalled?.policy?.outside === 'log' && !choice.addTools?.length;
  if (recalled && !wasTrial && !skill.uncertainId) return guarded({ cause: 'it is guarded already', line: 1 });
  const staysDenied = !isMigrated && !forks && whyNotGuarded(declared) && keepsDenyList(declared);
  return staysDenied ? unforked(declared, { cause: 'it has a deny list already', line: 1 }) : forked(declared);
}

/** 5. If not, can the guard take it? Where there can be none, a deny list that takes nothing from other work, or nothing. */
function unforked(declared: Declaration, objection: Cause): Decision {
  const { choice, skill } = declared;
  const obstacle = whyNotGuarded(declared);
  if (!obstacle) return guarded(objection);
  if (choice.confineTo) return frozen(`The guard cannot restrict it: ${obstacle}.`);
  const isLoose = skill.place.kind === 'collection';
  const notGuarded =
    choice.guard === false || choice.strategy === 'deny' || isLoose ? '' : ` Not guarded: ${obstacle}.`;
  const guide = guideObjection(declared);
  const cost = whyNotDenyListed(declared, guide !== undefined);
  const { cause, line } = (cost && guide) ?? objection;
  const reason = `Not forked: ${cause}.${notGuarded}`;
  if (!cost) return { outcome: 'deny-listed', reason, line };
  const remedy = isLoose
    ? 'To guard it, install it and run skill-migrate in that project, or with --user.'
    : '--strategy fork forks it anyway.';
  return { outcome: 'held', reason: `${reason} Not deny-listed: ${cost.cause}. ${remedy}`, line: cost.line ?? line };
}

function guarded({ cause, line }: Cause): Decision {
  return { outcome: 'guarded', reason: `Not forked: ${cause}.`, line };
}

function forked({ skill, choice }: Declaration, doubt?: Objection): Decision {
  const isChosen = choice.strategy === 'fork';
  const reason =
    isChosen && doubt?.certain
      ? `Forked by choice, though ${doubt.cause}.`
      : 'It runs in an agent that has only its tools.';
  const isForced = isChosen && (doubt?.certain || (whyUnwritable(skill, {}) ?? whyNotEdited(skill, {})) !== undefined);
  return { outcome: 'forked', reason, line: lineOf(skill, 'allowed-tools'), isForced, doubt };
}

/** Something that speaks against a fork. */
interface Objection {
  /** A clause that begins with "it". */
  cause: string;
  line: number;
  /** Under `auto` a doubtful one is enough. Of a fork that is made all the same, it sets the tone of the warning. */
  certain: boolean;
}

/** The weightiest objection to running the skill in a generated agent: the first that is certain, or else the first. */
function objectionToFork(declared: Declaration): Objection | undefined {
  const { skill, grants, authored } = declared;
  const certain = guideObjection(declared) ?? routingObjection(declared);
  if (certain) return certain;
  // A skill that forks already has lost the user, the conversation and its hooks, and loses no more.
  const loss = authored.context === 'fork' ? undefined : (hookObjection(skill) ?? sessionCost(skill, grants));
  return loss?.certain ? loss : (startObjection(declared) ?? loss);
}

/** What speaks against a fork whatever the skill's text says. */
export function factAgainstFork(declared: Declaration): Cause | undefined {
  const { skill, grants } = declared;
  const ofList = (): Cause | undefined =>
    lostToolObjection(skill, grants) ?? startObjection(declared) ?? ruleObjection(declared);
  return routingObjection(declared) ?? hookObjection(skill) ?? ofList();
}

function startObjection({ skill, grants }: Declaration): Objection | undefined {
  if (toolsOf(grants).some((tool) => hasTrait(tool, 'always-offered') || isGrantableMcpTool(tool))) return undefined;
  return keyed(
    skill,
    'allowed-tools',
    'it lists no tool that a fork is sure to get, and an agent with none does not start',
  );
}

/** Why the skill would give a fork nothing to do. Its author's fork shows that it has a task. */
export function guideObjection({ skill, authored }: Declaration): Objection | undefined {
  if (authored.context === 'fork') return undefined;
  if (declaredFlag(skill, 'user-invocable') === false)
    return keyed(skill, 'user-invocable', 'it is background knowledge (user-invocable: false)');
  if (fieldOf(skill, 'paths') && !declaredFlag(skill, 'disable-model-invocation'))
    return keyed(skill, 'paths', 'it is background knowledge for certain files (paths)');
  if (purposeOf(skill).kind !== 'guide') return undefined;
  return quoted('reads as a guide with no task', { ...purposeOf(skill), certain: true });
}

/** A fork fails in silence, so a new one takes evidence: of a task, and of a list that is all that the task needs. */
function doubtAboutFork(declared: Declaration): Objection | undefined {
  if (declared.authored.context === 'fork') return undefined;
  return (
    ruleObjection(declared) ?? doubtAboutLanguage(declared) ?? doubtAboutNeeds(declared) ?? doubtAboutTask(declared)
  );
}

/** Single words cannot tell a task from a guide, so in Chinese, Japanese and Korean the skill's form must. */
function doubtAboutLanguage({ skill, grants }: Declaration): Objection | undefined {
  const language = languageOf(skill);
  if (language === 'english') return undefined;
  if (language === 'cjk' && purposeOf(skill).isCommandLike) {
    const sign = signInCjk(skill, grants);
    return sign && quoted(sign.claim, { ...sign, certain: false });
  }
  const cause = 'it is not all in English, or too long, so its needs are unknown';
  return { ...keyed(skill, 'description', cause), certain: false };
}

function doubtAboutNeeds({ skill, grants, calls }: Declaration): Objection | undefined {
  const unmet = unmetNeedsIn(skill, grants, { isForked: true });
  // Subagents that the text only speaks of are no loss: at worst, a fork does their work itself.
  const isAside = (need: GrantableNeed): boolean => need.kind === 'tool' && need.tool === 'Agent' && !need.metBy;
  const need = unmet.find(({ certain }) => certain) ?? unmet.find((doubt) => !isAside(doubt));
  if (need) return quoted(`needs the unlisted ${listed(need.rules)}`, need);
  const other = namedSkill(skill, (name) => (calls.resolve({ name }, skill) ?? skill).path !== skill.path);
  if (other) return { ...quoted('names another skill, which would have only its tools', other), certain: false };
  const handOver = stepsElsewhere(skill);
  return handOver && quoted('takes its steps from another file', handOver);
}

/** "Use when adding a column" speaks of work that is under way, where "Use when asked to" only gives an occasion. */
const TRIGGER = /\b(?:use|invoke|load|trigger|activate)\w* (?:\w+ ){0,3}when(?:ever)?\b( \w+ing\b)?/i;

function doubtAboutTask({ skill, grants }: Declaration): Objection | undefined {
  const purpose = purposeOf(skill);
  const doubt = (claim: string): Objection => quoted(claim, { ...purpose, certain: false });
  // With a list that only reads there is little to lose, so it takes a sign against a fork, and none for it.
  if (purpose.kind !== 'task' && (purpose.isReference || skill.isUnbuilt || toolsOf(grants).some(acts)))
    return doubt('sets no task');
  if (purpose.takesArguments || declaredFlag(skill, 'disable-model-invocation')) return undefined;
  const trigger = TRIGGER.exec(declaredString(skill, 'description') ?? '');
  const edits = toolsOf(grants).some((tool) => tool === 'Edit' || (tool === 'Write' && trigger?.[1]));
  const isLoadedToEdit = edits && (trigger || fieldOf(skill, 'when_to_use'));
  return isLoadedToEdit
    ? doubt('needs the conversation, as Claude loads it to edit files, with no arguments')
    : undefined;
}

function routingObjection({ skill, authored: { agent, context }, choice }: Declaration): Objection | undefined {
  if (agent && agent !== DEFAULT_AGENT) return keyed(skill, 'agent', `it already names the agent "${agent}"`);
  if (context && context !== 'fork')
    return keyed(skill, 'context', `it sets "context: ${clipped(context.replace(/\n.*/s, ''), 40)}"`);
  const policy = !skill.place.plugin && reservedForPlugins(skill.place.settings, 'agents');
  if (policy) return keyed(skill, 'name', `"${policy.key}" in the managed settings lets only plugins have agents`);
  const [other] = skill.otherPlaces;
  if (!other) return undefined;
  if ((other.kind === 'plugin') === (skill.place.kind === 'plugin'))
    return keyed(skill, 'name', 'it loads in two places');
  const cause = 'it loads both as a project skill and as a plugin skill (set "loads-as" in the config)';
  return choice.loadsAs ? undefined : keyed(skill, 'name', cause);
}

/** A copy in the agent ends with the fork, and is skipped in a plugin or an untrusted folder. */
function hookObjection(skill: Skill): Objection | undefined {
  return hasHooks(authorsHooks(skill)) ? keyed(skill, 'hooks', 'it has hooks, which do not fire in a fork') : undefined;
}

/** What no agent can give the skill: the user, the conversation, a process that outlives it. A certain need comes first. */
export function sessionCost(skill: Skill, rules: readonly Rule[] = []): Objection | undefined {
  const lost = lostToolObjection(skill, rules);
  const need = !lost && sessionNeedOf(skill);
  return need ? quoted(SESSION_CLAIMS[need.kind], need) : lost;
}

function lostToolObjection(skill: Skill, rules: readonly Rule[]): Objection | undefined {
  const lost = toolsOf(rules).filter((tool) => hasTrait(tool, 'main-only'));
  return lost.length > 0 ? keyed(skill, 'allowed-tools', `it lists ${listed(lost)}, which no fork gets`) : undefined;
}

function ruleObjection(declared: Declaration): Objection | undefined {
  const cause = whyRulesSuitNoFork(declared.grants, impliedToolsOf(declared));
  return cause ? keyed(declared.skill, 'allowed-tools', cause) : undefined;
}

function whyRulesSuitNoFork(rules: readonly Rule[], implied: string[]): string | undefined {
  const tools = toolsOf(rules);
  if (tools.includes('Skill')) return 'it calls other skills, which would have only its tools';
  if (startsAgents(tools)) return 'it starts agents';
  const outliving = tools.filter((tool) => hasTrait(tool, 'outlives'));
  if (outliving.length > 0) return `it lists ${listed(outliving)}, whose work would end with the fork`;
  const ungrantable = tools.filter((tool) =>
    isMcpTool(tool) ? !isGrantableMcpTool(tool) : !KNOWN_TOOLS.has(tool) && !RETIRED_TOOLS.has(tool),
  );
  if (ungrantable.length > 0) return `it lists ${listed(ungrantable)}, which no agent is known to get`;
  if (tools.includes('Edit') && !tools.includes('Read')) return 'it lists Edit without Read, which fails in a fork';
  if (tools.includes('Write') && !tools.includes('Read') && !tools.includes('Bash'))
    return 'it lists Write without Read, so a fork could not replace a file';
  if (impliedTools(rules).includes('Write') && !implied.includes('Write')) {
    return 'it would lose Write, which its scope on Edit approves';
  }
  const [dead] = deadRulesOf(rules);
  return dead && `it lists ${dead.rule.written}, which can never match`;
}

/** Why the guard cannot restrict the skill without a fork, as a clause. */
function whyNotGuarded({ skill, choice, rival, stored }: Declaration): string | undefined {
  if (choice.guard === false || choice.strategy === 'deny') return 'the guard is turned off';
  if (skill.uncertainId) return skill.uncertainId;
  if (![skill.id, skill.name].every(isStorableName)) return 'its name cannot be the name of a file';
  if (rival) return `${relativePath(skill.place.root, rival.path)} has the same name`;
  // Hooks that are off for now are reported, and are no reason to take a policy away.
  return stored ? undefined : [skill.place, ...skill.otherPlaces].map(whyNoSharedHooks).find(Boolean);
}

/** What a deny list would break, as a clause. */
type Cost = { cause: string; line?: number };

/** Why a skill that is neither forked nor guarded gets no deny list either. */
function whyNotDenyListed(declared: Declaration, isGuide: boolean): Cost | undefined {
  const { skill, grants, choice, wasForked, authored } = declared;
  if (!wasForked && keepsDenyList(declared)) return undefined;
  const [starter] = agentStartersIn(toolsOf(grants), { isForked: authored.context === 'fork' });
  if (starter) return { cause: `it grants ${starter}, and the agents that it starts would lose the denied tools too` };
  if (isGuide) return { cause: 'a deny list would bind the whole conversation' };
  const isChosen = choice.strategy === 'deny' || (choice.guard === false && skill.place.kind !== 'collection');
  if (isChosen || wasForked) return undefined;
  if (purposeOf(skill).kind === 'unclear') {
    return { cause: 'it may be a guide, whose deny list would bind the work that it is loaded for' };
  }
  return costOfDenyList(declared);
}

/** What a deny list would take that is needed: by the skill, by one that it calls, or by one that calls it. */
function costOfDenyList({ skill, grants, calls }: Declaration): Cost | undefined {
  const denyList = denyListFor(toolsOf(grants));
  const isDenied = (tool: string): boolean => isAmong(denyList, tool);
  const takenFrom = (other: Skill): string | undefined =>
    toolsOf(listOf(other)).find(isDenied) ?? lostNeed(other, grants, isDenied)?.tool;

  const own = lostNeed(skill, grants, isDenied);
  if (own) return { cause: `it would lose ${own.tool} ("${own.quote}")`, line: own.line };
  const callees = calls.calleesOf(skill);
  for (const { skill: callee, call } of callees) {
    const tool = takenFrom(callee);
    if (tool) return { cause: `"${callee.name}", which it calls, would lose ${tool}`, line: call.line };
  }
  const unknown = skillsCalledBy(skill).find((call) => call.certain && !calls.resolve(call, skill));
  if (unknown) return { cause: 'a skill that it calls would lose the denied tools too', line: unknown.line };
  for (const caller of calls.callersOf(skill)) {
    const tool = takenFrom(caller);
    if (tool) return { cause: `"${caller.name}", which calls it, would lose ${tool} for the rest of the turn` };
  }
  return undefined;
}

function lostNeed(
  skill: Skill,
  rules: readonly Rule[],
  isDenied: (tool: string) => boolean,
): GrantableNeed | undefined {
  // The guard would pass Write under `Edit(docs/**)`, and a deny list knows no scopes.
  const unscoped = rules.map((rule) => (rule.tool === 'Edit' ? { ...rule, scope: undefined } : rule));
  const lost = needsForTools(skill, isDenied).filter((need) => isDenied(need.tool) && unmetUnder(unscoped, need));
  return lost.find(({ certain }) => certain) ?? lost[0];
}

function keyed(skill: Skill, key: string, cause: string): Objection {
  return { cause, line: lineOf(skill, key), certain: true };
}

function quoted(claim: string, { line, quote, certain }: Evidence): Objection {
  return { cause: `it ${certain ? '' : 'perhaps '}${claim}${quote && ` ("${quote}")`}`, line, certain };
}
