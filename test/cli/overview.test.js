import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openTerminal } from '../support/terminal.js';
import { cli, exists, folder, put, read, skill, tree } from '../support/trees.js';

const many = (amount, frontmatter, prefix = 's') =>
  Object.fromEntries(
    Array.from({ length: amount }, (_, n) => [`.claude/skills/${prefix}${n}/SKILL.md`, skill(frontmatter)]),
  );
const KNOWLEDGE = 'allowed-tools: Read\nuser-invocable: false';
const large = () => tree({ ...many(40, 'allowed-tools: Bash, AskUserQuestion'), ...many(30, KNOWLEDGE, 'knowledge') });

test('--stat gives the totals, the gaps and the next steps on one screen, and no diff', () => {
  const { stdout, stderr } = cli(large(), ['--dry-run', '--stat']);
  assert.is(stdout, '');
  assert.match(
    stderr,
    /^70 skills: 40 guarded, 30 held\.\nResult: 0 really limited, 40 can still run any program, 30 unrestricted\.\n\d+ files: \d+ lines added, 0 removed, and \d+ generated lines/,
  );
  assert.match(stderr, /^ +40 {2}Bare Bash/m);
  assert.match(stderr, /^Next\n(.*\n)*.*suggest/m);
  assert.ok(stderr.split('\n').length <= 24, stderr);
});

test('--quiet says nothing about a clean run, and names a failure', () => {
  const root = tree(many(1, 'allowed-tools: Read'));
  assert.equal(cli(root, ['--yes', '--quiet']), { status: 0, stdout: '', stderr: '' });
  assert.ok(exists(root, '.claude/agents/s0-sandbox.md'));
  put(root, { '.claude/skills/bad/SKILL.md': `\n${skill('allowed-tools: Read')}` });
  const { status, stderr } = cli(root, ['--yes', '--quiet']);
  assert.is(status, 1);
  assert.match(stderr, /^Failed.*\n {2}\.claude\/skills\/bad\/SKILL\.md:1/);
});

test('a list that is cut says how many are left', () => {
  const root = tree({
    ...many(9, 'allowed-tools: Bash, AskUserQuestion'),
    ...many(7, '"a: [\nallowed-tools: Read', 'bad'),
  });
  assert.match(cli(root, ['--dry-run']).stderr, /Bare Bash.*\(9\)\n( {4}.*\n)+? {4}and 7 more\n/);
  assert.match(cli(root, ['--dry-run', '--stat']).stderr, /^Failed.*\n( {2}.*\n)+? {2}and 4 more\n/m);
});

test("a skill's row tells scoped Bash from bare", () => {
  const root = tree({
    ...many(1, 'allowed-tools: Read, Bash', 'bare'),
    ...many(1, 'allowed-tools: Read, Bash(ls:*)', 'scoped'),
  });
  const rows = (...flags) => cli(root, ['--dry-run', ...flags]).stderr;
  assert.match(rows(), /^bare0 .* Bash\(anything\), Read$/m);
  assert.match(rows(), /^scoped0 .* Bash\(ls:\*\), Read/m);
  assert.match(rows('--no-guard'), /^scoped0 .* Bash\(anything\), Read$/m);
});

test('the printed lines accept what is left, and nothing else', () => {
  const root = put(large(), { '.claude/skills/odd {name}/SKILL.md': skill(KNOWLEDGE) });
  const [lines] = /^ {2}skills:\n( {4}.*\n)+/m.exec(cli(root, ['--yes']).stderr);
  assert.is(cli(root, ['check', '--strict']).status, 1);
  put(root, { '.claude/skill-migrate.yaml': lines });
  assert.is(cli(root, ['check', '--strict']).status, 0);
  assert.match(cli(root, ['--stat']).stderr, '71 skills: 31 skipped by the config, 40 unchanged.');
  const { findings } = JSON.parse(cli(root, ['check', '--format', 'json']).stdout);
  assert.is(findings.filter(({ rule }) => rule === 'skipped').length, 31);
});

test('check --strict prints the lines that accept its warnings', () => {
  const root = tree(many(1, KNOWLEDGE));
  const [lines] = /^ {2}rules:\n( {4}.*\n)+/m.exec(cli(root, ['check', '--strict']).stderr);
  assert.is(cli(put(root, { '.claude/skill-migrate.yaml': lines }), ['check', '--strict']).status, 0);
});

test('check shows a repeated finding once, and --verbose lists every place', () => {
  const root = tree(many(40, 'allowed-tools: Read'));
  const { stdout } = cli(root, ['check']);
  assert.is(stdout.match(/only pre-approves/g).length, 1);
  assert.match(stdout, /33 other\s+places/);
  assert.is(cli(root, ['check', '--verbose']).stdout.match(/SKILL\.md:3/g).length, 40);
});

