import path from 'node:path';
import { cached, groupBy } from '../base/collections.ts';
import { approvingMode, type LoadFault, whyNotLoaded } from '../claude/agents.ts';
import { declaredString, type FrontmatterFault, lineOf } from '../claude/frontmatter.ts';
import { firesFor, type HookGroup } from '../claude/hooks.ts';
import { positionInBase } from '../claude/layout.ts';
import { agentsThatPreload, isOfOtherPlugin, type Routing } from '../claude/routing.ts';
import type { Agent, Place, Skill } from '../claude/types.ts';
import { canRunAnything, isGuardable, rulesBeyond } from '../policy/covers.ts';
import { formatRule, parseRules, type Rule, toolsOf } from '../policy/rules.ts';
import { ACTING_TOOLS, isMcpTool, reachesFork, toolsBeyond, toolsWith, withPowerShell } from '../policy/tools.ts';
import { CLIENTS, firstToRead } from '../policy/versions.ts';
import { isWithin, relativeIfWithin, relativePath } from '../text/paths.ts';
import { clipped, count, listed } from '../text/words.ts';
import { type Answerer, answeringGroups, isMetIn } from '../workspace/answerers.ts';
import type { Exclusion } from '../workspace/checkout.ts';
import { isInTree } from '../workspace/places.ts';
import { agentIndexOf, homeOf, isDeclaredExternal, type Workspace } from '../workspace/workspace.ts';
import {
  type Access,
  agentStartersOf,
  type Bindings,
  bindsChildren,
  canUse,
  impliedTools,
  isGuarded,
  isOnlyLogged,
  runningWhatIsWritten,
  stopsCalls,
  unlistedTools,
} from './access.ts';
import type { Declaration } from './declaration.ts';
import { type GuardBinding, guardGap, openingFlawOf, whyNoGuard } from './mechanisms/guard.ts';
import { isForeignCode } from './mechanisms/guard-files.ts';
import { hasSkillHook, skillHookObstacle } from './mechanisms/hooks.ts';
import { policiesOf } from './mechanisms/policies.ts';
import { whyNotEdited } from './obstacles.ts';
import { hookCommands, inlineCommandsOf, type OutsideCommand } from './outside-commands.ts';

/** The kinds are part of the JSON. */
export type GapKind = keyof typeof CATALOGUE;
/** What is known about a gap is what its entry needs in order to describe it. */
type DetailsOf<Kind extends GapKind> = (typeof CATALOGUE)[Kind] extends CatalogueEntry<infer Details> ? Details : never;
/** A gap is about a key of the skill's frontmatter, or else about a line. */
export type GapOf<Kind extends GapKind> = {
  [Each in Kind]: { kind: Each; at: string | number } & DetailsOf<Each>;
}[Kind];
/** A way in which a skill can do more than its list says. */
export type Gap = GapOf<GapKind>;
export type OpenScopeCause = keyof typeof OPEN_SCOPE_CAUSES;

interface CatalogueEntry<Details> {
  /** The heading under which a report counts them. */
  title: string;
  /** Whether something else may run, so that a skill with this gap is never called confined. */
  isWayOut?: boolean;
  describe: (gap: Details, skill: Skill) => string;
}

const OPEN_SCOPE_CAUSES = {
  'no-fork': 'only the guard enforces scopes, and it is not set up for this skill',
  'turned-off': 'the guard is turned off',
  'cannot-install': 'the guard cannot be installed',
  'no-guard': 'no guard checks the calls of its agent',
  'only-logged': 'under "outside: log" the guard stops nothing',
  'unknown-scope': 'the guard knows no scopes for this tool',
  'wider-policy': "the guard's policy allows more",
};

