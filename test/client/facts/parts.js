// The pieces that the facts are built from. A fact's tree has one skill, `s`, and most have one agent, `a`.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { agent, skill } from '../harness.js';

export const SKILL = '.claude/skills/s/SKILL.md';
export const AGENT = '.claude/agents/a.md';
export const FORK = 'context: fork\nagent: a';

/** A skill that forks to the agent, each with these further frontmatter lines. */
export const forked = (agentFrontmatter, skillFrontmatter) => ({
  [SKILL]: skill([FORK, skillFrontmatter].filter(Boolean).join('\n')),
  [AGENT]: agent('a', agentFrontmatter),
});

export const plugin = (files, manifest) => ({ '.claude-plugin/plugin.json': { name: 'kit', ...manifest }, ...files });

export const hooks = (command, more) => ({
  PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command, ...more }] }],
});

export const gets =
  (...tools) =>
  ({ run }) =>
    run.tools.toSorted().join() === tools.toSorted().join();
export const getsBash = ({ run }) => run.tools.includes('Bash');
export const ran = ({ run }) => run.results.every(({ isError }) => !isError);
export const refused = ({ run }) => run.results.every(({ isError }) => isError);
export const made =
  (path) =>
  ({ root }) =>
    existsSync(join(root, path));
