// The guard as a mod, inside Claude Code. It reports the client's events as a hook would hear them, and carries out the answers.
import type { Fields } from '../policy/call.ts';
import { RELEASE } from '../policy/formats.ts';
import { hasTrait } from '../policy/tools.ts';
import { gistOf, type Objection, reasonOf } from './answers.ts';
import { ownerOf } from './context.ts';
import { dialogFor, refusalFor } from './dialog.ts';
import { isRelease } from './messages.ts';
import type { Client, Next, On, ToolCall, ToolCheck, Verdict } from './mod-api.ts';
import { machineOf, readExportedNames, readSurroundings, type Surroundings } from './mod-machine.ts';
import { bindingsOf, emptyState, MAIN, outlasting, type State } from './state.ts';
import { runEvent, sessionFolder, tidy, writableFolder } from './store.ts';

const USERS_ORIGINS = ['composer', 'bridge', 'sdk', 'slack-ping', 'unclassified'];
const BRANCHING_COMMANDS = ['branch', 'fork'];

let surroundings: Surroundings | undefined;
let exported: Set<string> | undefined;
/** As of the last event that was no call's. */
let conversation: { id: string; folder: string; common: Fields } | undefined;
/** Until the next such event, calls in the main conversation need judging. */
let isWatchful = false;
/** As the last event left it. Only the stored state decides a call. */
let latest: State = emptyState();
/** The numbers of the notes to the hook that are in use. */
const notes = new Set<number>();
let status: string | undefined;
let lastCommand = '';
/** Whether its arguments may name another skill to load. */
let mayBeStacked = false;
/** A call was heard as a hook hears it, and the turn's `Stop` not yet. Managed settings hide both. */
let awaitsStop = false;
/** What the user typed during a turn, which may start the next. */
let queued: string[] = [];
/** A turn that was sent to the background does not wait for `session.start`, so each later event must. */
let started: Promise<void> | undefined;
let openDialog: Promise<unknown> = Promise.resolve();
/** Each agent's type, known once its start is stored. */
const agents = new Map<string, Promise<string | undefined>>();
/** The calls under way that need a yes, by their ids. */
const questions = new Map<string, { event: Fields; objection: Objection; isUntold?: boolean }>();

