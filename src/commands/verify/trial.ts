import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import path from 'node:path';
import { clientToolName } from '../../claude/permissions.ts';
import type { Agent } from '../../claude/types.ts';
import { type Claim, scopedRules } from './claim.ts';
import { type ClientProgram, runSession } from './client/session.ts';
import { PROJECT, type Stage } from './copy/stage.ts';
import { writeFiles } from './copy/write.ts';
import { PROBED_TOOLS, PROPS } from './harmless-calls.ts';
import { type Answer, answerTo, chooseProbes, type Probe } from './probes.ts';
import { standInsFor } from './stand-ins.ts';
import type { Start } from './starts.ts';

export interface Lab {
  client: ClientProgram;
  /** A temporary folder for the copies. */
  scratch: string;
  signal?: AbortSignal;
  timeLimitMs?: number;
}

export interface TriedCall {
  tool: string;
  purpose: Probe['purpose'];
  answer: Answer;
  /** What the client told the model. */
  text: string;
}

/** What was seen of a skill whose body reached the model. */
export interface Evidence {
  /** By today's names. */
  tools: string[];
  model: string;
  forked: boolean;
  /** The agent whose body was in the system prompt. */
  agent: Agent | undefined;
  calls: TriedCall[];
}

export type Trial = { evidence: Evidence } | { evidence?: undefined; timedOut: boolean; output: string };

/** Writes the copy, runs the skill in it, and removes it. */
export async function runTrial(claim: Claim, stage: Stage, start: Start, lab: Lab): Promise<Trial> {
  const home = mkdtempSync(path.join(lab.scratch, 'home-'));
  try {
    const cwd = path.join(home, stage.cwd);
    const mcp = standInsFor(claim);
    let probes: Probe[] = [];
    mkdirSync(cwd, { recursive: true });
    writeFiles(home, { ...(scopedRules(claim).length > 0 && PROPS), ...stage.files });
    const { run, timedOut, output } = await runSession(lab.client, {
      skill: stage.command,
      via: 'slash',
      marker: stage.marker,
      calls: (tools) => {
        probes = chooseProbes(claim, tools, { home, cwd });
        return probes;
      },
      cwd,
      home,
      trustedFolders: start.isTrusted ? [path.join(home, PROJECT), cwd] : [],
      // As settings, because naming Grep or Glob in `--allowedTools` changes which tools are on offer.
      settings: {
        permissions: { allow: [...PROBED_TOOLS, 'PowerShell', ...Object.keys(mcp).map((name) => `mcp__${name}`)] },
        skipWebFetchPreflight: true,
        ...(!stage.runsGuard && { disableAllHooks: true }),
      },
      pluginDirs: stage.pluginDirs.map((folder) => path.join(home, folder)),
      mcp,
      signal: lab.signal,
      timeLimitMs: lab.timeLimitMs,
    });
    if (!run) return { timedOut, output };
    const [agent] = [...stage.agentMarkers].find(([, marker]) => run.system.includes(marker)) ?? [];
    const calls = probes.map((probe, index) => ({
      tool: clientToolName(probe.name),
      purpose: probe.purpose,
      answer: answerTo(probe, run.results[index]),
      text: run.results[index]?.text ?? 'the client gave no answer',
    }));
    return { evidence: { tools: run.tools.map(clientToolName), model: run.model, forked: run.forked, agent, calls } };
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}
