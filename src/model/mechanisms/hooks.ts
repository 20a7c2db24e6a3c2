// The guard's hooks in settings and frontmatter: how they are found, added and taken out.
import { isDeepStrictEqual } from 'node:util';
import { cachedByText } from '../../base/collections.ts';
import { declaredValue, fieldsOf } from '../../claude/frontmatter.ts';
import { addField, removeField } from '../../claude/frontmatter-edits.ts';
import { type HookGroup, hookGroups, modulesIn } from '../../claude/hooks.ts';
import type { Skill } from '../../claude/types.ts';
import { type AgentTerms, agentPolicyLine, type SkillTerms, type Terms } from '../../policy/formats.ts';
import { CODE_FILE, SCRIPT_PATH, SHELL_PATH } from '../../policy/guard-layout.ts';
import {
  agentCommand,
  BASES,
  CALL_EVENTS,
  flowHooks,
  OWN_EVENTS,
  ownCommand,
  ownHooks,
  sharedCommand,
  type Wire,
} from '../../policy/hook-commands.ts';
import { parseRules, toolsOf } from '../../policy/rules.ts';
import { hasTrait } from '../../policy/tools.ts';
import type { Change, Splice } from '../../text/edits.ts';
import { appendJson, parseJson, pruneJson, valueAt } from '../../text/json.ts';
import { isWithin } from '../../text/paths.ts';
import { isRecord, type Values } from '../../text/yaml.ts';
import { fileInPlace } from './policies.ts';

export function commandGroup(command: string, matcher?: string | false): HookGroup {
  return { ...(matcher && { matcher }), hooks: [{ type: 'command', command }] };
}

/** Whether a command runs the guard or once did, as written or edited. */
export function namesGuard(command: unknown): boolean {
  return typeof command === 'string' && (command.includes(SCRIPT_PATH) || command.includes(SHELL_PATH));
}

const AGENT_FILE = /\/agents\/([\w.:-]+)\.md"/;

/** Whether a command is exactly as a release writes it, so that it runs nothing but the guard. */
export const isGuardCommand = cachedByText((command): boolean => {
  const agent = AGENT_FILE.exec(command)?.[1];
  const commandFile = /\/(commands\/[\w./-]+\.md)"/.exec(command)?.[1];
  const wires = Object.keys(BASES) as Wire[];
  const shared = () => wires.flatMap((wire) => EVENTS.sessions.flatMap((event) => sharedCommand(wire, event)));
  const ours = agent ? agentCommand(agent) : [...ownCommand(commandFile), ...(commandFile ? [] : shared())];
  return ours.includes(command) || isReleasedCommand(command);
});

/** Names go into shell commands unquoted, so only these may have a guard. */
export const GUARDABLE_NAME = /^[A-Za-z0-9][\w.:-]*$/;

/** Whether a group is one of ours, from this release or another, as written or edited. */
export function mentionsGuard(group: HookGroup): boolean {
  return group.hooks.length > 0 && group.hooks.every((hook) => namesGuard(hook.command));
}

// The hooks that release 0.1.0 wrote. They still work with today's script, and are recognised so as to be upgraded.

export const RELEASED_MATCHER =
  'Bash|Monitor|PowerShell|Read|Grep|Glob|Edit|MultiEdit|Write|NotebookEdit|WebFetch|Skill|Agent|Task';

function runScript(argument: string): string {
  const watchdog = '(sleep 20; kill -9 $p) >/dev/null 2>&1 3<&- &';
  return `v=$(exec 3<&0; node "$g"${argument} <&3 & p=$!; ${watchdog} wait $p; kill $! 2>/dev/null); [ "$v" = pass ]`;
}

export function releasedAgentCommand(name: string): string {
  const findProject = `d=$CLAUDE_PROJECT_DIR; until [ -f "$d/.claude/agents/${name}.md" ] || [ "$d" = "\${d%[/\\\\]*}" ]; do d=\${d%[/\\\\]*}; done`;
  const orHome = `d=$d/.claude; [ -f "$d/agents/${name}.md" ] || d=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}`;
  return `${findProject}; ${orHome}; g=$d/${SCRIPT_PATH}; ${runScript(` ${name}`)} || exit 2`;
}

export function releasedSharedCommand(kind: 'project' | 'plugin', agentNames: readonly string[]): string {
  const patterns = agentNames.map((name) => `*'"agent_type":"${name}"'*`);
  const run = `g="${BASES[kind]}/${SCRIPT_PATH}"; printf %s "$i" | { ${runScript('')}; } || exit 2`;
  return `i=$(cat); case $i in ${patterns.join('|')}) ${run};; esac`;
}