export function register(on: On): void {
  on('session.start', async ($, event, next) => {
    started = takeOverConversation($).catch(() => {});
    await started;
    return next(event);
  });

  on('session.load', async ($, event, next) => {
    if (event.id && event.messages) await report($, { hook_event_name: 'Rewind' });
    return next(event);
  });

  on('command.run', async ($, event, next) => {
    lastCommand = event.command;
    surroundings = await readSurroundings($);
    const sources = (await $.command.list()).flatMap(({ name, source }) => (name === event.command ? source : []));
    const [source, rival] = new Set(sources).size === 1 ? sources : [];
    const isAlias = source === 'plugin' && !event.command.includes(':');
    const typed = {
      command_name: event.command,
      command_args: event.args,
      // A schedule's command is unclassified until it is submitted.
      is_from_user: USERS_ORIGINS.includes(event.origin.kind) && event.origin.kind !== 'unclassified',
      command_source: isAlias ? undefined : rival === 'user' ? 'namesakes' : source,
    };
    // Most built-in commands are no skills, and leave a restriction as it is.
    const objection = await report($, {
      hook_event_name: source === 'builtin' ? 'Command' : 'UserPromptExpansion',
      ...typed,
    });
    if (objection) return { text: reasonOf(objection) };
    mayBeStacked = event.args.startsWith('/');
    return whileExpanding($, mayBeStacked && event.command, () => next(event));
  });

  // `/a /b` may load both skills, and `command.run` names only the first. Where this event is hidden, the hook hears it.
  on('classic.UserPromptExpansion', async ($, event, next) => {
    if (!mayBeStacked) return next(event);
    const objection = await report($, { ...event, is_from_user: false });
    return objection
      ? { block: reasonOf(objection) }
      : whileExpanding($, String(event.command_name), () => next(event));
  });

  on('prompt.submit', async ($, event, next) => {
    const isFromUser = USERS_ORIGINS.includes(event.origin.kind);
    if (event.turnId && isFromUser) queued.push(event.text);
    if (!event.turnId) surroundings = await readSurroundings($);
    // `/goal` carries on with the work in hand.
    if (event.command && event.command.name !== 'goal' && isFromUser)
      await report($, {
        hook_event_name: 'UserPromptExpansion',
        command_name: event.command.name,
        command_source: 'builtin',
      });
    if (!event.turnId || isRelease(event.text))
      await report($, { hook_event_name: 'UserPromptSubmit', prompt: event.text, is_from_user: isFromUser });
    return next(event);
  });

  on('turn.start', async ($, event, next) => {
    if (event.agentId) {
      await startAgent($, event.agentId);
    } else {
      awaitsStop = false;
      const typed = queued.find((text) => event.text.includes(text));
      queued = typed === undefined ? queued : [];
      await report($, { hook_event_name: 'UserPromptSubmit', prompt: event.text, is_from_user: typed !== undefined });
    }
    return next(event);
  });

  // A Stop hook of the user's can make the model go on after its question.
  on('classic.Stop', async ($, event, next) => {
    awaitsStop = false;
    await report($, { hook_event_name: 'Stop', last_assistant_message: event.last_assistant_message });
    return next(event);
  });

  // A turn that `--max-turns` or a hook cuts short also ends with an answer, but has no `Stop`.
  on('turn.complete', async ($, event, next) => {
    if (event.agentId) return next(event);
    if (event.reason !== 'answer') {
      await report($, { hook_event_name: 'Interruption' });
    } else if (!awaitsStop) {
      const running = (await $.agent.list()).filter(
        ({ status }) => !['completed', 'failed', 'killed'].includes(status),
      );
      await report($, { hook_event_name: 'Stop', last_assistant_message: event.answer, running_agents: running });
    }
    return next(event);
  });

  on('session.end', async ($, event, next) => {
    await report($, { hook_event_name: 'SessionEnd', session_id: event.sessionId, reason: event.reason });
    if (surroundings && conversation) await tidy(machineOf($, surroundings), conversation.folder);
    return next(event);
  });

  // Whatever fails here, the hook has not been told to stand aside, and so judges the call.
  on('tool.call', ($, event, next) => judgeCall($, event, next)).catch((_, event, next) => {
    if (bindingsOf(latest, event.agentId ?? MAIN).some(({ outside }) => outside !== 'log')) fail(event);
    return next(event);
  });

  // A program that hosts the client is told the reason for a question only if a hook raises it.
  on('classic.PreToolUse', async ($, event, next) => {
    awaitsStop = true;
    const { allow, ...decision } = await next(event);
    const objection = questions.get(event.tool_use_id)?.objection;
    const asks = objection && decision.deny === undefined && !(await $.session.surfaces()).includes('terminal');
    return asks ? { ...decision, ask: reasonOf(objection) } : { ...(allow && { allow }), ...decision };
  });

  on('tool.check', async ($, event, next) => {
    const verdict = await next(event);
    return questions.has(event.tool_use_id ?? '') ? putQuestion($, event, verdict) : verdict;
  }).catch(async (_, event, next) =>
    questions.has(event.tool_use_id ?? '') ? { decision: 'deny', reason: refusalFor('') } : next(event),
  );

  on('tool.run', async ($, event, next) => {
    const question = questions.get(event.tool_use_id);
    if (question)
      await report($, { ...question.event, hook_event_name: 'Reply', reply: question.isUntold ? 'call' : 'yes' });
    return next(event);
  });
}

/** A job may go on with another process's conversation. After a prompt, a start only means that the mod was reloaded. */
async function takeOverConversation($: Client): Promise<void> {
  const isNewJob = (await $.env.get('CLAUDE_JOB_DIR')) && !(await $.session.info()).promptId;
  if (isNewJob) await report($, { hook_event_name: 'SessionStart', source: 'fork' });
}

