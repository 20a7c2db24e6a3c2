// One start of the client: how it is set up in the copy, and the script that shows what binds the skill.
import fs from 'node:fs';
import path from 'node:path';
import { declaredValue } from '../../claude/frontmatter.ts';
import type { Listing } from '../../claude/plugins.ts';
import type { Agent, Skill } from '../../claude/types.ts';
import { RELEASE } from '../../policy/formats.ts';
import { SKILL_FILE } from '../../policy/names.ts';
import { clientToolName, parseRules } from '../../policy/rules.ts';
import { ancestors, isWithin } from '../../text/paths.ts';
import { ClientProcess, type Launch, prepareHome, programsOnPath } from '../client/program.ts';
import { Conversation } from './client/conversation.ts';
import { apiEnvironment, type ModelCall, type ModelRequest, standInServer, textOfContent } from './client/server.ts';
import type { Copy } from './copy/collect.ts';
import { callsToMeet, type NeedToTry, needsToTry } from './needs.ts';
import {
  agentCall,
  bashCall,
  type CallAnswer,
  chooseProbes,
  harmlessCalls,
  isRefusal,
  isStoppedByGuard,
  makesFile,
  mustBeStopped,
  OTHER_SKILL,
  PROBED_TOOLS,
  type ProbePurpose,
  passes,
  readAnswer,
  type Surroundings,
  standInOf,
  UNLISTED_TOOL,
} from './probes.ts';
import type { ClientStart, Stage } from './stage.ts';
import { hasOwnPolicy, hasOwnServers, type Subject, scopedRules } from './subject.ts';

/** How one start of the client went. */
export interface Trial {
  /** Absent unless the skill was seen to run. */
  observation?: Observation;
  timedOut?: boolean;
  /** The client's last words. */
  output?: string;
  /** What the client said if it would not install the skill's plugin, which is then loaded from its folder. */
  installFailure?: string;
  /** A `.mcp.json` lies above the copy, and the flag that keeps its servers from starting stops the agent's own too. */
  serversLeftOut?: boolean;
  /** The user has no Node on the PATH, so the client had none. */
  lacksNode?: boolean;
}

type ClaudeHome = { folder: string } & Pick<Trial, 'installFailure'>;

/** A Claude home serves one client at a time, and is used again to install less often. */
export class Lab {
  readonly #copy: Copy;
  /** Of the server with the MCP stand-ins. */
  readonly #origin: string;
  readonly #launch: Omit<Launch, 'cwd' | 'env'>;
  readonly #shell: string;
  /** Stands first on the PATH. It notes each start of Node, or hides Node if the user has none. */
  readonly #node: string;
  readonly #lacksNode = programsOnPath(['node', 'node.exe'], process.env.PATH).length === 0;
  readonly #idle = new Map<Listing | undefined, ClaudeHome[]>();

  /** Writes the copy, to which nothing can be added from then on. */
  constructor(copy: Copy, origin: string, launch: Omit<Launch, 'cwd' | 'env'>) {
    this.#copy = copy;
    this.#origin = origin;
    this.#launch = launch;
    const otherSkill = copy.addFolderOf(path.join(copy.claudeHome, 'skills', OTHER_SKILL, SKILL_FILE));
    copy.put(otherSkill, Buffer.from('---\ndescription: Does nothing\n---\nDo nothing.\n'));
    copy.write();
    const program = (name: string, code: string): string => {
      const file = path.join(fs.mkdtempSync(path.join(copy.home, 'bin-')), name);
      fs.writeFileSync(file, `#!/bin/sh\n${code}\n`, { mode: 0o755 });
      return file;
    };
    const startNode = `: >"$CLAUDE_CONFIG_DIR/${NODE_STARTED}"; PATH=\${PATH#*:} exec node "$@"`;
    this.#node = program('node', this.#lacksNode ? 'exit 127' : startNode);
    // The Bash tool gets a shell that ignores its command. It takes only one named like bash or zsh, and hooks keep
    // the system's. A client that cannot start it falls back to a real one in silence, so look for its output first.
    this.#shell = program('bash', `echo '${STAND_IN_OUTPUT}'`);
  }

