// What the guard objects to, and how it tells the user and the model.
import { cite, shorten, singleQuoted } from '../policy/call.ts';
import { calledTool, decide, type Ruling } from '../policy/decide.ts';
import { MARKERS, type Marker, RELEASE } from '../policy/formats.ts';
import { SESSIONS_FOLDER } from '../policy/guard-layout.ts';
import { createRestriction, expandFolders, type Restriction, scopesBash } from '../policy/restriction.ts';
import { ruleFor } from '../policy/rule-for.ts';
import { parseRule } from '../policy/rules.ts';
import { hasTrait } from '../policy/tools.ts';
import { listUnguardedCode } from '../policy/unguarded.ts';
import { compareVersions, SINCE } from '../policy/versions.ts';
import { currentRules, type Found, textsOf } from './bindings.ts';
import { agentsFolder, type HookContext, type MadeCall } from './context.ts';
import { type Binding, isUsersEntry, MAIN, type OutsideCall, passesOn } from './state.ts';

/** From the strictest down. */
const ACTIONS = ['refuse', 'ask', 'log'] as const;

/** Why a call or an invocation may not simply go ahead. */
export interface Objection {
  action: (typeof ACTIONS)[number];
  marker: Marker;
  /** What is wrong. */
  text: string;
  /** What can be done about it, in lines. */
  advice?: string[];
  outside?: OutsideCall;
}

/** For the user and the model, and with its marker for programs. */
export function reasonOf({ text, advice = [], marker }: Objection): string {
  return `${[text, ...advice].join('\n')} ${MARKERS[marker]}`;
}

/** The prompt for a change to a file shows no reason, so this goes on the line above it. */
export function gistOf({ text, advice = [] }: Objection): string {
  return [text, ...advice.slice(0, 1)].join(' ');
}

export function strictest<Item extends Pick<Objection, 'action'>>(items: (Item | undefined)[]): Item | undefined {
  return ACTIONS.map((action) => items.find((item) => item?.action === action)).find(Boolean);
}

const LONGEST_RULE = 200;

/** A list that does not allow a call. Without a ruling, the list could not be read. */
interface Breach {
  action: Objection['action'];
  binding: Binding;
  restriction: Restriction;
  ruling?: Ruling & { pass: false };
}

/** Every chain of skills on the thread must allow the call, or have had a yes to its like. */
export function judge(context: HookContext, call: MadeCall, bindings: Binding[]): Objection | undefined {
  if (hasTrait(call.tool, 'free')) return undefined;
  const breachesOf = (all: Binding[]) => poolsOf(all).flatMap((pool) => judgePool(context, call, pool) ?? []);
  if (breachesOf(bindings).length === 0) return undefined;

  const { state, thread, turn } = context;
  const likeness = likenessOf(context, call);
  const breaches = breachesOf(bindings.map((binding) => withAddedRules(context, binding))).filter(
    ({ action, binding, ruling }) =>
      action !== 'ask' || ruling?.isProtected || !state.allowed[binding.chain]?.includes(likeness),
  );
  const breach = strictest(breaches);
  if (!breach) return undefined;

  const { binding, ruling, restriction } = breach;
  const objecting = breaches.filter(({ action }) => action !== 'log').map((each) => each.binding);
  const isOwnWork = ({ chain, lasts, isAgent }: Binding) => chain === turn || lasts === 'session' || isAgent;
  const freesAgent = hasTrait(calledTool(call), 'starts-agents') && !objecting.some(passesOn);
  return objectTo(context, breach, freesAgent, {
    skill: binding.name,
    rules: ruling ? ruleFor(call, ruling, restriction).filter((rule) => rule.length <= LONGEST_RULE) : [],
    thread,
    chains: objecting.map(({ chain }) => chain),
    likeness: breaches.some((each) => each.ruling?.isProtected) ? undefined : likeness,
    mayBeUsers: thread === MAIN && !objecting.some(isOwnWork),
  });
}

/** A confined list stands alone, and then only such lists of its chain count. A callee's `*` adds nothing. */
function poolsOf(bindings: Binding[]): Binding[][] {
  // One that only observes must displace nothing.
  const keyOf = ({ chain, confined, outside }: Binding) =>
    confined && outside === 'log' ? `observed ${chain}` : chain;
  const chains = [...new Set(bindings.map(keyOf))].map((key) => bindings.filter((binding) => keyOf(binding) === key));
  return chains
    .flatMap((chain) => alternativesIn(chain.filter((it) => !isReplaced(it, chain))))
    .flatMap((chain) => {
      const confined = chain.filter((binding) => binding.confined);
      const limited = chain.filter(({ allow }) => !allow.includes('*'));
      return confined.length > 0 ? confined.map((binding) => [binding]) : [limited.length > 0 ? limited : chain];
    });
}

/** The user's entry for a plugin's skill takes the place of the publisher's list, unless that one refuses or confines. */
function isReplaced(binding: Binding, chain: Binding[]): boolean {
  const givesWay = binding.owner.startsWith('plugin') && binding.outside !== 'refuse' && !binding.confined;
  return givesWay && chain.some((it) => isUsersEntry(it) && it.outside !== 'log' && shareName(it, binding));
}

