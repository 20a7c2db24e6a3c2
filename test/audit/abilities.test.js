import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { abilitiesOf } from '../../src/analysis/abilities.ts';
import { parseRules } from '../../src/claude/permissions.ts';
import { audit, homeWith } from '../support/plugins.js';
import { agent, folder, migrate, put, skill, tree } from '../support/trees.js';

/** Each list, with the abilities that are not `none`. */
const LISTS = {
  Glob: { read: 'scoped' },
  'Read(docs/**), Grep': { read: 'scoped' },
  'Read, Edit(docs/**), Write': { read: 'any', write: 'any' },
  Monitor: { read: 'any', write: 'any', shell: 'any', network: 'any' },
  'Bash(python3:*)': { read: 'any', write: 'any', shell: 'scoped', network: 'any' },
  'Bash(git diff:*)': { read: 'scoped', shell: 'scoped' },
  'Bash(git commit:*)': { read: 'scoped', write: 'scoped', shell: 'scoped' },
  'Bash(gh pr view:*)': { read: 'scoped', shell: 'scoped', network: 'scoped' },
  'WebFetch(domain:example.com), mcp__db, Agent(Plan)': { network: 'scoped', mcp: 'scoped', agents: 'scoped' },
};

for (const [list, expected] of Object.entries(LISTS)) {
  test(`the abilities under ${list}`, () => {
    const can = Object.entries(abilitiesOf({ allowed: parseRules(list), denied: [] }));
    assert.equal(Object.fromEntries(can.filter(([, extent]) => extent !== 'none')), expected);
  });
}

test('each skill is in the first group that fits it, and the groups are in order', () => {
  const inAgent = (name) => skill(`context: fork\nagent: ${name}`);
  const skills = {
    reads: inAgent('reader'),
    writes: inAgent('writer'),
    delegates: inAgent('boss'),
    pushes: skill('allowed-tools: Bash(git push:*)'),
    dates: skill('', '!`date`'),
    scripts: skill('allowed-tools: Bash(node:*)'),
  };
  const files = Object.entries(skills).map(([name, text]) => [`.claude/commands/${name}.md`, text]);
  const agents = Object.entries({ reader: 'Read', writer: 'Write', boss: 'Agent' });
  const root = tree(
    Object.fromEntries([
      ...files,
      ...agents.map(([name, tools]) => [`.claude/agents/${name}.md`, agent(name, `tools: ${tools}`)]),
    ]),
  );
  assert.equal(
    audit(root, folder()).skills.map(({ name, risk }) => `${name} ${risk}`),
    [
      ...['scripts approves-any-command', 'dates runs-outside', 'pushes approves-actions'],
      ...['delegates any-command', 'writes limited', 'reads reads-only'],
    ],
  );
});

test("an explanation names the setting that decides on Claude Code's own sandbox", () => {
  const home = homeWith({ kit: { files: { 'commands/go.md': skill('allowed-tools: Bash') } } });
  const root = tree();
  const lastStep = () => audit(root, home, ['kit:go']).skills[0].steps.at(-1);
  assert.match(lastStep().message, /sandbox is off.*"sandbox.enabled"/);
  put(root, { '.claude/settings.local.json': { sandbox: { enabled: true } } });
  const { path, line, message } = lastStep();
  assert.equal([path, line, /sandbox is on/.test(message)], ['.claude/settings.local.json', 3, true]);
});

test("a plugin's guard binds its skills once it is installed, and is no hook to warn of unless it was edited", () => {
  const home = homeWith({ kit: { files: {} } });
  const source = tree({
    '.claude-plugin/plugin.json': { name: 'kit' },
    'commands/go.md': skill('allowed-tools: Bash(ls:*)'),
  });
  migrate(source, ['--strategy', 'guard']);
  const record = { scope: 'user', installPath: source };
  put(home, { '.claude/plugins/installed_plugins.json': { version: 2, plugins: { 'kit@shop': [record] } } });
  const { skills, plugins } = audit(folder(), home);
  assert.equal([skills[0].enforcement, skills[0].can.shell, plugins[0].hooks], ['guard', 'scoped', []]);
  put(source, { 'hooks/skill-migrate-guard.sh': 'exit 0\n' });
  const edited = audit(folder(), home);
  assert.equal([edited.skills[0].can.shell, edited.plugins[0].hooks.length > 0], ['any', true]);
});

test.run();
