import { clientToolName } from '../../../claude/permissions.ts';
import type { Agent } from '../../../claude/types.ts';
import { Conversation } from '../client/conversation.ts';
import { mcpConfig } from '../client/mcp.ts';
import { textOf } from '../client/messages.ts';
import { ATTENDED } from '../client/session.ts';
import { Caller, type TriedCall } from './calls.ts';
import type { Claim } from './claim.ts';
import { PROBED_TOOLS } from './harmless-calls.ts';
import { commandOf, invoke } from './invoke.ts';
import type { Lab, Setup } from './lab.ts';
import { chooseProbes } from './probes.ts';
import type { Stage } from './stage.ts';
import { hasOwnServers, standInsFor } from './stand-ins.ts';
import type { Start } from './starts.ts';

/** What was seen of a skill whose body reached the model. */
export interface Observation {
  /** By today's names. */
  tools: string[];
  model: string;
  forked: boolean;
  /** The agent whose body was in the system prompt. */
  agent: Agent | undefined;
  calls: TriedCall[];
}

export interface Trial extends Pick<Setup, 'installFailure'> {
  /** Absent unless the skill was seen to run. */
  observation?: Observation;
  timedOut?: boolean;
  /** The client's last words. */
  output?: string;
  serversLeftOut?: boolean;
}

/** Added to the main conversation's system prompt, which a fork does not inherit. */
const MAIN_CONVERSATION = 'This is the main conversation.';

export function runTrial(claim: Claim, stage: Stage, start: Start, lab: Lab): Promise<Trial> {
  return lab.withSetup(stage, start, async (setup) => {
    const { launch, installFailure } = setup;
    const serversLeftOut = hasOwnServers(claim) && lab.isBelowMcpConfig;
    // This flag keeps out the servers of a `.mcp.json`, but also an agent's own.
    const strictMcp = hasOwnServers(claim) && !serversLeftOut ? [] : ['--strict-mcp-config'];
    const flags = [...launch.flags, ...flagsFor(claim, lab), ...strictMcp];
    const { value, timedOut, output } = await Conversation.hold({ ...launch, flags }, (conversation) =>
      observe(conversation, claim, setup, lab),
    );
    return { observation: value, timedOut, output, installFailure, serversLeftOut };
  });
}

async function observe(
  conversation: Conversation,
  claim: Claim,
  setup: Setup,
  { replica }: Lab,
): Promise<Observation | undefined> {
  const { skill, agents } = claim;
  const { snapshot, home } = replica;
  const command = commandOf(skill, await conversation.session.listCommands());
  const request = await invoke(conversation, command, snapshot.markerOf(skill.path));
  if (!request) return undefined;
  const offered = (request.tools ?? []).map(({ name }) => name);
  const tools = offered.map(clientToolName);
  const caller = new Caller(conversation, offered);
  const calls: TriedCall[] = [];
  for (const { purpose, ...call } of chooseProbes(claim, tools, { home, cwd: setup.launch.cwd })) {
    calls.push(await caller.try(call, purpose));
  }
  const system = textOf(request.system);
  return {
    tools,
    model: request.model,
    forked: !system.includes(MAIN_CONVERSATION),
    agent: agents.find((agent) => system.includes(snapshot.markerOf(agent.path))),
    calls,
  };
}

function flagsFor(claim: Claim, lab: Lab): string[] {
  const servers = standInsFor(claim);
  // As settings, because naming Grep or Glob in `--allowedTools` changes which tools are on offer.
  const settings = {
    permissions: { allow: [...PROBED_TOOLS, 'PowerShell', ...Object.keys(servers).map((name) => `mcp__${name}`)] },
    sandbox: { enabled: false },
    skipWebFetchPreflight: true,
  };
  return [
    ATTENDED,
    ['--permission-mode', 'default'],
    ['--append-system-prompt', MAIN_CONVERSATION],
    ['--settings', JSON.stringify(settings)],
    ['--mcp-config', mcpConfig(lab.origin, servers)],
  ].flat();
}