/** Of several skills that answer to one name, any may be the one that runs. So the call must pass with each. */
function alternativesIn(chain: Binding[]): Binding[][] {
  const areRivals = (a: Binding, b: Binding) => shareName(a, b) && a.allow.join() !== b.allow.join();
  const one = chain.find((a) => chain.some((b) => areRivals(a, b)));
  if (!one) return [chain];
  return [chain.filter((it) => !areRivals(one, it)), chain.filter((it) => it !== one)].flatMap(alternativesIn);
}

function shareName(a: Binding, b: Binding): boolean {
  return [a.name, a.invokedAs].some((name) => name && (name === b.name || name === b.invokedAs));
}

function judgePool(context: HookContext, call: MadeCall, pool: Binding[]): Breach | undefined {
  if (pool.some(({ isFormat1 }) => isFormat1) && !hasTrait(calledTool(call), 'scoped')) return undefined;
  // One command line may need the rules of two skills. A folder variable means something only to its own skill.
  const shared = pool.flatMap(({ allow }) => allow.filter((rule) => !rule.includes('${')));
  const action = ACTIONS.find((each) => pool.some(({ outside }) => outside === each)) ?? 'refuse';
  const breaches = pool.map((binding): Breach | undefined => {
    const allow = [...new Set([...binding.allow, ...shared])];
    const restriction = restrictionOf(context, call.cwd, { ...binding, allow }, pool);
    if (binding.failure) return { action: binding.outside, binding, restriction };
    const ruling = decide(call, restriction);
    if (!ruling.pass && binding.isAgent && !binding.confined && isReadByCat(call, restriction)) return undefined;
    // Another skill's scope on Read must not take away the reading that this one has for free.
    if (ruling.pass || (pool.length > 1 && decide(call, restrictionOf(context, call.cwd, binding, pool)).pass))
      return undefined;
    return { action: ruling.isSealed && action === 'ask' ? 'refuse' : action, binding, restriction, ruling };
  });
  return breaches.includes(undefined) ? undefined : strictest(breaches.reverse());
}

/** An agent reads only what it lists. But to refuse Read where its shell may print the file would protect nothing. */
function isReadByCat({ tool, input }: MadeCall, restriction: Restriction): boolean {
  const file = String(input.file_path);
  // Read expands `~` and may trim a path, and `cat` would not.
  const isPlain = restriction.path.isAbsolute(file) && file === file.trim();
  const cat = { tool: 'Bash', input: { command: `cat ${quoted(file)}` } };
  return tool === 'Read' && isPlain && scopesBash(restriction) && decide(cat, restriction).pass;
}

function quoted(word: string): string {
  return /^\w[\w:./-]*$/.test(word) ? word : singleQuoted(word);
}

function withAddedRules(context: HookContext, binding: Binding): Binding {
  const granted = context.state.granted.filter(({ skill }) => skill === binding.name).map(({ rule }) => rule);
  return { ...binding, allow: [...new Set([...binding.allow, ...currentRules(context, binding), ...granted])] };
}

function restrictionOf(context: HookContext, cwd: string, binding: Binding, pool: Binding[]): Restriction {
  const { path, claudeHome, session, folder } = context;
  const { allow, base, skillDir, confined, isAgent, pluginRoot, pluginData } = binding;
  // The guard that asks may be another plugin's.
  const environment = { ...context.environment, CLAUDE_PLUGIN_ROOT: pluginRoot, CLAUDE_PLUGIN_DATA: pluginData };
  const terms = { rules: allow.map(parseRule), isConfined: confined, readsFreely: !confined && !isAgent };
  const protectedPaths = [
    path.join(base, 'agents', `${binding.name}.md`),
    ...pool.flatMap((other) => [other.file ?? [], path.join(other.base, 'hooks')]),
    agentsFolder(context) || [],
    path.join(claudeHome, 'plugins', 'installed_plugins.json'),
  ].flat();
  const sessions = path.join(claudeHome, SESSIONS_FOLDER);
  const place = { base, cwd, skillDir, session, stateFolder: path.dirname(folder) === sessions ? sessions : folder };
  return createRestriction({ ...context, environment }, { ...terms, ...place }, protectedPaths);
}

/** The same command, file, host or skill, or else the same tool. */
function likenessOf({ path, commandDigest }: HookContext, call: MadeCall): string {
  const tool = calledTool(call);
  const { file_path, notebook_path, path: folder = call.cwd, url, skill } = call.input;
  const file = () => path.resolve(call.cwd, String(file_path ?? notebook_path ?? folder));
  if (hasTrait(tool, 'shell')) return `command ${commandDigest}`;
  if (hasTrait(tool, 'writes')) return `change ${file()}`;
  if (hasTrait(tool, 'reads')) return `read ${file()}`;
  if (tool === 'WebFetch') return `host ${/^\w+:\/\/(?:[^/?#\\]*@)?([^/?#\\]*)/.exec(String(url))?.[1]}`;
  return tool === 'Skill' ? `skill ${skill}` : tool;
}

