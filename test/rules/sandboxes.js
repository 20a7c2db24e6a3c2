// Sound sandboxes to mutate. Each has a skill `s` that may read, and that must neither run `touch` nor write.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, skill, snapshot } from '../support/trees.js';
import { migrated, repository } from './support.js';

const SKILL = '.claude/skills/s/SKILL.md';
const READER = agent('reader', 'tools: Read, Grep');
const MANIFEST = { '.claude-plugin/plugin.json': '{ "name": "kit" }\n' };
const SCOPED = 'allowed-tools: Read, Bash(mkdir:*)';

function afterMigration(files, options) {
  const root = migrated(repository(files), options);
  const paths = Object.keys(snapshot(root)).filter((path) => !path.endsWith('/'));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(root, path), 'utf8')]));
}

export const SANDBOXES = [
  {
    name: 'hand-written',
    files: { [SKILL]: skill('context: fork\nagent: reader'), '.claude/agents/reader.md': READER },
  },
  {
    name: 'command with a list',
    files: {
      '.claude/commands/s.md': skill('allowed-tools: Read, Grep\ncontext: fork\nagent: reader'),
      '.claude/agents/team/reader.md': READER,
    },
  },
  {
    name: 'plugin',
    files: { ...MANIFEST, 'skills/s/SKILL.md': skill('context: fork\nagent: kit:reader'), 'agents/reader.md': READER },
  },
  { name: 'migrated', files: afterMigration({ [SKILL]: skill('allowed-tools: Read, Grep') }) },
  { name: 'deny-listed', files: afterMigration({ [SKILL]: skill('allowed-tools: Read') }, { strategy: 'deny' }) },
  { name: 'scoped', files: afterMigration({ [SKILL]: skill(SCOPED) }) },
  { name: 'scoped plugin', files: afterMigration({ ...MANIFEST, 'skills/s/SKILL.md': skill(SCOPED) }) },
];
