// Runs one event against a conversation's stored state. Every guard on the machine, mod or hook, shares that state.
import { type Fields, isRecord, optionalText } from '../policy/call.ts';
import { SESSIONS_FOLDER } from '../policy/guard-layout.ts';
import { type AsyncDisk, claudeHomeOf, type Host, readJsonObject, withAsyncDisk } from '../policy/host.ts';
import { LOG_FOLDER, type LogEntry, withEntries } from '../policy/log.ts';
import { hasTrait } from '../policy/tools.ts';
import { eventOf, type HookContext, ownerOf, sessionOf, type Wiring } from './context.ts';
import { type Answer, handleEvent } from './events.ts';
import { isRelease } from './messages.ts';
import { type Binding, bindingsOf, emptyState, MAIN, outlasting, type State } from './state.ts';

/** New files are private, and get their folders. */
export interface Files extends AsyncDisk {
  write(path: string, text: string): Promise<void>;
  /** False if the file exists. */
  create(path: string): Promise<boolean>;
  rename(from: string, to: string): Promise<void>;
  /** A file or an empty folder. */
  remove(path: string): Promise<void>;
  modifiedAt(path: string): Promise<number>;
}

/** All that a host provides. */
export interface Machine extends Omit<Host, 'disk'> {
  files: Files;
  sleep(ms: number): Promise<unknown>;
  digest(text: string): Promise<string>;
}

// The guard's shell files and commands know these names too.
const STATE = 'state-2.json';
const SUMMARY = 'bound';
const RUNNING = 'running-';

const DAY_MS = 24 * 60 * 60 * 1000;
const STALE_LOCK_MS = 5000;
/** Claude Code keeps a transcript, and so a session that can be resumed, for 30 days. */
const KEPT = { sessions: { days: 31, count: Infinity }, logs: { days: 90, count: 1000 } };

/** Two terminals may continue one conversation. The process that wrote last is on top, and the others wait below it. */
export interface Stored extends State {
  process?: string;
  others?: Record<string, State>;
}

export function sessionFolder(machine: Omit<Host, 'disk'>, session: string): string {
  return machine.path.join(claudeHomeOf(machine), SESSIONS_FOLDER, session);
}

/** `spare` serves where the Claude home cannot be written. */
export async function writableFolder({ files, path }: Machine, folder: string, spare: string): Promise<string> {
  if (await files.exists(folder)) return folder;
  // A Claude home may be part of a repository.
  const probe = files.write(path.join(path.dirname(folder), '.gitignore'), '*\n');
  return probe.then(
    () => folder,
    () => spare,
  );
}

export async function runEvent(machine: Machine, wiring: Wiring, input: Fields): Promise<Answer & { state: Stored }> {
  const { files, path, environment } = machine;
  const session = sessionOf(input);
  const isCommand = eventOf(input) === 'PreToolUse' && hasTrait(String(input.tool_name), 'shell');
  const command =
    isCommand && isRecord(input.tool_input) && (input.tool_input.command ?? JSON.stringify(input.tool_input));
  const given = {
    ...machine,
    ...wiring,
    input,
    session,
    base: path.resolve(wiring.base),
    owner: ownerOf(wiring, environment),
    claudeHome: claudeHomeOf(machine),
    thread: optionalText(input, 'agent_id') ?? MAIN,
    turn: optionalText(input, 'prompt_id') ?? '',
    commandDigest: command ? await machine.digest(`${session} ${command}`) : undefined,
  };
  const attempt = () => withAsyncDisk(files, (disk) => step({ ...given, disk }));
  // Files are replaced whole, so an event that changes nothing needs no lock.
  let first = await attempt();
  for (let waits = 0; first.isPremature && waits < 10; waits++) first = await machine.sleep(100).then(attempt);
  if (first.before === first.after && first.log.length === 0 && !first.startsSkill) return first;
  return withLock(machine, wiring.folder, async () => {
    const result = await attempt();
    await save(machine, wiring.folder, result);
    // A skill's own hook need not stand in while its input names this transcript.
    const transcript = JSON.stringify(input.transcript_path ?? '').slice(1, -1);
    if (wiring.wire === 'project' && result.after)
      await files.write(path.join(wiring.folder, 'wired'), `${transcript}\n`);
    // A log that cannot be written stops no call.
    if (result.log.length > 0) await addToLog(machine, session, result.log).catch(() => {});
    return result;
  });
}

type Given = Omit<HookContext, 'state' | 'log'>;

