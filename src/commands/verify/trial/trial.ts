import path from 'node:path';
import type { Skill } from '../../../claude/types.ts';
import { Conversation } from '../client/conversation.ts';
import { mcpConfig } from '../client/mcp.ts';
import { ATTENDED } from '../client/session.ts';
import type { Claim } from './claim.ts';
import { PROBED_TOOLS } from './harmless-calls.ts';
import type { Lab, Setup } from './lab.ts';
import { needsToTry } from './needs.ts';
import { MAIN_CONVERSATION, type Observation, observe, type Scene } from './observe.ts';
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
    const scene = sceneOf(claim, stage, start, setup, lab);
    const { value, timedOut, output } = await Conversation.hold({ ...launch, flags }, (conversation) =>
      observe(conversation, claim, scene),
    );
    return { observation: value, timedOut, output, installFailure, serversLeftOut };
  });
}

function sceneOf(
  claim: Claim,
  stage: Stage,
  start: Start,
  { launch: { cwd }, locate }: Setup,
  { replica }: Lab,
): Scene {
  const { snapshot, home } = replica;
  const foldersOf = ({ path: file, loadedAt, place }: Skill): Record<string, string> => ({
    CLAUDE_SKILL_DIR: path.dirname(locate(file === claim.skill.path ? stage.skillFile : loadedAt)),
    CLAUDE_PROJECT_DIR: cwd,
    ...(place.plugin && { CLAUDE_PLUGIN_ROOT: locate(place.plugin.root) }),
  });
  const needs = needsToTry(claim);
  return { start, snapshot, home, cwd, project: locate(stage.project), needs, foldersOf };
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
