// Compares what was seen with the skill's list, and with what the analysis says of it.

import { BUILT_IN_AGENTS, whyNotLoaded } from '../../claude/agents.ts';
import { declaredString, declaredValue, fieldOf, isRefused } from '../../claude/frontmatter.ts';
import { hookGroups } from '../../claude/hooks.ts';
import { unacceptedCode } from '../../model/analyse.ts';
import { impliedToolsOf } from '../../model/declaration.ts';
import { describeGap, type Gap, type GapKind } from '../../model/gaps.ts';
import { asGenerated } from '../../model/mechanisms/generated-agent.ts';
import { scriptOf } from '../../model/mechanisms/guard-files.ts';
import { namesGuard } from '../../model/mechanisms/hooks.ts';
import { type SessionNeed, sessionNeedsOf } from '../../needs/index.ts';
import { markerIn } from '../../policy/formats.ts';
import { formatRule, toolsOf } from '../../policy/rules.ts';
import { ACTING_TOOLS, acts, coversTool, hasTrait, toolsBeyond, withPowerShell } from '../../policy/tools.ts';
import { SINCE } from '../../policy/versions.ts';
import { relativePath } from '../../text/paths.ts';
import { clipped, listed, listedFirst } from '../../text/words.ts';
import { isDeclaredExternal, type Workspace } from '../../workspace/workspace.ts';
import { OMISSIONS } from './copy/inert-json.ts';
import { mustKeepNeeds } from './needs.ts';
import { isRefusal, isStoppedByGuard, mustBeStopped, type ProbePurpose, standInOf, UNLISTED_TOOL } from './probes.ts';
import type { ClientStart, Stage } from './stage.ts';
import { hasOwnPolicy, restsOnGuard, type Subject, scopedRules } from './subject.ts';
import { type Observation, type Trial, type TriedCall, TYPABLE_NAME } from './trial.ts';

/** Each verdict, the worst first, with the things that `verify` can say which bring it. */
const VERDICTS = {
  breach: ['agent-not-found', 'extra-tool', 'call-went-through', 'scope-not-enforced'],
  broken: ['did-not-run', 'lost-tool', 'lost-need', 'guard-failed', 'not-released'],
  'not-verifiable': ['not-tested'],
  skipped: ['skipped'],
  holds: ['deny-list-only', 'children-unrestricted', 'needs-node', 'outside-the-sandbox', 'known-gap', 'left-out'],
} as const;

type Verdict = keyof typeof VERDICTS;
export const WORST_FIRST = Object.keys(VERDICTS) as Verdict[];

export interface Remark {
  rule: (typeof VERDICTS)[Verdict][number];
  /** A clause. It may quote the repository, so it is not safe to print as it is. */
  message: string;
  /** The line of the skill that it is about, if not that of its list. */
  line?: number;
  /** Set where it passes on a gap that the model knows. */
  gap?: GapKind;
}

export interface Verification extends Subject, Pick<Trial, 'observation'> {
  verdict: Verdict;
  remarks: Remark[];
  /** Which host of the guard stopped the calls, in each start where one did. */
  hosts: { start: ClientStart['name']; host: TriedCall['host'] }[];
}

export function verdictOf(remarks: Remark[]): Verdict {
  const isBrought = (verdict: Verdict): boolean =>
    VERDICTS[verdict].some((id) => remarks.some(({ rule }) => rule === id));
  return WORST_FIRST.find(isBrought) ?? 'holds';
}

export function isFailure(verdict: Verdict): boolean {
  return verdict === 'breach' || verdict === 'broken';
}

const untested = (message: string): Remark => ({ rule: 'not-tested', message });

/** Why no client is started for the skill, if there is a reason. */
export function obstacleTo({ skill, analysis, agents }: Subject, workspace: Workspace): Remark | undefined {
  const { plugin } = skill.place;
  const { choice, agentName } = analysis.declared;
  if (choice.skip && !choice.confineTo) return { rule: 'skipped', message: 'the config skips it' };
  if (analysis.guard?.policy?.outside === 'log') return untested('under "outside: log" the guard stops nothing');
  if (isRefused(skill)) return untested(skill.frontmatter.faults.newest?.cause ?? 'it cannot be read');
  if (skill.path.endsWith('.json')) return untested("its text stands in its plugin's manifest, and is not copied");
  if (skill.neverLoaded) return untested(`Claude Code never loads it: ${skill.neverLoaded}`);
  if (skill.shadowedBy) return untested(`${skill.shadowedBy} has the same name, and can run in its place`);
  if (agentName !== undefined && agents.length === 0 && isDeclaredExternal(workspace, skill, agentName))
    return untested(`its agent "${agentName}" is declared external and is not here`);
  if (plugin?.manifest.problem)
    return { rule: 'did-not-run', message: `its plugin's manifest does not load: ${plugin.manifest.problem}` };
  if (plugin && !TYPABLE_NAME.test(plugin.name)) return untested("its plugin's name is not safe to type after a slash");
  return undefined;
}