const SUBFOLDER_CAUSES = {
  'own-hooks': 'It has hooks of its own, so ours is not added to its frontmatter.',
  forks: 'It forks, and a hook in its frontmatter would not fire there.',
  guide: 'A hook in its frontmatter could not tell whether you typed it.',
  'not-editable': 'Its file is not edited, so it cannot carry the hook itself.',
  elsewhere:
    'It lies in a subfolder, behind a link or in a plugin too, so a hook in its frontmatter would not find the guard.',
  'hook-missing': 'The hook in its frontmatter is missing or was edited. Run "skill-migrate".',
  children: 'Its own calls are still checked there, but not those of the agents that it starts.',
};

type UnloadedAgent = { agent: Agent; fault: LoadFault };

/** Every gap that any command can report, in the order of a report's headings. `findGaps` yields them. */
const CATALOGUE = {
  'only-logged': {
    title: 'Skills whose calls are only logged, so that nothing is stopped',
    isWayOut: true,
    describe: () => 'Under "outside: log" the guard records the calls outside its list, and stops none of them.',
  },
  'unlisted-tools': {
    title: 'Skills that can use tools which they do not list',
    isWayOut: true,
    describe: ({ tools }: { tools: string[] }) => `It can still use ${listed(tools)}.`,
  },
  'children-unrestricted': {
    title: 'Children unrestricted: the agents that these skills start keep their own tools',
    isWayOut: true,
    describe: ({ through }: { through: string; tools: string[] }) =>
      `It grants ${through}, and its list does not bind the agents that it starts. "children: list" changes that.`,
  },
  'scope-open': {
    title: 'Scopes that grant the whole tool',
    isWayOut: true,
    describe: ({ rules, cause }: { rules: Rule[]; cause: OpenScopeCause }, { place }) =>
      `${rules.map(formatRule).join(', ')}: open, as ${whyScopeIsOpen(cause, place)}.`,
  },
  'scope-runs-anything': {
    title: 'Scopes that can still run any program',
    describe: ({ rules, isByWriting }: { rules: Rule[]; isByWriting?: boolean }) =>
      `${listed(rules.map(formatRule))} can run ${isByWriting ? 'a file that the skill can write, and so any code' : 'any program'}.`,
  },
  'bare-bash': {
    title: 'Bare Bash, which can do whatever the other tools can',
    describe: () => 'It may run any command. "skill-migrate suggest" proposes scopes.',
  },
  'policy-grants-more': {
    title: 'Policies that allow more than the skill lists',
    isWayOut: true,
    describe: ({ rules }: { rules: Rule[] }) => `The guard also lets it use ${listed(rules.map(formatRule))}.`,
  },
  'guide-unbound': {
    title: 'Skills that are restricted only when you type them',
    isWayOut: true,
    describe: () => 'When Claude loads it during other work, its list binds nothing. "when: always" changes that.',
  },
  'open-from-subfolder': {
    title: "Skills that the guard misses when Claude Code starts below the project's root",
    isWayOut: true,
    describe: ({ cause }: { cause: keyof typeof SUBFOLDER_CAUSES }) => SUBFOLDER_CAUSES[cause],
  },
  'mcp-open': {
    title: 'Deny lists that leave other MCP tools on',
    describe: () => 'It lists an MCP tool, so its deny list must leave every MCP tool on.',
  },
  'guard-gap': {
    title: 'Cases in which the guard does not fire',
    isWayOut: true,
    describe: ({ place }: { place: Place }) =>
      guardGap(place) ?? 'A hook that runs the guard is missing or was edited. "skill-migrate check" says which.',
  },
  'hook-answers': {
    title: 'Guarded calls that a PermissionRequest hook can approve in your place',
    isWayOut: true,
    describe: ({ by }: { by: Answerer[] }, { place }) =>
      `A PermissionRequest hook in ${filesOf(by, place)} can say yes for you when the guard asks. "outside: refuse" holds against it.`,
  },
  'mod-overrules': {
    title: 'Guarded calls that another mod can approve',
    isWayOut: true,
    describe: ({ by }: { by: Answerer[] }, { place }) =>
      `The mod in ${filesOf(by, place)} can approve any call, also one that the guard refuses.`,
  },
  'nested-guard': {
    title: 'Nested skills, whose guard an untrusted folder can skip',
    describe: (_: unknown, { place }) =>
      `Its scopes are open if Claude Code starts below ${path.basename(place.root)}/ in an untrusted folder.`,
  },
  shadowed: {
    title: 'Skills and agents that another of the same name overrides',
    isWayOut: true,
    describe: ({ by, what }: { by: string; what: 'skill' | 'agent' }, { place }) =>
      what === 'skill'
        ? `${by} has the same name, and can run in its place.`
        : `${relativeIfWithin(place.root, by)} has its agent's name, and wins where it is nearer.`,
  },
  'agent-apart': {
    title: 'Agents and hooks that may not travel with their skills',
    describe: ({ cause, exclusions }: { cause: 'no-repository' | 'ignored'; exclusions: Exclusion[] }, { place }) =>
      cause === 'ignored'
        ? `Git ignores what restricts it, so a clone is open. ${linesToAdd(exclusions, place)}`
        : `With no git repository to go by, its agent goes to ${place.agentsDir}. If it belongs to a project of its own, migrate that one.`,
  },
  'not-linked': {
    title: 'Linked skills whose restriction stays on this machine',
    describe: ({ parts }: { parts: string[] }) =>
      `It is linked into the Claude home, unlike ${listed(parts)}, so a clone is open until you run "skill-migrate --user" there.`,
  },
  'left-by-installer': {
    title: 'Skills that `npx skills add` installs without their restriction',
    describe: () =>
      'Your README offers "npx skills add", which copies only its folder, without agents or hooks. Tell those who install it to run skill-migrate.',
  },
  'linked-from-home': {
    title: 'Skills that your Claude home loads too, without their restriction',
    isWayOut: true,
    describe: ({ link }: { link: string }) =>
      `Through ${link} it is a personal skill too, which the guard and agents here do not bind. Run "skill-migrate --user".`,
  },
  preloaded: {
    title: "Skills that an agent's `skills` loads without their restriction",
    describe: ({ agents }: { agents: Agent[] }) =>
      `Its list does not bind the agents that preload it: ${clipped(listed(agents.map((agent) => path.basename(agent.path, '.md'))), 120)}.`,
  },
  'agent-in-other-plugin': {
    title: "Skills that run in another plugin's agent",
    isWayOut: true,
    describe: ({ name, agent }: { name: string; agent: Agent }) =>
      `"${name}" is found only where the plugin ${agent.plugin?.name} is installed too.`,
  },
  'inline-command': {
    title: '`!` lines, which run before the skill starts and outside any sandbox',
    isWayOut: true,
    describe: ({ commands }: { commands: OutsideCommand[] }) =>
      `${count(commands.length, '`!` line')}, beginning with: ${clipped(commands[0]?.command ?? '', 80)}`,
  },
  'hook-command': {
    title: 'Hooks, which run outside any sandbox',
    isWayOut: true,
    describe: (_: { commands: OutsideCommand[] }) => 'Its hooks run their commands outside the sandbox.',
  },
  'calls-skills': {
    title: 'Skills that may call other skills, whose `!` lines and agents are their own',
    describe: () => 'It may call other skills, whose `!` lines run outside its sandbox.',
  },
  'agent-grants-more': {
    title: 'Agents that grant more than the skill lists',
    isWayOut: true,
    // `undenied` are those that the skill's deny list leaves.
    describe: ({ name, tools }: { name: string; tools: string[] | 'all'; undenied: string[] }) =>
      `The agent "${name}" also grants ${tools === 'all' ? 'tools that the list lacks, Bash among them' : listed(tools)}.`,
  },
  'agent-approves-calls': {
    title: 'Agents that approve their own calls',
    isWayOut: true,
    describe: ({ mode }: { mode: string }) =>
      `Its agent has "permissionMode: ${mode}", so calls can run that you would be asked about.`,
  },
  'agent-unused': {
    title: 'An `agent` that does nothing',
    describe: ({ name, forks, unloaded }: { name: string; forks: boolean; unloaded?: UnloadedAgent }) => {
      if (!forks) return `"agent: ${name}" does nothing without "context: fork".`;
      const hint = unloaded
        ? ` Claude Code does not load ${path.basename(unloaded.agent.path)}: ${unloaded.fault.cause}.`
        : '';
      return `No agent answers to "${name}" here.${hint}`;
    },
  },
  'loads-twice': {
    title: 'Skills that load in two places and are forked for one',
    isWayOut: true,
    describe: ({ place }: { place: Place }) =>
      `Loaded as a ${place.kind} skill, it does not find its agent and has only the deny list.`,
  },
  'older-clients': {
    title: 'Frontmatter that older Claude Code releases read differently',
    describe: ({ fault }: { fault: FrontmatterFault }) =>
      `It needs Claude Code ${firstToRead(fault.kind)}. On ${CLIENTS.oldest} it gets every tool, as ${fault.cause}.`,
  },
} satisfies Record<string, CatalogueEntry<never>>;