/** The agents for which such a shared hook fires. */
function agentsNamedIn(command: string): string[] {
  return [...command.matchAll(/"agent_type":"([\w.:-]+)"/g)].map(([, name = '']) => name);
}

function isReleasedCommand(command: string): boolean {
  const agent = AGENT_FILE.exec(command)?.[1];
  if (agent) return command === releasedAgentCommand(agent);
  const agents = agentsNamedIn(command);
  return command === releasedSharedCommand('project', agents) || command === releasedSharedCommand('plugin', agents);
}

/**
 * `calls` is enough for generated agents. `sessions` also follows skills and children through a conversation, and is
 * kept for where it is needed, since the oldest clients reject a whole settings file for an event that they do not know.
 */
export type Reach = 'calls' | 'sessions';

const OF_TURNS = ['UserPromptExpansion', 'UserPromptSubmit', 'SubagentStart', 'Stop'];
const EVENTS: Record<Reach, string[]> = {
  calls: [...CALL_EVENTS, 'SessionEnd'],
  sessions: [...CALL_EVENTS, ...OF_TURNS, 'SessionStart', 'SessionEnd'],
};
const EARLIER_EVENTS: Record<Reach, string[]> = {
  calls: ['PreToolUse'],
  sessions: ['PreToolUse', 'PostToolUse', ...OF_TURNS, 'SessionEnd'],
};

type SharedHooks =
  | { state: 'missing' }
  /** With `isEarlier`, as release 0.2.0 wrote them. */
  | { state: 'intact'; reach: Reach; isEarlier: boolean }
  /** As release 0.1.0 wrote it: it guards these agents, and no skill. */
  | { state: 'released'; agents: string[] }
  /** A command, matcher or option was changed, or one of the events is gone. */
  | { state: 'edited' };

/** What a place needs for these policies. With none, it needs no hooks and no script. */
export function reachFor(skillPolicies: number, agentPolicies: readonly Terms[]): Reach | undefined {
  // A called skill may fork.
  const startsThread = (tool: string): boolean => hasTrait(tool, 'starts-agents') || tool === 'Skill';
  const bindsChildren = ({ children, allow }: Terms): boolean =>
    children === 'list' && toolsOf(parseRules(allow)).some(startsThread);
  if (skillPolicies > 0 || agentPolicies.some(bindsChildren)) return 'sessions';
  return agentPolicies.length > 0 ? 'calls' : undefined;
}

function sharedGroup(wire: Wire, event: string, isEarlier = false): HookGroup {
  const matcher = isEarlier ? event === 'PostToolUse' && 'Skill' : event === 'SessionStart' && 'fork';
  return commandGroup(sharedCommand(wire, event)[isEarlier ? 1 : 0], matcher);
}

export function findSharedHooks(settings: string | undefined, wire: Wire): SharedHooks {
  const found = guardHooksIn(settings ?? '{}');
  const [first] = found;
  if (!first) return { state: 'missing' };
  for (const isEarlier of [false, true]) {
    const events = isEarlier ? EARLIER_EVENTS : EVENTS;
    const has = (event: string): boolean => found.some((entry) => entry.event === event);
    const reach = (['sessions', 'calls'] as const).find((candidate) => events[candidate].every(has));
    if (reach && found.every((entry) => isIntact(entry, wire, isEarlier) && events[reach].includes(entry.event)))
      return { state: 'intact', reach, isEarlier };
  }
  const command = String(first.hook.command);
  const isReleased =
    found.length === 1 &&
    first.event === 'PreToolUse' &&
    first.matcher === RELEASED_MATCHER &&
    isReleasedCommand(command) &&
    isDeepStrictEqual(first.hook, { type: 'command', command });
  return isReleased ? { state: 'released', agents: agentsNamedIn(command) } : { state: 'edited' };
}

/**
 * The settings with exactly the guard's hooks for `reach`: added, upgraded, mended, or removed if there is no `reach`.
 * All else is kept, also a hook of the user's in our group. With nothing left in the settings, no file is needed.
 */
export function withSharedHooks(settings: string | undefined, wire: Wire, reach?: Reach): string | undefined {
  const events = reach ? EVENTS[reach] : [];
  const isWanted = (entry: Entry): boolean => events.includes(entry.event) && isIntact(entry, wire);
  const found = guardHooksIn(settings ?? '{}');
  const absent = events.filter((event) => !found.some((entry) => entry.event === event && isWanted(entry)));
  const added = absent.reduce(
    (text, event) => appendJson(text, ['hooks', event], [sharedGroup(wire, event)]),
    settings,
  );
  return found
    .filter((entry) => !isWanted(entry))
    .reduceRight((text, entry) => text && removeEntry(text, entry), added);
}

