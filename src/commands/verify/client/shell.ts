import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

/** All that the stand-in shell ever prints. */
export const STAND_IN_OUTPUT = 'The stand-in shell ran nothing.';

/**
 * Writes a shell that ignores its command, and gives the variable that makes the Bash tool use it. Hooks keep the
 * system's shell. A client that cannot start it falls back to a real one in silence, so look for its output first.
 */
export function installStandInShell(folder: string): NodeJS.ProcessEnv {
  // The client takes only a shell that is named like bash or zsh.
  const shell = path.join(folder, 'bash');
  mkdirSync(folder, { recursive: true });
  writeFileSync(shell, `#!/bin/sh\necho '${STAND_IN_OUTPUT}'\n`, { mode: 0o755 });
  return { CLAUDE_CODE_SHELL: shell };
}