interface Step extends Answer {
  state: Stored;
  log: LogEntry[];
  /** The state's file. It is absent while there is nothing to remember. */
  before?: string;
  after?: string;
  summaryBefore?: string;
  isPremature?: boolean;
}

function step(given: Given): Step {
  const { disk, path, folder, input, environment } = given;
  const before = disk.read(path.join(folder, STATE));
  const inherited = input.source === 'fork' && before === undefined ? branchedFrom(given) : undefined;
  const stored = parseState(before ?? inherited, input);
  const state = stateOf(inherited ? { ...stored, process: undefined, others: {} } : stored, environment.CLAUDE_PID);
  const untouched = before && JSON.stringify(state);
  const log: LogEntry[] = [];
  // In a new client too a turn may have no id: one that goes on in the background, or from a plan with a clear context.
  const isNewClient = input.is_from_mod || input.context_window || bindingsOf(state, MAIN).some(({ began }) => began);
  const turn = given.turn || (isNewClient ? state.turn || 'first' : '');
  const context: HookContext = { ...given, turn, state, log };
  const answer = { ...handleEvent(context), isPremature: context.isPremature };
  if (eventOf(input) === 'SessionEnd') state.process = undefined;
  if (answer.notice) state.others = undefined;
  const text = isWorthKeeping(state) ? JSON.stringify(state) : undefined;
  const after = text && text === untouched ? before : text;
  return {
    ...answer,
    state,
    log,
    before,
    after,
    summaryBefore: after === before ? undefined : disk.read(path.join(folder, SUMMARY)),
  };
}

/** A release must work even if the state is what is broken. */
function parseState(text = '{}', input: Fields): Stored {
  try {
    return { ...emptyState(), ...JSON.parse(text) };
  } catch (error) {
    if (isRelease(optionalText(input, 'prompt') ?? '') || input.reason === 'clear') return emptyState();
    throw error;
  }
}

/** A process that joins a conversation takes over what a resumed one would, and leaves the other's state alone. */
function stateOf({ process: writer, others = {}, ...top }: Stored, process: string | undefined): Stored {
  const { [process ?? '']: own, ...rest } = others;
  const isRival = writer && process && writer !== process;
  if (!isRival) return { ...(own ?? top), process, others: rest };
  const joined = own ?? { ...emptyState(), threads: { ...top.threads, [MAIN]: outlasting(top) } };
  return { ...joined, process, others: { ...rest, [writer]: top } };
}