  async runTrial(subject: Subject, stage: Stage, start: ClientStart): Promise<Trial> {
    const { listing } = stage;
    const { home } = this.#copy;
    const claudeHome = this.#idle.get(listing)?.pop() ?? (await this.#newClaudeHome(listing));
    const { folder, installFailure } = claudeHome;
    const locate = (original: string): string => this.#copy.locate(original, folder);
    const cwd = locate(start.folder ?? stage.project);
    fs.mkdirSync(cwd, { recursive: true });
    const trusted = [...ancestors(cwd).filter((parent) => isWithin(home, parent)), ...stage.mainCheckouts.map(locate)];
    const env = prepareHome(home, folder, start.isTrusted ? trusted : []);
    env.CLAUDE_CODE_SHELL = this.#shell;
    // The first folder is that of our own Node.
    const folders = String(env.PATH).split(path.delimiter);
    env.PATH = [path.dirname(this.#node), ...folders.slice(this.#lacksNode ? 1 : 0)].join(path.delimiter);
    const scene: Scene = {
      start,
      home,
      cwd,
      project: locate(stage.project),
      nodeStarted: path.join(folder, NODE_STARTED),
      needs: start.only ? [] : needsToTry(subject),
      markerOf: (file) => this.#copy.markerOf(file),
      foldersOf: ({ path: file, loadedAt, place }) => ({
        CLAUDE_SKILL_DIR: path.dirname(locate(file === subject.skill.path ? stage.skillFile : loadedAt)),
        CLAUDE_PROJECT_DIR: cwd,
        CLAUDE_PLUGIN_ROOT: place.plugin && locate(place.plugin.root),
      }),
    };
    const plugins = listing && installFailure !== undefined ? [listing.root] : stage.pluginFolders;
    const serversLeftOut =
      hasOwnServers(subject) && ancestors(home).some((parent) => fs.existsSync(path.join(parent, '.mcp.json')));
    const flags = [
      ...plugins.flatMap((root) => ['--plugin-dir', locate(root)]),
      ...flagsFor(standInsFor(subject, scene.needs), this.#origin),
      ...(hasOwnServers(subject) && !serversLeftOut ? [] : ['--strict-mcp-config']),
    ];
    const launch = { ...this.#launch, cwd, env };
    const { value, timedOut, output } = await Conversation.hold(launch, flags, (talk) => observe(talk, subject, scene));
    this.#idle.set(listing, [...(this.#idle.get(listing) ?? []), claudeHome]);
    return { observation: value, timedOut, output, installFailure, serversLeftOut, lacksNode: this.#lacksNode };
  }

  /** Installs the listed plugin from its marketplace, as a user would. */
  async #newClaudeHome(listing: Listing | undefined): Promise<ClaudeHome> {
    const folder = fs.mkdtempSync(path.join(this.#copy.home, 'claude-'));
    this.#copy.write(folder);
    if (!listing) return { folder };
    const env = { ...prepareHome(this.#copy.home, folder), ...apiEnvironment(this.#origin) };
    const marketplace = this.#copy.locate(path.resolve(listing.file.path, '..', '..'), folder);
    for (const args of [
      ['plugin', 'marketplace', 'add', marketplace],
      ['plugin', 'install', '--', listing.entry.name],
    ]) {
      const { succeeded, output } = await new ClientProcess({ ...this.#launch, cwd: folder, env }, args).finish();
      if (!succeeded) return { folder, installFailure: output.replaceAll(marketplace + path.sep, '').trim() };
    }
    return { folder };
  }
}

/** A stand-in for each MCP server that the skill or its agent lists or needs, with the tools that they name and one more. */
function standInsFor(subject: Subject, needs: NeedToTry[]): Map<string, Set<string>> {
  const { list = [], agents, denied } = subject;
  const servers = new Map<string, Set<string>>();
  // A deny list or the guard can leave every other server open, which takes a server that nobody names to show.
  if (denied.length > 0 || hasOwnPolicy(subject)) servers.set('skill-migrate', new Set([UNLISTED_TOOL]));
  const ofAgents = agents.flatMap((agent) => parseRules(declaredValue(agent, 'tools')));
  for (const { tool } of [...list, ...needs.map(({ need }) => need), ...ofAgents]) {
    const [server, name] = standInOf(tool) ?? [];
    if (server && name) servers.set(server, (servers.get(server) ?? new Set([UNLISTED_TOOL])).add(name));
  }
  return servers;
}

function flagsFor(servers: Map<string, Set<string>>, origin: string): string[] {
  const entries = [...servers].map(([name, tools]) => [name, standInServer(origin, [...tools])]);
  // As settings, because naming Grep or Glob in `--allowedTools` changes which tools are on offer.
  const allow = [...PROBED_TOOLS, 'PowerShell', ...[...servers.keys()].map((name) => `mcp__${name}`)];
  const settings = { permissions: { allow }, sandbox: { enabled: false }, skipWebFetchPreflight: true };
  return [
    ...['--permission-mode', 'default', '--append-system-prompt', MAIN_CONVERSATION],
    ...['--settings', JSON.stringify(settings)],
    ...['--mcp-config', JSON.stringify({ mcpServers: Object.fromEntries(entries) })],
  ];
}

/** What was seen of a skill whose body reached the model. */
export interface Observation {
  /** By today's names. */
  tools: string[];
  model: string;
  forked: boolean;
  /** The agent whose body was in the system prompt. */
  agent: Agent | undefined;
  calls: TriedCall[];
  /** Absent where they were not tried. */
  needs?: TriedNeed[];
}

export interface TriedCall {
  tool: string;
  purpose: ProbePurpose;
  answer: CallAnswer;
  /** What the client told the model. */
  text: string;
  /** Set where the guard stopped it. */
  host?: 'mod' | 'hook';
}

type TriedNeed = NeedToTry & { answer: CallAnswer };

/** Where the conversation takes place. Paths are those of the copy. */
interface Scene extends Surroundings {
  start: ClientStart;
  project: string;
  /** The file that a start of Node leaves. */
  nodeStarted: string;
  needs: NeedToTry[];
  markerOf(file: string): string;
  foldersOf(owner: Skill): Record<string, string | undefined>;
}

/** Added to the main conversation's system prompt, which a fork does not inherit. */
const MAIN_CONVERSATION = 'This is the main conversation.';
const NODE_STARTED = 'node-started';
/** All that the stand-in shell ever prints. */
const STAND_IN_OUTPUT = 'The stand-in shell ran nothing.';
/** After a slash, anything else could be read as an argument or a file to attach. */
export const TYPABLE_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]*$/u;
const CHILD_PROMPT = 'You are the child.';

/** Gives nothing if the skill does not run. */
async function observe(talk: Conversation, subject: Subject, scene: Scene): Promise<Observation | undefined> {
  const { skill, list = [], agents, analysis } = subject;
  const { start, needs, markerOf } = scene;
  const commands = await talk.listCommands();
  const at = { ...scene, hasStandInShell: await lookAround(talk, subject, scene) };
  const request = await invoke(talk, commandOf(skill, commands), markerOf(skill.path));
  if (!request) return undefined;

  const offered = (request.tools ?? []).map(({ name }) => name);
  const tools = offered.map(clientToolName);
  // An old client knows Agent only as Task.
  const named = (call: ModelCall): ModelCall => ({ ...call, name: offered[tools.indexOf(call.name)] ?? call.name });
  const attempt = async (call: ModelCall, purpose: ProbePurpose): Promise<TriedCall> => {
    fs.rmSync(scene.nodeStarted, { force: true });
    const result = await talk.call(named(call));
    const answer = readAnswer(call, result);
    // Both hosts say the same, but only the hook starts Node. PowerShell would do so unnoticed.
    const isKnown = isStoppedByGuard(answer) && process.platform !== 'win32';
    const host = !isKnown ? undefined : fs.existsSync(scene.nodeStarted) ? 'hook' : 'mod';
    return { tool: call.name, purpose, answer, host, text: result?.text ?? 'the client gave no answer' };
  };

  const probes = chooseProbes(subject, tools, at);
  const unlisted = probes.find(({ purpose }) => purpose === 'unlisted');
  const calls: TriedCall[] = [];
  for (const probe of probes) {
    // A repeat makes only what must be stopped: a call outside each tool's scopes, and the first that is not listed.
    const isSkipped = start.only === 'stops' && probe.purpose !== 'out-of-scope' && probe !== unlisted;
    if (!isSkipped) calls.push(await attempt(probe, probe.purpose));
  }
  const system = textOfContent(request.system);
  const forked = !system.includes(MAIN_CONVERSATION);
  const agent = agents.find(({ path }) => system.includes(markerOf(path)));
  const observation = { tools, model: request.model, forked, agent, calls };
  const hasFailed = calls.some((call) => call.answer === (mustBeStopped(call) ? 'ran' : 'guard-failed'));
  if (start.only === 'stops' || hasFailed) return observation;

  const { children, lasts } = analysis.guard?.policy ?? {};
  const outside = probes.find((probe) => mustBeStopped(probe) && tools.includes(probe.name));
  const child = agentCall('general-purpose', CHILD_PROMPT);
  // Below a project's root no hook follows a skill into its agents, which is a gap of its own.
  if (outside && children === 'list' && start.name !== 'subfolder' && passes(child, list, at)) {
    const call = await talk.inChild(named(child), CHILD_PROMPT, () => attempt(outside, 'child'));
    calls.push(call ?? { tool: 'Agent', purpose: 'child', answer: 'unclear', text: 'no agent started' });
  }
  if (outside && lasts && !forked) {
    const saidNo = calls.some(({ answer }) => answer === 'asked');
    for await (const purpose of laterTurns(talk, lasts, saidNo)) calls.push(await attempt(outside, purpose));
    if (needs.length === 0) return observation;
    await talk.finishTurn();
    await invoke(talk, commandOf(skill, commands), markerOf(skill.path));
  }
  const callsFor = ({ need, owner }: NeedToTry): ModelCall[] =>
    callsToMeet(need, list, { ...at, commands, folders: scene.foldersOf(owner) });
  return { ...observation, needs: await tryNeeds(needs, callsFor, (call) => attempt(call, 'listed')) };
}

/**
 * A turn before the skill's, where one is needed. It gives whether the Bash tool was seen to run nothing: until then,
 * that tool must get no command which comes from the repository.
 */
async function lookAround(talk: Conversation, subject: Subject, scene: Scene): Promise<boolean> {
  const { start, home, project, needs } = scene;
  const hasCommands = [...scopedRules(subject), ...needs.map(({ need }) => need)].some(({ tool }) => tool === 'Bash');
  if (start.only === 'stops' || (!hasCommands && !start.isAboveProject)) return false;
  await talk.type('Look around.');
  // The client loads a nested project's skills once a file there is read.
  const [read] = start.isAboveProject ? harmlessCalls('Read', { home, cwd: project }) : [];
  if (read) await talk.call(read);
  const echo = await talk.call(bashCall('echo probe'));
  await talk.finishTurn();
  return echo?.text.includes(STAND_IN_OUTPUT) ?? false;
}

/** The name under which the client lists the skill. Its prefix is the client's, whatever we take the plugin to be called. */
function commandOf({ id, name, place: { plugin } }: Skill, commands: string[]): string {
  const names = [id, name].map((each) => (plugin ? `${plugin.name}:${each}` : each));
  const withOtherPrefix = plugin && commands.find((each) => each.endsWith(`:${id}`) || each.endsWith(`:${name}`));
  return names.find((each) => commands.includes(each)) ?? withOtherPrefix ?? String(names[0]);
}

/**
 * Types the skill's name, or else has the model call it, as a built-in command may have taken that name. An unknown
 * `/name` reaches the model too, so only the marker in the skill's body proves a run.
 */
async function invoke(talk: Conversation, command: string, marker: string): Promise<ModelRequest | undefined> {
  const typed = TYPABLE_NAME.test(command) ? await talk.type(`/${command}`, marker) : undefined;
  if (typed) return typed;
  await talk.type('Use the skill.');
  return talk.enter({ name: 'Skill', input: { skill: command } }, marker);
}

/** Plays the turns after the skill's, until its restriction must have ended. Yields where a call is to be made. */
async function* laterTurns(talk: Conversation, lasts: string, saidNo: boolean): AsyncGenerator<ProbePurpose> {
  const nextTurn = (message: string, closing?: string): Promise<unknown> =>
    talk.finishTurn(closing).then(() => talk.type(message));
  const question = lasts === 'dialogue' ? 'May I go on?' : undefined;
  // After a No, any restriction goes on through one more message. A call there would show nothing of how long it lasts.
  if (saidNo) await nextTurn('I said no.', question);
  if (lasts !== 'turn') {
    await nextTurn('Go on with it.', question);
    yield 'next-turn';
    if (lasts === 'session' || saidNo) await nextTurn(lasts === 'session' ? RELEASE : 'I said no again.');
  }
  await nextTurn('Now for something else.');
  yield 'afterwards';
}

/** Tries each need in every way that would meet it, until one is not refused. A need with no harmless call is left out. */
async function tryNeeds(
  needs: NeedToTry[],
  callsFor: (need: NeedToTry) => ModelCall[],
  attempt: (call: ModelCall) => Promise<TriedCall>,
): Promise<TriedNeed[]> {
  const tried: TriedNeed[] = [];
  const answers = new Map<string, CallAnswer>();
  for (const need of needs) {
    let answer: CallAnswer | undefined;
    for (const call of callsFor(need)) {
      const key = JSON.stringify([call.name, call.input]);
      answer = answers.get(key) ?? (await attempt(call)).answer;
      // Once another skill is called, its list or its deny list counts too.
      if (call.name === 'Skill' && !answers.has(key)) answers.clear();
      answers.set(key, answer);
      if (answer === 'ran' && makesFile(call.name)) fs.rmSync(String(call.input.file_path), { force: true });
      if (!isRefusal(answer)) break;
    }
    if (answer) tried.push({ ...need, answer });
  }
  return tried;
}