export const GAPS: { [Kind in GapKind]: CatalogueEntry<GapOf<Kind>> } = CATALOGUE;

export function describeGap<Kind extends GapKind>(gap: GapOf<Kind>, skill: Skill): string {
  return GAPS[gap.kind].describe(gap, skill);
}

export function lineOfGap({ at }: Gap, skill: Skill): number {
  return typeof at === 'string' ? lineOf(skill, at) : at;
}

function linesToAdd(exclusions: readonly Exclusion[], { root }: Place): string {
  const byFile = groupBy(exclusions, ({ file }) => relativePath(root, file.path));
  const lines = (some: Exclusion[]): string => listed([...new Set(some.map(({ lineToAdd }) => `"${lineToAdd}"`))]);
  return [...byFile].map(([file, some]) => `Add ${lines(some)} to ${file}.`).join(' ');
}

function filesOf(answerers: readonly Answerer[], place: Place): string {
  return listed([...new Set(answerers.map(({ file }) => relativeIfWithin(place.root, file.path)))]);
}

/** The cause as a clause. */
export function whyScopeIsOpen(cause: OpenScopeCause, place: Place): string {
  return (cause === 'cannot-install' && whyNoGuard(place)) || OPEN_SCOPE_CAUSES[cause];
}

// Finding the gaps. Each function looks at one part of what binds the skill.