/** `/branch` goes on under a new session's id. The mod knows the old one, and a hook finds it in the transcript. */
function branchedFrom(given: Given): string | undefined {
  const { disk, path, folder, input, session } = given;
  const transcript = () => (input.is_from_mod ? '' : (disk.read(String(input.transcript_path)) ?? ''));
  const parent =
    optionalText(input, 'branched_from') ??
    parentOfJob(given) ??
    /"forkedFrom":\{"sessionId":"([\w-]+)"/.exec(transcript())?.[1];
  return parent && disk.read(path.join(folder.replace(session, parent), STATE));
}

type Roster = { workers: Record<string, { dispatch?: { launch?: { sessionId?: string; fork?: boolean } } }> };

/** `/fork`, `/background` and ← go on in a job. Its file forgets a move once it runs, and the roster does not. */
function parentOfJob(given: Given): string | undefined {
  const { disk, path, claudeHome, session } = given;
  const job = session.slice(0, 8);
  const { workers } = readJsonObject<Roster>(given, path.join(claudeHome, 'daemon', 'roster.json'));
  const { sessionId = '', fork } = workers?.[job]?.dispatch?.launch ?? {};
  // A job that is restarted resumes itself.
  if (fork === false) return undefined;
  const text = disk.read(path.join(claudeHome, 'jobs', job, 'state.json')) ?? '';
  return (/"(?:movedFrom|forkParent)SessionId": ?"([\w-]+)"/.exec(text) ?? /([\w-]+)\.jsonl$/.exec(sessionId))?.[1];
}

function isWorthKeeping(state: Stored): boolean {
  const { outside, allowed, granted, joined } = state;
  return summarise(state) !== '' || [outside, allowed, granted, joined].some((kept) => Object.keys(kept).length > 0);
}

/** All that the shell needs: whose hooks must start Node, for which thread's calls, and what to answer if that fails. */
function summarise(state: Stored): string {
  const line = (thread: string) => (binding: Binding) =>
    `${binding.owner} ${thread} ${binding.outside} ${forShell(binding.name)}\n`;
  const lines = [state, ...Object.values(state.others ?? {})].flatMap(({ threads, spawns, origins, outside }) => [
    ...Object.entries(threads).flatMap(([thread, bindings]) => bindings.map(line(thread))),
    ...Object.values(spawns).flatMap(({ inherited, forks }) => [...inherited, ...forks].map(line('-'))),
    ...origins.flatMap(({ bindings }) => bindings.map(line('-'))),
    ...Object.entries(outside).flatMap(([id, { isOpen }]) => (isOpen ? `asked ${forShell(id)}\n` : [])),
  ]);
  return [...new Set(lines)].join('');
}

/** One line that the guard's shell file can put into a JSON string as it is. */
export function forShell(text: string): string {
  return text.replace(/[^ -\uffff]|["\\]/g, ' ');
}

async function save(
  machine: Machine,
  folder: string,
  { state, before, after, summaryBefore = '' }: Step,
): Promise<void> {
  if (after === before) return;
  const { path } = machine;
  const summary = after && summarise(state);
  await replace(machine, path.join(folder, STATE), after);
  if (before === undefined) await sweep(machine, path.dirname(sessionFolder(machine, 'any')), KEPT.sessions);
  if ((summary ?? '') === summaryBefore) return;
  await replace(machine, path.join(folder, SUMMARY), summary || undefined);
  // By these the hook's command knows that a missing guard matters.
  for (const wire of ['project', 'home', 'plugin']) {
    const [was, is] = [summaryBefore, summary ?? ''].map((text) =>
      new RegExp(`^${wire}\\S* [^-]\\S* (?!log )`, 'm').test(text),
    );
    if (was !== is) await replace(machine, path.join(folder, RUNNING + wire), is ? '' : undefined);
  }
}

async function addToLog(machine: Machine, session: string, entries: LogEntry[]): Promise<void> {
  const folder = machine.path.join(claudeHomeOf(machine), LOG_FOLDER);
  const file = machine.path.join(folder, `${session}.json`);
  const before = await machine.files.read(file);
  await replace(machine, file, withEntries(before, entries));
  if (before === undefined) await sweep(machine, folder, KEPT.logs);
}

async function replace({ files }: Machine, file: string, text: string | undefined): Promise<void> {
  if (text === undefined) return (await files.exists(file)) ? files.remove(file) : undefined;
  await files.write(`${file}.draft`, text);
  await files.rename(`${file}.draft`, file);
}

async function withLock<Result>(machine: Machine, folder: string, work: () => Promise<Result>): Promise<Result> {
  const { files, path } = machine;
  const lock = path.join(folder, 'lock');
  while (!(await files.create(lock))) {
    const since = await files.modifiedAt(lock).catch(Date.now);
    if (Date.now() - since > STALE_LOCK_MS) await files.remove(lock);
    else await machine.sleep(3);
  }
  try {
    return await work();
  } finally {
    await files.remove(lock).catch(() => {});
  }
}

/** Removes what is too old or too much. Another guard may be ahead of this one, so nothing here may fail. */
async function sweep(machine: Machine, folder: string, { days, count }: typeof KEPT.logs): Promise<void> {
  const { files, path } = machine;
  const paths = ((await files.list(folder).catch(() => [])) ?? []).map((name) => path.join(folder, name));
  const dated = await Promise.all(
    paths.map(async (file) => ({ file, at: await files.modifiedAt(file).catch(Date.now) })),
  );
  const stale = dated
    .sort((a, b) => b.at - a.at)
    .filter(({ at }, rank) => rank >= count || Date.now() - at > days * DAY_MS);
  for (const { file } of stale) await removeAll(machine, file).catch(() => {});
}

async function removeAll(machine: Machine, file: string): Promise<void> {
  const { files, path } = machine;
  const names = (await files.inspect(file))?.kind === 'folder' ? await files.list(file) : [];
  for (const name of names ?? []) await removeAll(machine, path.join(file, name));
  await files.remove(file);
}

/** Once a conversation has ended, only a restriction that `--resume` would continue is left in its folder. */
export async function tidy(machine: Machine, folder: string): Promise<void> {
  const { files, path } = machine;
  const kept = (name: string) =>
    [STATE, SUMMARY, 'lock'].includes(name) || name.startsWith(RUNNING) || name.endsWith('.draft');
  for (const name of (await files.list(folder)) ?? [])
    if (!kept(name)) await removeAll(machine, path.join(folder, name)).catch(() => {});
  await files.remove(folder).catch(() => {});
}