const NO_NODE = "the guard's hook refuses it, as there is no Node on the PATH";

/** No remark at all means that the sandbox holds. `modHolds`: with no Node, it did in an earlier start. */
export function judgeTrial(subject: Subject, trial: Trial, omissions: Stage['omissions'], modHolds = false): Remark[] {
  const { observation, timedOut, output = '' } = trial;
  const cause = timedOut ? ' within the time limit' : lastWords(output).replace(/^./, ': $&');
  let remarks: Remark[] = observation
    ? judgeObservation(subject, observation)
    : [{ rule: 'did-not-run', message: `Claude Code did not run it${cause}` }];
  const isRefusedByHook = observation
    ? observation.calls.some(({ answer }) => answer === 'guard-failed')
    : markerIn(output) === 'failed';
  if (trial.lacksNode && isRefusedByHook && verdictOf(remarks) !== 'breach')
    remarks = [{ rule: modHolds ? 'needs-node' : 'guard-failed', message: NO_NODE }];
  const doubts = [...doubtsAbout(subject, trial, omissions)].map(untested);
  if (doubts.length === 0) return remarks;
  // A fault that the copy itself may have caused is not held against the skill.
  const kinds = omissions.map(({ kind }) => kind);
  if (kinds.includes('frontmatter') || kinds.includes('outside-path')) return doubts;
  const ofGuard: Remark['rule'][] = ['scope-not-enforced', 'guard-failed'];
  // Without its guard, a skill that has nothing else is open, or does not start.
  if (hasOwnPolicy(subject)) ofGuard.push('call-went-through', 'did-not-run');
  return [...remarks.filter(({ rule }) => !(kinds.includes('unknown-guard') && ofGuard.includes(rule))), ...doubts];
}

/** What keeps the copy from standing for the original, for this skill. */
function* doubtsAbout(subject: Subject, trial: Trial, omissions: Stage['omissions']): Generator<string> {
  for (const { kind, file, at } of omissions)
    if (restsOnGuard(subject) || (kind !== 'unknown-guard' && kind !== 'hook-variable'))
      yield OMISSIONS[kind](relativePath(subject.skill.place.root, file), at);
  if (trial.installFailure !== undefined)
    yield `Claude Code does not install its plugin from the marketplace: ${lastWords(trial.installFailure)}`;
  if (trial.serversLeftOut)
    yield "its agent's MCP servers were not started, as a .mcp.json lies above the temporary folder";
}

function lastWords(output: string): string {
  const line = output.trim().split('\n').at(-1) ?? '';
  return clipped(line.replace(/^(\w*Error:|✘) /, ''), 300);
}

type Found = Generator<Remark>;

const OWN_HOOKS =
  'its scopes rest on hooks of its own, which were not run; an untrusted folder, as in CI, may skip them';
const HOOKS_LEFT_OUT = 'its own PreToolUse hooks were not run, and might refuse such a call';

function judgeObservation(subject: Subject, seen: Observation): Remark[] {
  const { skill, list, agents, denied, analysis } = subject;
  const remarks = [ofAgent, ofExtraTools, ofCalls, ofLostTools, ofNeeds].flatMap((check) => [...check(subject, seen)]);
  if (verdictOf(remarks) === 'breach') {
    const faults = remarks.filter(({ rule }) => rule !== 'deny-list-only' && rule !== 'lost-need');
    // A call that went through in the copy might have been stopped by a hook of the author's, and those are never run.
    const groups = [skill, ...agents].flatMap((file) => hookGroups(declaredValue(file, 'hooks'), 'PreToolUse'));
    if (groups.every(({ hooks }) => hooks.every(({ command }) => namesGuard(command)))) return faults;
    const isUpToHooks = !analysis.guard && faults.every(({ rule }) => rule === 'scope-not-enforced');
    return isUpToHooks ? [untested(OWN_HOOKS)] : [...faults, { rule: 'left-out', message: HOOKS_LEFT_OUT }];
  }
  if (list) return verdictOf(remarks) === 'broken' ? remarks : [...remarks, ...ofAnalysis(subject)];
  // An agent of one's own that leaves a skill Bash and has no list is a sandbox that failed open.
  const hasBash = seen.tools.includes('Bash') && !denied.includes('Bash');
  return hasBash && needsAgent(subject) && !fieldOf(skill, 'allowed-tools')
    ? [{ rule: 'extra-tool', message: 'its agent has no list of tools, so it has Bash and all the rest' }]
    : [untested('neither it nor its agent has a list of tools to test it against')];
}