/** The events under which a change to settings takes out a hook of the guard's that is not as a release wrote it. */
export function editedHooksLost(change: Change): string[] {
  if (!change.path.endsWith('.json') || !namesGuard(change.before)) return [];
  const [before = [], after = []] = [change.before, change.after].map((text) => guardHooksIn(text ?? '{}'));
  const isUnedited = ({ type, command, ...options }: Values): boolean =>
    isGuardCommand(String(command)) && Object.keys(options).length === 0;
  const lost = before.filter(
    ({ hook }) => !isUnedited(hook) && !after.some((kept) => isDeepStrictEqual(kept.hook, hook)),
  );
  return [...new Set(lost.map(({ event }) => event))];
}

/** A plugin's `hooks.json` with the guard as its mod, or without. A plugin has one mod, so its author's comes first. */
export function withMod(hooksFile: string | undefined, isWanted: boolean): string | undefined {
  const modules = modulesIn(parseJson(hooksFile ?? '{}').value);
  const ours = modules.indexOf(`./${CODE_FILE}`);
  if (isWanted && modules.length === 0) return appendJson(hooksFile, ['modules'], [`./${CODE_FILE}`]);
  return hooksFile && ours !== -1 && !(isWanted && modules.length === 1)
    ? pruneJson(hooksFile, ['modules', ours])
    : hooksFile;
}

interface Entry {
  event: string;
  matcher: unknown;
  hook: Values;
  at: (string | number)[];
}

function guardHooksIn(settings: string): Entry[] {
  const { value } = parseJson(settings);
  const events = isRecord(value) && isRecord(value.hooks) ? Object.entries(value.hooks) : [];
  const records = (list: unknown) =>
    (Array.isArray(list) ? [...list.entries()] : []).filter((item): item is [number, Values] => isRecord(item[1]));
  return events.flatMap(([event, groups]) =>
    records(groups).flatMap(([group, { matcher, hooks }]) =>
      records(hooks)
        .filter(([, hook]) => namesGuard(hook.command))
        .map(([index, hook]) => ({ event, matcher, hook, at: ['hooks', event, group, 'hooks', index] })),
    ),
  );
}

function isIntact({ event, matcher, hook }: Entry, wire: Wire, isEarlier = false): boolean {
  const wanted = sharedGroup(wire, event, isEarlier);
  const firesAsWanted = !matcher || matcher === '*' || matcher === wanted.matcher;
  return firesAsWanted && isDeepStrictEqual([hook], wanted.hooks);
}

/** Takes along the group, if the hook was all that it held, and whatever was made to hold that group. */
function removeEntry(text: string, { at }: Entry): string | undefined {
  const isAlone = valueAt(parseJson(text).value, ...at.slice(0, -1), 'length') === 1;
  return pruneJson(text, isAlone ? at.slice(0, -2) : at);
}

// Claude Code reads a project's settings only when it starts at the root, so a project's skill also carries a hook itself.
// Below the root that hook stands alone, and has these limits:
// - It does not fire in agents, so neither `children: list` nor a fork to the author's agent is bound.
// - If a subagent invokes the skill, it binds the main conversation for that turn, and not the subagent.
// - It exists only once the skill has started: nobody is asked first, and unaccepted `!` lines and hooks run.
// - It is gone after `--resume`.
// - It cannot tell a typed guide from one that Claude loads, so a guide gets none.

/**
 * The line for a project's skill or command that has no `hooks:`, is not forked, is no guide and may be edited.
 * `file` starts from `.claude`. There is none for a command whose path cannot go into a shell command.
 * In frontmatter that is not strict YAML, Claude Code turns the value of every unquoted key into text.
 */
export function skillHookLine(file: string, isStrictYaml: boolean): string | undefined {
  const commandFile = commandFileOf(file);
  if (commandFile !== undefined && !/^[\w./-]+\.md$/.test(commandFile)) return undefined;
  return `${isStrictYaml ? 'hooks' : '"hooks"'}: ${ownHooks(commandFile)[0]}`;
}

/** Judges the parsed `hooks` of a skill. Only when `intact` or `earlier` are they ours alone, so that the key may be removed. */
export function findSkillHook(hooks: unknown, file: string): 'missing' | 'intact' | 'earlier' | 'edited' {
  const found = parsedOwnHooks(commandFileOf(file) ?? '').findIndex((ours) => isDeepStrictEqual(hooks, ours));
  return (['intact', 'earlier'] as const)[found] ?? (namesGuard(JSON.stringify(hooks)) ? 'edited' : 'missing');
}

const parsedOwnHooks = cachedByText((commandFile) =>
  ownCommand(commandFile || undefined).map((command, index) =>
    Object.fromEntries(OWN_EVENTS[index]?.map((event) => [event, [commandGroup(command)]]) ?? []),
  ),
);

