import { homedir } from 'node:os';
import path from 'node:path';

export type Environment = Record<string, string | undefined>;

/** The surroundings that give a rule its meaning. All paths are absolute. */
export interface Locations {
  guard: string;
  /** The agent's file, which holds the policy. */
  agent: string;
  /** The folder that holds `agents` and `hooks`: a project's `.claude`, the Claude home or a plugin's root. */
  base: string;
  project: string;
  /** Where the call is made. It leaves the project's own folder when the session enters a worktree. */
  cwd: string;
  /** The session's id, which names the folders where Claude Code saves output. */
  session?: string;
  home: string;
  claudeHome: string;
  /** What the hook inherits from Claude Code, as the shell of the Bash tool does. */
  environment: Environment;
}

export function findLocations(guard: string, agentName: string, cwd: string, environment: Environment): Locations {
  const base = path.resolve(guard, '..', '..');
  return {
    guard: path.resolve(guard),
    agent: path.join(base, 'agents', `${agentName}.md`),
    base,
    project: path.resolve(environment.CLAUDE_PROJECT_DIR || cwd),
    cwd,
    session: environment.CLAUDE_CODE_SESSION_ID,
    home: findHome(environment),
    claudeHome: findClaudeHome(environment),
    environment,
  };
}

export function findClaudeHome(environment: Environment): string {
  return path.resolve(environment.CLAUDE_CONFIG_DIR || path.join(findHome(environment), '.claude'));
}

function findHome({ HOME }: Environment): string {
  return HOME && process.platform !== 'win32' ? HOME : homedir();
}