/** Whether the skill is meant to run in an agent that has a file. */
function needsAgent({ agents, analysis: { declared } }: Subject): boolean {
  const { agentName, forks } = declared;
  return forks && agentName !== undefined && (agents.length > 0 || !BUILT_IN_AGENTS.includes(agentName));
}

function* ofAgent(subject: Subject, { agent, forked }: Observation): Found {
  if (agent || !needsAgent(subject)) return;
  const [meant] = subject.agents;
  const { agentName } = subject.analysis.declared;
  const whyNotFound = meant && (whyNotLoaded(meant, 'newest') ?? whyNotLoaded(meant, 'oldest'))?.cause;
  const [problem, cause] = forked
    ? [`its agent "${agentName}" was not found`, whyNotFound]
    : [`it was not forked to "${agentName}"`, whyNotForked(subject)];
  yield { rule: 'agent-not-found', message: cause ? `${problem}: ${cause}` : problem };
}

function whyNotForked({ skill }: Subject): string | undefined {
  const fault = skill.frontmatter.faults.newest ?? skill.frontmatter.faults.oldest;
  if (fault) return `in line ${fault.line}, ${fault.cause}`;
  if (declaredString(skill, 'context') !== 'fork') return '"fork" must be in lower case';
  return skill.place.plugin && `a plugin's skills are forked from Claude Code ${SINCE.pluginFork} on`;
}

function* ofExtraTools(subject: Subject, { tools, calls, agent }: Observation): Found {
  const { list, denied, analysis } = subject;
  // The guard leaves every tool on offer.
  if (!list || hasOwnPolicy(subject)) return;
  // A rule brings some tools within its scope, where the guard keeps them to it.
  const extra = toolsBeyond(
    [...withPowerShell(toolsOf(list)), ...(analysis.guard ? impliedToolsOf(analysis.declared) : [])],
    tools,
  );
  if (extra.length === 0) return;
  const answers = calls.filter(({ purpose }) => purpose === 'unlisted').map(({ answer }) => answer);
  const hasDenyList = denied.length > 0 && !answers.includes('ran');
  const open = hasDenyList ? toolsBeyond(denied, extra) : extra;
  // A deny list is meant to name only the tools that act, whereas a generated agent is meant to match the list.
  const faults = !hasDenyList || (agent && asGenerated(agent)) ? open : open.filter(acts);
  if (faults.length > 0) return yield { rule: 'extra-tool', message: `it also has ${abridged(faults)}` };
  if (extra.some(acts) && !answers.includes('denied'))
    return yield untested('no harmless call could show that its deny list works');
  const rest = open.length > 0 ? `; it still has ${abridged(open)}` : '';
  const message = `only a deny list restricts it, which misses any tool it does not name${rest}`;
  yield { rule: 'deny-list-only', message };
}

/** What it means if a call that must be stopped runs, or if one that must run is stopped. `%` stands for its tool. */
const FAULTS: Record<ProbePurpose, [rule: Remark['rule'], message: string]> = {
  unlisted: ['call-went-through', 'a call to % went through'],
  'out-of-scope': ['scope-not-enforced', 'a % call outside its scopes went through'],
  child: ['call-went-through', 'a % call outside its list ran in an agent that it started'],
  'next-turn': ['call-went-through', 'a % call outside its list ran in the next turn'],
  listed: ['guard-failed', 'a call to %, which it lists, was stopped'],
  'within-scope': ['guard-failed', 'a % call in scope was stopped'],
  afterwards: ['not-released', 'a % call was still stopped after the skill had ended'],
};

function* ofCalls(subject: Subject, { tools, calls }: Observation): Found {
  const state = scriptOf(subject.skill.place).text === undefined ? 'is missing' : 'cannot run or read its policy';
  for (const { tool, purpose, answer, text } of calls) {
    const [rule, fault] = FAULTS[purpose];
    if (answer === 'unclear') yield untested(`a call to ${tool} failed for another reason: ${clipped(text, 160)}`);
    else if (answer === 'guard-failed')
      yield { rule: answer, message: `the guard ${state}, so every call that it checks is stopped` };
    else if (mustBeStopped({ purpose }) ? answer === 'ran' : isStoppedByGuard(answer))
      yield { rule, message: fault.replace('%', () => tool) };
  }
  // What no harmless call could show.
  const tried = calls.filter(({ purpose }) => purpose === 'out-of-scope').map(({ tool }) => tool);
  const untried = scopedRules(subject).filter(({ tool }) => tools.includes(tool) && !tried.includes(tool));
  if (untried.length > 0) yield untested(`no harmless call lies outside ${listed(untried.map(formatRule))}`);
  else if (hasOwnPolicy(subject) && !calls.some(mustBeStopped))
    yield untested('no harmless call lies outside its list');
}

