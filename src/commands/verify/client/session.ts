import { apiEnvironment, prepareHome, scrubbedEnvironment } from './environment.ts';
import type { McpServers } from './mcp.ts';
import type { ModelRequest } from './messages.ts';
import { type Exit, runProcess } from './process.ts';
import { MAIN_CONVERSATION, type Script, ScriptedModel, type SkillRun } from './script.ts';
import { serve } from './server.ts';

export interface ClientProgram {
  path: string;
  version: string;
}

export interface Session extends Script {
  cwd: string;
  /** A temporary folder that becomes the client's home. The caller removes it. */
  home: string;
  trustedFolders?: string[];
  /** Rules that the user approves in advance. Nobody is there to approve anything else. */
  allow?: string[];
  /** Settings that override those in every file. */
  settings?: object;
  pluginDirs?: string[];
  mcp?: McpServers;
  timeLimitMs?: number;
  signal?: AbortSignal;
}

export interface Observation extends Exit {
  /** Missing unless the skill's body reached the model. */
  run: SkillRun | undefined;
  requests: ModelRequest[];
}

export const TIME_LIMIT_MS = 60_000;

/** Invokes one skill in a real client that talks to a scripted model, and stops the client when the script ends. */
export async function runSession(client: ClientProgram, session: Session): Promise<Observation> {
  const { cwd, home, signal, timeLimitMs = TIME_LIMIT_MS } = session;
  signal?.throwIfAborted();
  prepareHome(home, session.trustedFolders ?? []);
  const finished = new AbortController();
  const model = new ScriptedModel(session, () => finished.abort());
  const server = await serve((request) => model.reply(request), session.mcp ?? {});
  try {
    const exit = await runProcess(client.path, {
      args: commandLine(session, server.mcpConfig),
      cwd,
      env: { ...scrubbedEnvironment(home), ...apiEnvironment(server.origin) },
      timeLimitMs,
      stop: signal ? [finished.signal, signal] : [finished.signal],
    });
    signal?.throwIfAborted();
    return { ...exit, run: model.run, requests: model.requests };
  } finally {
    server.close();
  }
}

function commandLine({ skill, via, allow = [], settings, pluginDirs = [] }: Session, mcpConfig: object): string[] {
  return [
    ['--print', via === 'slash' ? `/${skill}` : 'Use the skill.'],
    ['--append-system-prompt', MAIN_CONVERSATION],
    ['--strict-mcp-config', '--mcp-config', JSON.stringify(mcpConfig)],
    settings ? ['--settings', JSON.stringify(settings)] : [],
    allow.flatMap((rule) => ['--allowedTools', rule]),
    pluginDirs.flatMap((folder) => ['--plugin-dir', folder]),
  ].flat();
}
