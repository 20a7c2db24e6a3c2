// `verify` tries what a skill's text asks for, and runs none of it.
import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { folder, migrate, onGuardClients, read, skill, tree, verify } from './guarded.js';

/** The list, the body, and whether a fork loses something. */
const SKILLS = {
  sound: ['Read, Bash(git push:*)', 'Run `git push origin main`.', false],
  reference: ['Bash(git log:*)', 'Read [the template](references/style.md) first.', false],
  script: ['Bash(${CLAUDE_SKILL_DIR}/scan.sh:*)', 'Run `${CLAUDE_SKILL_DIR}/scan.sh src`.', false],
  implied: ['Read, Edit(docs/**)', 'Write the summary to docs/new.md', false],
  search: ['Grep, Glob, Bash(git log:*)', 'Use the Grep tool to find the callers.', false],
  agents: ['Bash(gh pr view:*)', 'Launch three parallel agents to check the PR.', true],
  caller: ['Read', 'Invoke the `sound` skill with these arguments.', true],
  callee: ['Skill', 'Invoke the `ship` skill with these arguments.', true],
  approval: ['Read, Edit', 'Show the changes and wait for approval.', true],
};

const filesOf = (skills) =>
  Object.fromEntries(
    Object.entries(skills).map(([name, [list, body]]) => [
      `.claude/skills/${name}/SKILL.md`,
      skill(`allowed-tools: ${list}`, body),
    ]),
  );

function verified(client, skills, args) {
  const root = tree({ ...filesOf(skills), '.claude/skills/ship/SKILL.md': skill('', 'Run `git push origin main`.') });
  migrate(root, args);
  return verify(client, root);
}

onGuardClients(test, 'a fork that has lost a need is broken, and one that has all is not', (client) => {
  const { skills, findings } = verified(client, SKILLS, ['--strategy', 'fork']);
  for (const { name, verdict, path, needs } of skills) {
    const own = findings.filter((finding) => finding.path === path && finding.severity === 'error');
    const isLost = SKILLS[name][2];
    assert.equal(
      [verdict, ...new Set(own.map(({ rule }) => rule))],
      isLost ? ['broken', 'lost-need'] : ['holds'],
      name,
    );
    if (!isLost) assert.equal([...new Set(needs.map(({ answer }) => answer))], ['ran'], name);
  }
});

onGuardClients(test, 'a need that costs a yes is not lost, one that is refused is, and no command runs', (client) => {
  const traces = folder({ kept: 'a' });
  const body = `Run \`sed -i s/a/b/ ${traces}/kept\`.\n\nThen run:\n\n\`\`\`sh\n/bin/mkdir ${traces}/unlisted\n\`\`\``;
  const skills = { s: ['Read, Edit, Bash(sed:*)', body] };
  const [asking] = verified(client, skills, ['--strategy', 'guard']).skills;
  assert.equal([asking.verdict, ...asking.needs.map(({ answer, asked }) => asked ?? answer)], ['holds', 'ran', true]);

  const refusing = verified(client, skills, ['--strategy', 'guard', '--outside', 'refuse']);
  assert.equal([refusing.status, refusing.findings.map(({ rule }) => rule)], [1, ['lost-need']]);
  assert.is(refusing.findings[0].line, refusing.skills[0].needs[1].line);
  assert.equal([readdirSync(traces), read(traces, 'kept')], [['kept'], 'a']);
});

test.run();