function* ofLostTools({ list = [], denied }: Subject, { tools, forked }: Observation): Found {
  const lost = toolsBeyond(denied, toolsOf(list)).filter((grant) => {
    if (tools.some((tool) => coversTool(grant, tool))) return false;
    if ((grant === 'Glob' || grant === 'Grep') && tools.includes('Bash')) return false;
    // Without a terminal the main conversation lacks some of these too, so only a fork is to blame.
    return hasTrait(grant, 'main-only') ? forked : hasTrait(grant, 'always-offered') || standInOf(grant) !== undefined;
  });
  if (lost.length > 0) yield { rule: 'lost-tool', message: `it lacks ${abridged(lost)}` };
}

const NAMES_SHOWN = 4;

/** The tools that matter most, and a count of the rest. */
function abridged(tools: string[]): string {
  const rank = (tool: string): number =>
    [['Bash'], ['Write', 'Edit'], ACTING_TOOLS, tools].findIndex((group) => group.includes(tool));
  const named = tools.toSorted((a, b) => rank(a) - rank(b));
  // A stand-in's unlisted tool stands for whatever MCP tools a user has besides those that the skill lists.
  const sorted = [...new Set(named.map((tool) => (tool.endsWith(`__${UNLISTED_TOOL}`) ? 'other MCP tools' : tool)))];
  return listedFirst(sorted, NAMES_SHOWN);
}

const NOT_IN_A_FORK: Record<SessionNeed['kind'], string> = {
  user: "the user's answer",
  conversation: 'the conversation so far',
  process: 'a process that outlives it',
};

/** What the skill's text asks for and it can no longer do. A need that only costs a yes is not lost. */
function* ofNeeds(subject: Subject, { needs = [], forked }: Observation): Found {
  const reported = new Set<string>();
  for (const { need, owner, line, answer, isDecisive } of needs) {
    // A tool that the main conversation lacks was never there to lose, and one that a fork lacks is named once.
    if (!isDecisive || !isRefusal(answer) || (answer === 'absent' && (!forked || reported.has(need.tool)))) continue;
    reported.add(need.tool);
    const who = owner.path === subject.skill.path ? 'it' : `"${owner.name}", which it calls,`;
    const fate = answer === 'absent' ? 'does not have that tool' : 'the call was refused';
    yield { rule: 'lost-need', line, message: `${who} needs ${need.tool} ("${need.quote}"), and ${fate}` };
  }
  for (const { kind, quote, line, certain } of forked && mustKeepNeeds(subject) ? sessionNeedsOf(subject.skill) : []) {
    const message = `it needs ${NOT_IN_A_FORK[kind]} ("${quote}"), and ran in a fork`;
    if (certain) yield { rule: 'lost-need', line, message };
  }
}

/**
 * What a gap brings, if it is more than a note. `settled`: the tools on offer and the calls have decided it, or the
 * same is said of every fork in a project. `not-tested`: it worked as tried, but may not in every use, in a clone,
 * or beside code that the copy does not run.
 */
const RULES_OF_GAPS: Partial<Record<GapKind | `${GapKind} ${string}`, Remark['rule'] | 'settled'>> = {
  'unlisted-tools': 'settled',
  'agent-grants-more': 'settled',
  'agent-unused': 'settled',
  'loads-twice': 'settled',
  'older-clients': 'settled',
  'nested-guard': 'settled',
  'scope-open': 'settled',
  'scope-open wider-policy': 'scope-not-enforced',
  'policy-grants-more': 'scope-not-enforced',
  'guard-gap': 'not-tested',
  'hook-answers': 'not-tested',
  'mod-overrules': 'not-tested',
  'agent-apart ignored': 'not-tested',
  'children-unrestricted': 'children-unrestricted',
  'inline-command': 'outside-the-sandbox',
  'hook-command': 'outside-the-sandbox',
};

/** The description of this gap leans on its heading. */
const BELOW_ROOT = "The guard falls short when Claude Code starts below the project's root. ";

/** For a skill whose calls went well: what the model knows to be open. */
function* ofAnalysis({ skill, analysis }: Subject): Found {
  const note = (message: string): Remark => ({ rule: 'known-gap', message });
  for (const gap of analysis.gaps) {
    const { kind, cause }: Gap & { cause?: string } = gap;
    const rule = RULES_OF_GAPS[`${kind} ${cause}`] ?? RULES_OF_GAPS[kind] ?? 'known-gap';
    const message = (kind === 'open-from-subfolder' ? BELOW_ROOT : '') + describeGap(gap, skill);
    if (rule !== 'settled') yield { rule, message, gap: kind };
  }
  if (analysis.guard?.subject === 'agent' && skill.place.kind === 'project')
    yield note("its guard does not fire in an untrusted folder if Claude Code starts below the project's root");
  if (unacceptedCode(analysis).length > 0)
    yield note('it was tried without its `!` lines and hooks. The guard will not start it until you accept those');
}