/** What the gaps are worked out from. */
export interface Facts extends Bindings {
  declared: Declaration;
  access: Access;
  children: Access;
}

type Found = Generator<Gap>;

export function findGaps(facts: Facts, workspace: Workspace, routing: Routing): Gap[] {
  // Any other gap would suggest that the rest holds.
  if (isOnlyLogged(facts)) return [{ kind: 'only-logged', at: 'allowed-tools' }];
  return [
    ...inHooks(facts),
    ...(facts.guard?.subject === 'skill' ? inPolicy(facts, facts.guard) : inScopes(facts)),
    ...inAnswers(facts, workspace),
    ...inAgent(facts, workspace, routing),
    ...inTools(facts),
    ...inSurroundings(facts, workspace),
    ...inCopies(facts, workspace),
  ];
}

function* inHooks({ declared: { skill }, fork, guard }: Facts): Found {
  if (!fork && !guard) return;
  const commands = [
    ...hookCommands(skill, 'hook'),
    ...(!fork || fork.generated || fork.agent.plugin ? [] : hookCommands(fork.agent, "agent's hook")),
  ];
  if (commands.length > 0) yield { kind: 'hook-command', at: 'hooks', commands };
}

function* inPolicy({ declared: { skill, list, choice, forks }, access }: Facts, guard: GuardBinding): Found {
  const at = 'allowed-tools';
  const { place, policy } = guard;
  if (openingFlawOf(guard)) return yield { kind: 'guard-gap', at, place };
  const wider = list ? rulesBeyond(list, parseRules(policy?.allow)) : [];
  if (wider.length > 0) yield { kind: 'policy-grants-more', at, rules: wider };
  const unknown =
    list?.filter((rule) => rule.scope !== undefined && !isGuardable(rule) && canUse(access, rule.tool)) ?? [];
  if (unknown.length > 0) yield { kind: 'scope-open', at, rules: unknown, cause: 'unknown-scope' };
  if (policy?.typedOnly) yield { kind: 'guide-unbound', at };
  if (![place, ...skill.otherPlaces].some(({ kind }) => kind === 'project') || (hasWorkingHook(skill) && !forks))
    return;
  const cause = forks ? 'forks' : skillHookObstacle(skill, policy ?? {}, !whyNotEdited(skill, choice));
  yield { kind: 'open-from-subfolder', at, cause: cause ?? 'hook-missing' };
}