test('at a terminal a long diff goes to the pager, and the overview stands above the question', async () => {
  const paged = folder();
  const terminal = openTerminal(large(), [], { pager: `cat > ${join(paged, 'text')}` });
  await terminal.waitFor(/Change \d+ files/);
  assert.match(read(paged, 'text'), '+++ b/.claude/skills/s39/SKILL.md');
  assert.match(read(paged, 'text'), /skill-migrate-guard\.cjs\S* \S*\(generated, added[^\n]*\n/);
  assert.not.match(terminal.screen(), '+++');
  assert.match(terminal.screen(), /70 skills: 40 guarded.*Bare Bash.*Change \d+ files/s);
  await terminal.answer(/Change \d+ files/, 'n', 'Enter');
  assert.is((await terminal.finish()).status, 0);
});

test('only a skill that can run no program of its choice, and has no way out, is really limited', () => {
  const lists = {
    limited: ['Read', 'Read, Edit', 'Bash(git status:*)', 'Bash(npm test:*)'],
    'any program': [
      'Bash',
      'Bash(*)',
      'PowerShell',
      'Monitor',
      'Bash(python3:*)',
      'Read, Agent',
      'Write, Bash(npm test:*)',
    ],
    'limited with gaps': ['Read, Skill', 'Read\nhooks: { Stop: [{ hooks: [{ type: command, command: "true" }] }] }'],
    unrestricted: ['"*"', 'Read\nuser-invocable: false'],
  };
  const cases = Object.entries(lists).flatMap(([reach, all]) => all.map((list) => [list, reach]));
  const root = tree(Object.assign({}, ...cases.map(([list], n) => many(1, `allowed-tools: ${list}`, `s${100 + n}-`))));
  const reaches = (...flags) =>
    JSON.parse(cli(root, ['--dry-run', '--format', 'json', ...flags]).stdout).skills.map(({ reach }, n) => [
      cases[n][0],
      reach,
    ]);
  assert.equal(reaches(), cases);
  assert.equal(reaches('--strategy', 'guard').slice(0, -1), cases.slice(0, -1));
  assert.equal(reaches('--no-guard', '--strategy', 'fork')[2], ['Bash(git status:*)', 'any program']);
  assert.equal(reaches('--strategy', 'deny')[0], ['Read', 'limited with gaps']);
  assert.equal(reaches('--outside', 'log')[0], ['Read', 'observed']);
  assert.match(
    cli(root, ['--dry-run']).stderr,
    'Result: 4 really limited, 2 limited with gaps, 7 can still run any program, 2 unrestricted.',
  );
});

test('at 80 by 24 the question shares its screen with the verdict, all that may break, and what users need', async () => {
  const root = put(large(), {
    ...many(30, 'allowed-tools: Read, Raed', 'typo'),
    ...many(1, 'allowed-tools: Edit', 'blind'),
    ...many(1, 'allowed-tools: Read, Agent, Skill, Bash(python3:*)', 'wide'),
    '.claude/skills/short/SKILL.md': skill('allowed-tools: Read', 'Use the Write tool. Today is !`date`.'),
  });
  const terminal = openTerminal(root, ['--model', 'haiku'], { columns: 80, rows: 24, pager: 'cat > /dev/null' });
  await terminal.waitFor(/Change \d+ files/);
  const screen = terminal.screen().trimEnd().split('\n').slice(-24).join('\n');
  await terminal.answer(/Change \d+ files/, 'n', 'Enter');
  await terminal.finish();
  assert.match(screen, /^103 skills: .*\nResult: /m);
  assert.match(screen, /30 {2}Unknown tools.*\n +typo0, .* and \d+ more\n/);
  assert.match(screen, /1 {2}Needs that the list does not meet\n +short\n/);
  assert.match(screen.replace(/\s+/g, ' '), /needs Claude Code 2\.1\.196\+.*inside 2\.1\.333\+.*in CI.*Node 18\+/);
  assert.match(screen, /^Next \(\d more with --verbose\)/m);
});

test('a piped dry run tells a reader where the guard begins, and git takes all of it', () => {
  const root = tree(many(1, 'allowed-tools: Read, AskUserQuestion'));
  const { stdout } = cli(root, ['--dry-run']);
  const [yours, generated] = stdout.split(/^# You can stop reading here.*$/m);
  assert.match(yours, /^--- a\/.claude\/skills\/s0\/SKILL.md/);
  assert.not.match(yours, /^\+\+\+ .*skill-migrate-guard/m);
  assert.match(generated, /^\+\+\+ .*skill-migrate-guard.mjs/m);
  execFileSync('git', ['apply'], { cwd: root, input: stdout, stdio: 'pipe' });
  assert.match(cli(root, ['--dry-run']).stderr, 'Nothing to write');
});

test('a guard for skills that are yet to be installed says what it needs', () => {
  const home = folder({ '.claude/skill-migrate.yaml': 'installed:\n  "*": { tools: listed }\n' });
  const { stderr } = cli(folder(), ['--user', '--dry-run'], { home });
  assert.match(stderr, /None of the chosen skills has a list\.\n.*Claude Code 2\.1\.196\+\. The guard runs inside/);
});

test.run();
