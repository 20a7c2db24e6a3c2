import { Conversation } from '../client/conversation.ts';
import { mcpConfig } from '../client/mcp.ts';
import { ATTENDED } from '../client/session.ts';
import type { Claim } from './claim.ts';
import { PROBED_TOOLS } from './harmless-calls.ts';
import type { Lab, Setup } from './lab.ts';
import { MAIN_CONVERSATION, type Observation, observe } from './observe.ts';
import type { Stage } from './stage.ts';
import { hasOwnServers, standInsFor } from './stand-ins.ts';
import type { Start } from './starts.ts';

export interface Trial extends Pick<Setup, 'installFailure'> {
  /** Absent unless the skill was seen to run. */
  observation?: Observation;
  timedOut?: boolean;
  /** The client's last words. */
  output?: string;
  serversLeftOut?: boolean;
}

export function runTrial(claim: Claim, stage: Stage, start: Start, lab: Lab): Promise<Trial> {
  return lab.withSetup(stage, start, async (setup) => {
    const { launch, installFailure } = setup;
    const serversLeftOut = hasOwnServers(claim) && lab.isBelowMcpConfig;
    // This flag keeps out the servers of a `.mcp.json`, but also an agent's own.
    const strictMcp = hasOwnServers(claim) && !serversLeftOut ? [] : ['--strict-mcp-config'];
    const flags = [...launch.flags, ...flagsFor(claim, lab), ...strictMcp];
    const { snapshot, home } = lab.replica;
    const scene = { start, snapshot, home, cwd: launch.cwd, project: setup.locate(stage.project) };
    const { value, timedOut, output } = await Conversation.hold({ ...launch, flags }, (conversation) =>
      observe(conversation, claim, scene),
    );
    return { observation: value, timedOut, output, installFailure, serversLeftOut };
  });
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