/** A hook that came with a copy of the skill finds no guard from behind a link. */
export const hasWorkingHook = (skill: Skill): boolean => hasSkillHook(skill) && skill.path === skill.loadedAt;

function* inScopes({ declared, guard, access }: Facts): Found {
  const { list = [], skill, choice, earlier, wasForked } = declared;
  const scoped = list.filter(({ tool, scope }) => scope !== undefined && canUse(access, tool));
  if (scoped.length === 0) return;
  const open = (rules: Rule[], cause: OpenScopeCause): Gap[] =>
    rules.length > 0 ? [{ kind: 'scope-open', at: 'allowed-tools', rules, cause }] : [];
  if (access.allowed === 'all') return yield* open(scoped, 'no-fork');
  if (!guard?.storedAt) {
    if (choice.guard === false || earlier?.stamp.unguarded) return yield* open(scoped, 'turned-off');
    if (!scoped.some(isGuardable)) return yield* open(scoped, 'unknown-scope');
    return yield* open(scoped, wasForked && whyNoGuard(skill.place) ? 'cannot-install' : 'no-guard');
  }
  if (guard.policy?.outside === 'log') return yield* open(scoped, 'only-logged');
  const wider = rulesBeyond(list, parseRules(guard.policy?.allow)).filter(({ tool }) => toolsOf(scoped).includes(tool));
  const unknown = scoped.filter((rule) => !isGuardable(rule));
  yield* [...open(wider, 'wider-policy'), ...open(unknown, 'unknown-scope')];
  if (openingFlawOf(guard)) yield { kind: 'guard-gap', at: 'allowed-tools', place: guard.place };
}

/** A skill's hooks stay on in the main conversation once it has run, so they answer for later skills too. */
const answerersIn = cached(({ answerers, skills }: Workspace): Answerer[] => [
  ...answerers.filter(({ modules }) => modules?.some(isForeignCode) ?? true),
  ...skills.flatMap((skill) => (skill.neverLoaded ? [] : answerersOf(skill, skill.place))),
]);

function answerersOf(file: Skill | Agent, place?: Place): Answerer[] {
  const groups = answeringGroups(file.frontmatter.read.newest?.hooks);
  const only = place?.kind === 'user' || place?.installation ? undefined : place;
  return groups.length > 0 ? [{ file, line: lineOf(file, 'hooks'), groups, only }] : [];
}

/** A hook is heard only where the guard asks, and a mod has the last word on every call. */
function* inAnswers({ declared: { skill }, fork, guard, access }: Facts, workspace: Workspace): Found {
  if (!guard?.policy || !stopsCalls(guard)) return;
  const isHeard = (answerer: Answerer): boolean =>
    isMetIn(skill.place, answerer) && !(fork && 'frontmatter' in answerer.file);
  const all = [
    ...answerersIn(workspace).filter(isHeard),
    ...(fork && !fork.agent.plugin ? answerersOf(fork.agent) : []),
  ];
  if (all.length === 0) return;
  const at = 'allowed-tools';
  const mods = all.filter(({ groups }) => !groups);
  if (mods.length > 0) yield { kind: 'mod-overrules', at, by: mods };
  if (guard.policy.outside !== 'ask') return;

  const rules = parseRules(guard.policy.allow);
  const whole = toolsOf(rules.filter(({ scope }) => scope === undefined));
  // A fork has no tool but those of its list.
  const hasEveryTool = !fork || fork.tools === 'all';
  const offered = hasEveryTool
    ? [...ACTING_TOOLS, ...toolsWith('scoped')]
    : toolsOf(rules).filter((tool) => canUse(access, tool));
  const isAsked = (group: HookGroup): boolean =>
    (hasEveryTool && /mcp__/.test(group.matcher ?? '')) ||
    toolsBeyond(whole, offered).some((tool) => firesFor(group, tool));
  const hooks = all.filter(({ groups }) => groups?.some(isAsked));
  if (hooks.length > 0) yield { kind: 'hook-answers', at, by: hooks };
}

