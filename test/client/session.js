// One skill, invoked once in a real client, on a tree as it stands.
import { Conversation } from '../../src/commands/verify/client/conversation.ts';
import { prepareHome, scrubbedEnvironment } from '../../src/commands/verify/client/environment.ts';
import { mcpConfig } from '../../src/commands/verify/client/mcp.ts';
import { promptOf, textOf } from '../../src/commands/verify/client/messages.ts';
import { serve } from '../../src/commands/verify/client/server.ts';

const MAIN_CONVERSATION = 'This is the main conversation.';

/**
 * Runs unattended: nothing is approved but the rules in `allow`.
 *
 * - `via`: `slash` if the user types the skill, `tool` if the model calls it.
 * - `marker`: text that only the skill's body holds. `run` is missing unless it reached the model.
 * - `calls(tools)`: the calls to make from within the skill.
 * - `mcp`: the tools of stand-in servers, by server. With `strictMcp: false`, other servers start too.
 */
export async function runSession(client, { cwd, home, trustedFolders = [], timeLimitMs, env, ...options }) {
  prepareHome(home, trustedFolders);
  const standIns = await serve();
  const flags = flagsOf(options, standIns.origin);
  const launch = { client, cwd, env: { ...scrubbedEnvironment(home), ...env }, flags, timeLimitMs };
  const { value, ...exit } = await Conversation.hold(launch, async (conversation) => ({
    run: await play(conversation, options),
    requests: conversation.requests,
  })).finally(standIns.close);
  return { ...exit, ...value };
}

async function play(conversation, { skill, via, marker, calls }) {
  if (via === 'tool') await conversation.type('Use the skill.');
  const request = await (via === 'tool'
    ? conversation.enter({ name: 'Skill', input: { skill } }, marker)
    : conversation.type(`/${skill}`, marker));
  if (!request) return undefined;
  const tools = (request.tools ?? []).map(({ name }) => name);
  const results = [];
  for (const call of calls(tools)) {
    const result = await conversation.call(call);
    if (result) results.push({ isError: result.isError, text: result.text });
  }
  const system = textOf(request.system);
  const forked = !system.includes(MAIN_CONVERSATION);
  return { tools, model: request.model, forked, system, prompt: promptOf(request), results };
}

function flagsOf({ allow = [], settings, pluginDirs = [], mcp = {}, strictMcp = true, flags = [] }, origin) {
  return [
    ['--append-system-prompt', MAIN_CONVERSATION],
    strictMcp ? ['--strict-mcp-config'] : [],
    ['--mcp-config', mcpConfig(origin, mcp)],
    settings ? ['--settings', JSON.stringify(settings)] : [],
    allow.flatMap((rule) => ['--allowedTools', rule]),
    pluginDirs.flatMap((folder) => ['--plugin-dir', folder]),
    flags,
  ].flat();
}
