import { cli } from '../support/trees.js';

export const fence = (...commands) => `\`\`\`bash\n${commands.join('\n')}\n\`\`\``;

/** Runs `suggest`, and returns the JSON report with all that was printed as `output`. */
export function suggest(root, args = [], options = {}) {
  const { status, stdout, stderr } = cli(root, ['suggest', '--yes', '--format', 'json', ...args], options);
  if (status !== 0) throw new Error(`suggest exited with ${status}:\n${stderr}`);
  return { ...JSON.parse(stdout), output: stdout + stderr };
}