function* inAgent(facts: Facts, workspace: Workspace, { kind }: Routing): Found {
  const { declared, fork, guard, denyList } = facts;
  const { skill, list, agentName: name, agent } = declared;
  if (name === undefined) return;
  const mode = approvingMode(fork?.values);
  if (mode !== undefined) yield { kind: 'agent-approves-calls', at: 'agent', mode };
  if (kind === 'agent' && agent && isOfOtherPlugin(agent, skill) && !isDeclaredExternal(workspace, skill, name)) {
    yield { kind: 'agent-in-other-plugin', at: 'agent', name, agent };
    if (!fork) return;
  }
  if (kind === 'inline' || kind === 'not-found') {
    const fault = agent && whyNotLoaded(agent, 'newest');
    yield { kind: 'agent-unused', at: 'agent', name, forks: kind !== 'inline', unloaded: fault && { agent, fault } };
  } else if (list && !isGuarded(facts)) {
    const meant = [...withPowerShell(toolsOf(list)), ...(guard?.policy ? impliedTools(list) : [])];
    const tools =
      !fork || fork.tools === 'all' ? 'all' : toolsBeyond(meant, fork.tools).filter((tool) => reachesFork(tool));
    const undenied = tools === 'all' ? [] : toolsBeyond(denyList?.denied ?? [], tools);
    if (tools.length > 0) yield { kind: 'agent-grants-more', at: 'agent', name, tools, undenied };
  }
}

function* inTools(facts: Facts): Found {
  const { declared, guard, access, children } = facts;
  const { skill, list, allowsAll } = declared;
  const at = 'allowed-tools';
  const isRestricted = access.allowed !== 'all';
  const isMeant = (tool: string): boolean => (list ? list.some((rule) => rule.tool === tool) : isRestricted);
  const unlisted = list && !isRestricted ? unlistedTools(list, access) : [];
  if (unlisted.length > 0) yield { kind: 'unlisted-tools', at, tools: unlisted };
  const through = agentStartersOf(access, facts).find(isMeant);
  if (through && bindsChildren(guard)) {
    if (skill.place.kind === 'project') yield { kind: 'open-from-subfolder', at, cause: 'children' };
  } else if (through && !allowsAll) {
    const tools = unlistedTools(access.allowed === 'all' ? (list ?? []) : access.allowed, children);
    yield { kind: 'children-unrestricted', at, through, tools };
  }
  if (!isRestricted && list?.some(({ tool }) => isMcpTool(tool))) yield { kind: 'mcp-open', at };
  if (isMeant('Skill') && canUse(access, 'Skill')) yield { kind: 'calls-skills', at };
  const commands = inlineCommandsOf(skill);
  if (commands[0]) yield { kind: 'inline-command', at: commands[0].line, commands };
  if (list?.some((rule) => formatRule(rule) === 'Bash') && canUse(access, 'Bash')) yield { kind: 'bare-bash', at };
  const broad = (guard && list?.filter(canRunAnything)) ?? [];
  if (broad.length > 0 && canUse(access, 'Bash')) yield { kind: 'scope-runs-anything', at, rules: broad };
  const running = guard && broad.length === 0 && access.allowed !== 'all' ? runningWhatIsWritten(access.allowed) : [];
  if (running.length > 0) yield { kind: 'scope-runs-anything', at, rules: running, isByWriting: true };
}

