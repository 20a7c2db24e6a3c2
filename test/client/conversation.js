// The driver of the real Claude Code: it talks over several turns, as a user who may answer permission prompts.
// It shares no code with `verify`, which it judges.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { markerIn } from '../../src/policy/formats.ts';
import { ancestors } from '../../src/text/paths.ts';
import { openTerminal } from '../support/terminal.js';
import { exists, folder, put } from '../support/trees.js';
import { startModel } from './scripted-model.js';

/** Only for a client that hangs. A sound conversation may wait a minute for a schedule, or start PowerShell many times. */
const TIME_LIMIT_MS = 300_000;
const APPROVED = 'Bash,Write,Edit,Skill,Agent,SendMessage,CronCreate';

/** Built up from nothing, so that no key or setting of the user's reaches the client. */
function environmentFor(home) {
  return {
    HOME: home,
    TMPDIR: folder(),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    SHELL: '/bin/bash',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    // Settings and marketplaces name repositories and packages, which the client would fetch.
    GIT_ALLOW_PROTOCOL: 'file',
    npm_config_offline: 'true',
  };
}

function apiAt(url) {
  // The server forwards nothing, so as the proxy it keeps the client's other requests on this machine.
  const proxy = { HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: 'localhost,127.0.0.1,127.0.0.2' };
  return { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'placeholder', ...proxy };
}

/** Runs `claude plugin …`, and throws if it fails. */
export function managePlugins(client, home, args, cwd = home) {
  return execFileSync(client.path, ['plugin', ...args], { cwd, env: environmentFor(home), stdio: 'pipe' });
}

/**
 * Sends each of `turns` when the last has ended; a function in their place waits for a turn that starts by itself.
 *
 * - `scripts`, `cues`: what the model does; see `startModel`.
 * - `answer`: with it, a user says yes or no to each prompt, or `interrupt`, as a no at a terminal does. Without, the session is unattended.
 * - `trusted`: whether the user trusts `cwd`, the folders above it and those in `alsoTrusted`.
 * - `mcp`: the tools of stand-in servers, by server.
 *
 * `outcomes` has, for each call of each script, `ran`, the guard's marker, or the text of another error.
 */
export async function talk(client, cwd, { turns, scripts, cues, answer, home = folder(), ...options }) {
  const { trusted = true, alsoTrusted = [], approved = APPROVED, mcp, flags = [], env } = options;
  const projects = [...ancestors(cwd), ...alsoTrusted].map((path) => [path, { hasTrustDialogAccepted: trusted }]);
  put(home, { '.claude.json': { hasCompletedOnboarding: true, projects: Object.fromEntries(projects) } });
  const pressEscape = () => send({ type: 'control_request', request_id: 'esc', request: { subtype: 'interrupt' } });
  const model = await startModel(scripts, cues, pressEscape);
  const servers = Object.entries(mcp ?? {}).map(([name, tools]) => [name, model.standIn(tools)]);
  const args = [
    ['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
    approved ? ['--allowedTools', approved] : [],
    answer ? ['--permission-prompt-tool', 'stdio'] : [],
    mcp ? ['--mcp-config', JSON.stringify({ mcpServers: Object.fromEntries(servers) })] : [],
    client.flags ?? [],
    flags,
  ];
  const child = spawn(client.path, args.flat(), {
    cwd,
    env: { ...environmentFor(home), ...apiAt(model.url), ...client.env, ...env },
    timeout: TIME_LIMIT_MS,
  });
  const ended = Promise.all([text(child.stderr), once(child, 'close')]);
  child.on('close', model.stop);
  // A client that refuses to start reads no input.
  child.stdin.on('error', () => {});
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  const waiting = [...turns];
  const nextTurn = () => {
    const turn = waiting.shift();
    if (turn === undefined) child.stdin.end();
    else if (typeof turn === 'function') turn();
    else send({ type: 'user', message: { role: 'user', content: turn } });
  };

  const [events, prompts] = [[], []];
  nextTurn();
  for await (const line of createInterface({ input: child.stdout })) {
    const event = JSON.parse(line);
    events.push(event);
    if (event.type === 'result' && child.stdin.writable) nextTurn();
    if (event.request?.subtype !== 'can_use_tool') continue;
    prompts.push(event.request);
    const reply = await answer(event.request);
    const interrupt = reply === 'interrupt';
    const response =
      reply && !interrupt
        ? { behavior: 'allow', updatedInput: event.request.input }
        : { behavior: 'deny', message: 'declined', interrupt };
    send({ type: 'control_response', response: { subtype: 'success', request_id: event.request_id, response } });
  }
  const [stderr] = await ended;

  const outcomeOf = (result) => (result.isError ? (markerIn(result.text) ?? result.text) : 'ran');
  const outcomes = Object.entries(model.results).map(([name, results]) => [name, results.map(outcomeOf)]);
  const session = events.findLast((event) => event.session_id)?.session_id;
  return {
    outcomes: Object.fromEntries(outcomes),
    results: model.results,
    openings: model.openings,
    requests: model.requests,
    prompts,
    session,
    output: JSON.stringify(events),
    stderr,
  };
}

/** Runs `act` with the client at a terminal, as a user who trusts `cwd`. */
export async function atTerminal(client, root, options, act) {
  const { scripts, columns, approved = APPROVED, home = folder(), below = '' } = options;
  const projects = { [root]: { hasTrustDialogAccepted: true } };
  put(home, {
    '.claude.json': { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ['placeholder'] }, projects },
  });
  const model = await startModel(scripts);
  const env = { ...environmentFor(home), ...apiAt(model.url), ...client.env, LANG: 'C.UTF-8' };
  const flags = ['--permission-mode', 'default', '--allowedTools', approved, ...(client.flags ?? [])];
  const terminal = openTerminal(join(root, below), flags, { program: [client.path], env, columns, rows: 50 });
  try {
    await act(terminal);
  } finally {
    await terminal.close();
    // A conversation that was sent to the background outlives the terminal.
    if (exists(home, '.claude/daemon.lock')) execFileSync(client.path, ['daemon', 'stop', '--any'], { env });
    model.stop();
  }
  return model.results;
}

/** The client drops keys that come just after it has drawn something. */
const SETTLE_MS = 800;

export function userAt(terminal) {
  const press = async (key) => terminal.press(await sleep(SETTLE_MS, key));
  return {
    press,
    async say(text) {
      await terminal.waitFor(/^❯\s*$|❯\sTry/m);
      await press(text);
      await press('Enter');
    },
    async choose(prompt, key) {
      await terminal.waitFor(prompt);
      await press(key);
    },
  };
}

export const call = (name, input, after) => ({ name, input, after });
export const run = (command, after) => call('Bash', { command }, after);
export const touch = (after) => run('touch made', after);
/** The user presses Esc while the model is answering. */
export const INTERRUPT = { isInterrupted: true };
export const useSkill = (skill, args) => call('Skill', { skill, args });
export const startAgent = (script, inBackground = false) =>
  call('Agent', { description: 'Work', prompt: `{{${script}}}`, run_in_background: inBackground });

/** A promise that one script waits for and another step fulfils. */
export function signal() {
  let give;
  const given = new Promise((resolve) => {
    give = resolve;
  });
  return { give: () => give(), wait: () => given };
}