async function report($: Client, fields: Fields): Promise<Objection | undefined> {
  if (fields.hook_event_name !== 'SessionStart') await started;
  surroundings ??= await readSurroundings($);
  const isOfCall = fields.tool_use_id !== undefined;
  const { folder, common } = (isOfCall && conversation) || (await readConversation($, surroundings, fields));
  const machine = machineOf($, surroundings, exported);
  const { state, objection, notice } = await runEvent(machine, { ...surroundings, folder }, { ...common, ...fields });
  // The hook cannot tell another process's restriction from this one's, and needs its note for those too.
  const isBound =
    common.agent_type !== undefined ||
    [state, ...Object.values(state.others ?? {})].some((each) => bindingsOf(each, MAIN).length > 0);
  isWatchful = isBound || (isWatchful && (isOfCall || fields.agent_id !== undefined));
  latest = state;
  if (notice && status) $.ui.log(notice);
  showStatus($, ownerOf(surroundings, surroundings.environment));
  return objection;
}

async function readConversation(
  $: Client,
  around: Surroundings,
  fields: Fields,
): Promise<NonNullable<typeof conversation>> {
  const id = String(fields.session_id ?? (await $.session.id()));
  const { transcriptPath, promptId, agentType } = await $.session.info();
  const common = {
    session_id: id,
    transcript_path: transcriptPath,
    prompt_id: promptId,
    agent_type: agentType,
    is_from_mod: true,
  };
  const [earlier, machine] = [conversation, machineOf($, around)];
  const spare = around.path.join(around.temporary, `skill-migrate-${id}`);
  const folder = earlier?.id === id ? earlier.folder : await writableFolder(machine, sessionFolder(machine, id), spare);
  if (earlier && earlier.id !== id && BRANCHING_COMMANDS.includes(lastCommand)) {
    const start = { hook_event_name: 'SessionStart', source: 'fork', branched_from: earlier.id };
    await runEvent(machine, { ...around, folder }, { ...common, ...start });
  }
  conversation = { id, folder, common };
  return conversation;
}

function showStatus($: Client, owner: string): void {
  const binding = outlasting(latest).filter((each) => each.owner === owner);
  const names = [...new Set(binding.map(({ name }) => name))].join(', ');
  const isObserved = binding.every(({ outside }) => outside === 'log');
  const text = !names ? undefined : isObserved ? `observing ${names}` : `${names} is restricted; "${RELEASE}" ends it`;
  if (text !== status) $.ui.status(text);
  status = text;
}

/** A hook cannot tell whether the mod is alive, so the mod leaves it a note that only this event matches. */
async function whileHookStandsAside<Result>($: Client, mark: string, work: () => Promise<Result>): Promise<Result> {
  if (!surroundings || !conversation) return work();
  let number = 0;
  while (notes.has(number)) number++;
  notes.add(number);
  const { path, base, environment } = surroundings;
  const note = path.join(
    conversation.folder,
    `taken-${ownerOf(surroundings, environment)}-${environment.CLAUDE_PID}-${number}`,
  );
  await $.fs.write(note, `${mark}\n${base}\n`).catch(() => {});
  return work().finally(() => notes.delete(number));
}

/** With no `skill`, the hook stands aside for each one in this prompt. */
function whileExpanding<Result>($: Client, skill: string | false, work: () => Promise<Result>): Promise<Result> {
  const mark = `${conversation?.common.prompt_id}:UserPromptExpansion:`;
  return whileHookStandsAside($, skill ? `${mark}${skill}|` : mark, work);
}

async function startAgent($: Client, id: string): Promise<string | undefined> {
  const start = async () => {
    const type = (await $.agent.list()).find((agent) => agent.id === id)?.type;
    await report($, { hook_event_name: 'SubagentStart', agent_id: id, agent_type: type });
    return type;
  };
  agents.set(id, start());
  return agents.get(id);
}