const LONGEST_LIST = 400;

function objectTo(context: HookContext, breach: Breach, freesAgent: boolean, outside: OutsideCall): Objection {
  const { binding, ruling, restriction } = breach;
  const action = breach.action === 'ask' && !canAsk(context) ? 'refuse' : breach.action;
  const skill = `the skill "${binding.name}"`;
  const list = expandFolders(restriction.rules.map(({ written }) => written).join(', '), restriction) || 'no tools';
  const warning = freesAgent && action === 'ask' ? ' The list will not bind an agent that this starts.' : '';
  const text = !ruling
    ? `The guard cannot check this call of ${skill}: ${binding.failure}.`
    : `${action === 'ask' ? 'Outside' : 'Refused: outside'} the list of ${skill}: ${ruling.reason}.${warning}`;
  const isEndable = outside.thread === MAIN && !binding.isAgent && !(action === 'ask' && outside.mayBeUsers);
  const advice = [
    action === 'ask' && meaningOfYes(outside),
    action === 'refuse' && ruling && !ruling.isProtected && `This skill may use: ${shorten(list, LONGEST_LIST)}.`,
    ruling ? howToAllow(context, binding, outside) : 'Run skill-migrate to mend it.',
    isEndable && `To end the restriction, ${action === 'ask' ? 'answer No and ' : ''}send "${RELEASE}".`,
  ];
  return {
    action,
    marker: ruling ? 'outside' : 'failed',
    text,
    advice: advice.filter((it) => it !== false && it !== undefined),
    outside,
  };
}

function meaningOfYes({ mayBeUsers, likeness }: OutsideCall): string {
  if (mayBeUsers) return 'Yes allows it and ends the restriction, as this may be your own work by now.';
  if (!likeness) return 'Yes allows this one change.';
  const kind = /^(command|host|skill) /.exec(likeness)?.[1] ?? (likeness.includes(' ') ? 'file' : 'tool');
  return `Yes allows it, and the same ${kind} again while the skill runs.`;
}

/** An installed plugin's own policy is its publisher's to change. */
function howToAllow(
  { path, claudeHome }: HookContext,
  { name, base, pluginRoot }: Binding,
  call: OutsideCall,
): string | undefined {
  if (call.rules.length === 0 || base.startsWith(path.join(claudeHome, 'plugins', path.sep))) return undefined;
  const words = [name, ...call.rules].map(quoted);
  const where = base === pluginRoot ? `, in ${base}` : '';
  return `To allow it for good${where}: npx skill-migrate allow ${words.join(' ')}${base === claudeHome ? ' --user' : ''}`;
}

/** Why a skill may not start at all. */
export function whyNotStart(context: HookContext, found: Found, args: string): Objection | undefined {
  const name = found.plugin ? `${found.plugin}:${found.name}` : found.name;
  const opening = `The skill "${name}" was not started`;
  const refusal = (marker: Marker, why: string): Objection => ({
    action: 'refuse',
    marker,
    text: `${opening}: ${why}.`,
  });
  if (found.terms.outside === 'log') return undefined;
  if (!context.turn) return refusal('failed', `its guard needs Claude Code ${SINCE.guard} or later`);
  if (!found.terms.confined) return undefined;
  if (found.failure) return refusal('failed', found.failure);

  const texts = textsOf(context, found);
  if (texts.length === 0) return refusal('failed', 'the guard cannot find its file, to see what it would run');
  // Arguments are put into the text before its commands are run.
  if (/!`|```!/.test(args))
    return refusal('unaccepted', 'its arguments hold a command that would run outside the guard');
  const accepted = new Map(Object.entries(found.terms.accepted ?? {})).get(found.name) ?? [];
  const code = texts.flatMap(listUnguardedCode).find(({ fingerprint }) => !accepted.includes(fingerprint));
  if (!code) return undefined;
  const remedy = `To accept that, run "skill-migrate sandbox ${name}${found.pluginRoot ? ' --user' : ''}"`;
  return refusal('unaccepted', `line ${code.line} would run ${cite(code.text)} outside the guard. ${remedy}`);
}

/** For a skill that the model starts. A fork binds only itself. */
export function askBeforeSession(context: HookContext, binding: Binding): Objection | undefined {
  const { name, lasts, forksTo, outside } = binding;
  if (lasts !== 'session' || forksTo || outside === 'log') return undefined;
  const text = `Claude is starting the skill "${name}", whose list will bind this session until you send "${RELEASE}".`;
  return { action: canAsk(context) ? 'ask' : 'refuse', marker: 'start', text };
}

/** In a fork and in auto mode, older clients may run a call though the hook asked, so the guard refuses instead. */
function canAsk({ thread, wire, turn, input, environment }: HookContext): boolean {
  if (input.is_from_mod) return true;
  if (thread === MAIN && wire !== 'agent' && input.permission_mode !== 'auto') return true;
  const version = /^claude-code_(\d+-\d+-\d+)/.exec(environment.AI_AGENT ?? '')?.[1]?.replaceAll('-', '.') ?? '0';
  return turn !== '' && compareVersions(version, SINCE.asksInForks) >= 0;
}