/**
 * An agent's hook leaves out the reading tools that are listed whole. It has nothing to say of them, and so they work
 * where it cannot find the guard, as under `--add-dir`.
 */
export function agentMatcher({ allow, confined }: Pick<Terms, 'allow' | 'confined'>): string | undefined {
  const whole = confined ? [] : ['Read', 'Grep', 'Glob'].filter((tool) => allow.includes(tool));
  return whole.length > 0 ? `^(?!(${whole.join('|')})$)` : undefined;
}

/** The last lines of a guarded agent's frontmatter. A plugin's agent gets no hook, which would never fire there. */
export function agentGuardLines(name: string, terms: AgentTerms, isInPlugin: boolean): string[] {
  const hook = ['# prettier-ignore', `hooks: ${flowHooks(agentCommand(name)[0], CALL_EVENTS, agentMatcher(terms))}`];
  return [...(isInPlugin ? [] : hook), agentPolicyLine(terms)];
}

/** Judges the parsed `hooks` of an agent, which may hold others beside ours. `released` is as 0.1.0 wrote it. */
export function findAgentHook(
  hooks: unknown,
  name: string,
  terms?: Terms,
): 'missing' | 'intact' | 'released' | 'edited' {
  const has = (matchers: unknown[], wanted: unknown): boolean =>
    hookGroups(hooks, 'PreToolUse').some(
      (group) => matchers.includes(group.matcher) && group.hooks.some((hook) => isDeepStrictEqual(hook, wanted)),
    );
  // A matcher may leave out less than the policy allows, and never more.
  const vouched = hookGroups(hooks, 'PreToolUse').map(
    ({ matcher }) =>
      terms && agentMatcher({ ...terms, allow: terms.allow.filter((rule) => `${matcher}`.includes(rule)) }),
  );
  const matchers = [undefined, '', '*', ...vouched];
  if (agentCommand(name).some((command) => has(matchers, { type: 'command', command }))) return 'intact';
  const released = { type: 'command', command: releasedAgentCommand(name), onFailure: 'block' };
  if (has([RELEASED_MATCHER], released)) return 'released';
  return isRecord(hooks) && namesGuard(JSON.stringify(hooks)) ? 'edited' : 'missing';
}

const commandFileOf = (file: string): string | undefined => (file.startsWith('commands/') ? file : undefined);

/** Why a project's skill cannot carry the hook. */
type SkillHookObstacle = 'own-hooks' | 'forks' | 'guide' | 'elsewhere' | 'not-editable';

/** The hooks that the skill's author wrote: not ours. A merge can leave both, and then ours must give way. */
export function authorsHooks(skill: Skill): unknown {
  const hooks = declaredValue(skill, 'hooks');
  return isOurs(hooks, skill) ? fieldsOf(skill, 'hooks').findLast(({ value }) => !isOurs(value, skill))?.value : hooks;
}

/** Whether the newest client runs our hook from the skill's frontmatter. */
export function hasSkillHook(skill: Skill): boolean {
  return isOurs(skill.frontmatter.read.newest?.hooks, skill);
}

export function skillHookObstacle(
  skill: Skill,
  { forksTo, typedOnly }: Partial<SkillTerms>,
  isEditable: boolean,
): SkillHookObstacle | undefined {
  if (forksTo !== undefined) return 'forks';
  if (typedOnly) return 'guide';
  if (!isEditable) return 'not-editable';
  if (authorsHooks(skill) !== undefined) return 'own-hooks';
  // The hook finds the guard from the skill's own folder.
  const isBesideGuard =
    skill.path === skill.loadedAt && isWithin(skill.place.base, skill.path) && skill.otherPlaces.length === 0;
  return isBesideGuard && lineFor(skill) ? undefined : 'elsewhere';
}

/** The edits that add our hook to the frontmatter, or take it out. */
export function setSkillHook(skill: Skill, isWanted: boolean): Splice[] {
  const isCurrent = findSkillHook(skill.frontmatter.read.newest?.hooks, fileInPlace(skill, skill.place)) === 'intact';
  if (isWanted && isCurrent) return [];
  const removal = removeField(skill, 'hooks', ({ value }) => isOurs(value, skill));
  const line = isWanted && lineFor(skill);
  return line ? [...removal, addField(skill, line)] : removal;
}

function lineFor(skill: Skill): string | undefined {
  return skillHookLine(fileInPlace(skill, skill.place), !skill.frontmatter.fields.some(({ isLoose }) => isLoose));
}

function isOurs(hooks: unknown, skill: Skill): boolean {
  return hooks !== undefined && ['intact', 'earlier'].includes(findSkillHook(hooks, fileInPlace(skill, skill.place)));
}
