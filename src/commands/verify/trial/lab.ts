import { existsSync, mkdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { ancestors, isWithin } from '../../../text/paths.ts';
import { prepareHome, scrubbedEnvironment } from '../client/environment.ts';
import type { ClientProgram } from '../client/find.ts';
import { installPlugin } from '../client/plugins.ts';
import type { SessionOptions } from '../client/session.ts';
import { installStandInShell } from '../client/shell.ts';
import type { Listing } from '../copy/listing.ts';
import type { Replica } from '../copy/replica.ts';
import type { Stage } from './stage.ts';
import type { Start } from './starts.ts';

export interface LabOptions {
  client: ClientProgram;
  signal?: AbortSignal;
  timeLimitMs?: number;
}

/** All that one client is started with. */
export interface Setup {
  launch: SessionOptions;
  /** Gives the place of an original path, as this client meets it. */
  locate(original: string): string;
  /** What the client said if it would not install the skill's plugin, which is then loaded from its folder. */
  installFailure?: string;
}

interface ClaudeHome {
  folder: string;
  installFailure?: string;
}

/** Sets clients up in the copy. A Claude home serves one client at a time, and is used again to install less often. */
export class Lab {
  readonly replica: Replica;
  /** Of the server with the MCP stand-ins. */
  readonly origin: string;
  /** Whether a `.mcp.json` lies above the copy, whose servers a client would start unless it is told not to. */
  readonly isBelowMcpConfig: boolean;
  readonly #options: LabOptions;
  readonly #shell: NodeJS.ProcessEnv;
  readonly #idle = new Map<Listing | undefined, ClaudeHome[]>();

  constructor(replica: Replica, origin: string, options: LabOptions) {
    this.replica = replica;
    this.origin = origin;
    this.isBelowMcpConfig = ancestors(replica.home).some((folder) => existsSync(path.join(folder, '.mcp.json')));
    this.#options = options;
    this.#shell = installStandInShell(path.join(replica.home, 'shell'));
  }

  async withSetup<Result>(stage: Stage, start: Start, work: (setup: Setup) => Promise<Result>): Promise<Result> {
    const { listing } = stage;
    const claudeHome = this.#idle.get(listing)?.pop() ?? (await this.#newClaudeHome(listing));
    const { folder, installFailure } = claudeHome;
    const { home } = this.replica;
    const locate = (original: string): string => this.replica.locate(original, folder);
    const folders = {
      root: stage.root,
      project: stage.project,
      subfolder: path.join(stage.project, 'skill-migrate-subfolder'),
    };
    const cwd = locate(folders[start.from]);
    mkdirSync(cwd, { recursive: true });
    const trusted = [...ancestors(cwd).filter((parent) => isWithin(home, parent)), ...stage.mainCheckouts.map(locate)];
    prepareHome(home, start.isTrusted ? trusted : [], folder);
    // A client that was stopped may have left this, and the next one would wait for it.
    rmSync(path.join(folder, '.claude.json.lock'), { recursive: true, force: true });
    const plugins = listing && installFailure !== undefined ? [listing.root] : stage.pluginFolders;
    const flags = plugins.flatMap((root) => ['--plugin-dir', locate(root)]);
    const env = { ...scrubbedEnvironment(home, folder), ...this.#shell };
    const result = await work({ launch: { ...this.#options, cwd, env, flags }, locate, installFailure });
    this.#idle.set(listing, [...(this.#idle.get(listing) ?? []), claudeHome]);
    return result;
  }

  async #newClaudeHome(listing: Listing | undefined): Promise<ClaudeHome> {
    const { replica } = this;
    const folder = replica.newClaudeHome();
    if (!listing) return { folder };
    prepareHome(replica.home, [], folder);
    const launch = { ...this.#options, cwd: folder, env: scrubbedEnvironment(replica.home, folder) };
    const marketplace = replica.locate(listing.folder, folder);
    return {
      folder,
      installFailure: await installPlugin(launch, this.origin, marketplace, String(listing.entry.name)),
    };
  }
}