function* inSurroundings({ declared, fork, guard, denyList }: Facts, workspace: Workspace): Found {
  const { skill, agentName = '' } = declared;
  const { place, otherPlaces, shadowedBy, frontmatter } = skill;
  const other =
    fork && guard?.subject !== 'skill' && otherPlaces.find(({ plugin }) => plugin?.name !== fork.agent.plugin?.name);
  if (other) yield { kind: 'loads-twice', at: 1, place: other };
  if (shadowedBy) yield { kind: 'shadowed', at: 1, by: shadowedBy, what: 'skill' };
  // A project's agent wins over a personal one, and over one further up.
  const isPersonal = fork?.agent.kind === 'user' && place.kind === 'user';
  const isRival = (agent: Agent): boolean =>
    agent.kind === 'project' &&
    (isPersonal ? !whyNotLoaded(agent, 'newest') : agent.path !== fork?.agent.path && isWithin(place.root, agent.path));
  const isGenerated = fork?.generated && place.kind === 'project';
  const rival = isPersonal || isGenerated ? agentIndexOf(workspace).get(agentName)?.find(isRival) : undefined;
  if (rival) yield { kind: 'shadowed', at: 'agent', by: rival.path, what: 'agent' };
  if (isGenerated) {
    const isNested = !isWithin(place.base, skill.loadedAt);
    if (isNested && guard) yield { kind: 'nested-guard', at: 'agent' };
    if (isNested && !place.isRepository) yield { kind: 'agent-apart', at: 1, cause: 'no-repository', exclusions: [] };
  }
  const agents = fork || guard || denyList ? agentsThatPreload(skill, workspace.agents) : [];
  const others = agents.filter((agent) => agent.path !== fork?.agent.path);
  if (others.length > 0) yield { kind: 'preloaded', at: 1, agents: others };
  const fault = frontmatter.faults.oldest;
  const { context, agent } = frontmatter.read.oldest ?? {};
  if (fork && fault && (context !== 'fork' || agent !== agentName))
    yield { kind: 'older-clients', at: fault.line, fault };
}

/** Wherever the skill's file gets without the others: through git, a link or an installer. */
function* inCopies({ declared: { skill }, fork, guard }: Facts, workspace: Workspace): Found {
  if (!fork && !guard) return;
  const { place, personalLink: link } = skill;
  const { checkout } = workspace;
  const { guardFiles = [], hookSettings } = guard?.place ?? {};
  const files = [fork?.agent, guard?.storedAt?.file, ...guardFiles, hookSettings].flatMap((file) =>
    file?.text !== undefined && isInTree(place, file.path) ? file.path : [],
  );
  const exclusions = files.flatMap(checkout.exclusionsOf);
  if (exclusions.length > 0 && checkout.exclusionsOf(skill.path).length === 0)
    yield { kind: 'agent-apart', at: 1, cause: 'ignored', exclusions };

  const isLinked = place.linked.some((part) => isWithin(part, skill.path));
  const unlinked = isLinked ? files.filter((file) => isWithin(place.root, file)) : [];
  const parts = [...new Set(unlinked.map((file) => `"${relativePath(place.root, file).split('/')[0]}"`))];
  if (parts.length > 0) yield { kind: 'not-linked', at: 1, parts };

  const home = homeOf(workspace);
  const personal = link && positionInBase(home.base, link);
  if (personal && !personal.neverLoaded && !policiesOf(home).has(personal.id))
    yield { kind: 'linked-from-home', at: 1, link };

  // The installer passes over a skill with no `name`, and one that it has put there itself.
  const isOffered = place.isPublished && !place.installation && skill.kind === 'skill' && !skill.lockFile;
  if (isOffered && declaredString(skill, 'name')) yield { kind: 'left-by-installer', at: 1 };
}