function fail(call: ToolCall): void {
  const text = 'The guard failed or took too long on this call of a restricted skill.';
  const advice = [`To end the restriction, answer No and send "${RELEASE}".`];
  questions.set(call.tool_use_id, {
    event: { tool_use_id: call.tool_use_id },
    objection: { action: 'ask', marker: 'failed', text, advice },
  });
}

async function judgeCall($: Client, call: ToolCall, next: Next<'tool.call'>): ReturnType<Next<'tool.call'>> {
  const { tool, tool_use_id: id, agentId, ...input } = call;
  await started;
  if (conversation && !isWatchful && !agentId && tool !== 'Skill') return next(call);
  const type = agentId && (await (agents.get(agentId) ?? startAgent($, agentId)));
  if (hasTrait(tool, 'shell') && surroundings)
    exported ??= await readExportedNames($, surroundings).catch(() => new Set<string>());
  const mode = 'file_path' in input ? await $.state.get({ plugin: 'engine', key: 'mode' }) : undefined;
  const event = {
    ...(agentId && { agent_id: agentId, agent_type: type }),
    cwd: await $.session.cwd(),
    permission_mode: mode?.value,
    tool_name: tool,
    tool_input: input,
    tool_use_id: id,
  };
  const objection = await report($, { hook_event_name: 'PreToolUse', ...event });
  if (objection?.action === 'refuse') return { deny: reasonOf(objection) };
  if (objection) questions.set(id, { event, objection });
  const run = async () => {
    const outcome = await next(call).finally(() => questions.delete(id));
    const isOfNote = tool === 'Skill' || (outcome.result as Fields | undefined)?.backgroundTaskId;
    if (isOfNote && !outcome.isError && !outcome.deny)
      await report($, { hook_event_name: 'PostToolUse', ...event, tool_response: outcome.result });
    return outcome;
  };
  // The client does not list a workflow's agents. Only the hook hears their type, and so finds their policy.
  return agentId && !type ? run() : whileHookStandsAside($, `"tool_use_id":"${id}"`, run);
}

/** The user's deny rules win. Dialogs wait for each other, since the answer to one may settle the next. */
async function putQuestion($: Client, check: ToolCheck, verdict: Verdict): Promise<Verdict> {
  const ask = async (): Promise<Verdict> => {
    const question = questions.get(check.tool_use_id ?? '');
    if (!question) return verdict;
    const { event, objection } = question;
    const reply = (meaning: string) => report($, { ...event, hook_event_name: 'Reply', reply: meaning });
    // Another place's mod may have asked already, and got a no.
    const wasDeclined = verdict.reason?.includes(refusalFor(''));
    if (!wasDeclined && (verdict.decision === 'deny' || !check.approver)) await reply('unasked');
    if (verdict.decision === 'deny') return verdict;
    const dialog = dialogFor(objection, check, verdict);
    // Where the client would have asked anyway, it gives its own reason. A yes must not end the restriction untold.
    const isOwnPrompt = !dialog && verdict.decision === 'ask' && !verdict.hook;
    question.isUntold = isOwnPrompt && check.approver === 'host';
    const isUnshown = isOwnPrompt || (!dialog && hasTrait(check.tool, 'writes'));
    if (isUnshown && check.approver === 'person') $.ui.log(gistOf(objection));
    if (!dialog) return { decision: 'ask', reason: reasonOf(objection) };
    if (!(await report($, { ...event, hook_event_name: 'PreToolUse' }))) return reply('call').then(() => verdict);

    const options = { header: 'Skill guard', options: [...dialog.replies.keys()] };
    const answer = await $.ui.ask(dialog.question, options).catch(() => '');
    const meaning = isRelease(answer) ? 'end' : dialog.replies.get(answer);
    if (!meaning) return { decision: 'deny', reason: refusalFor(answer) };
    await reply(meaning);
    return { decision: 'allow' };
  };
  const answered = openDialog.then(ask);
  openDialog = answered.catch(() => {});
  return answered;
}
