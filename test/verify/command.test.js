// The command around the client, which a small program stands in for.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { findProgram } from '../../src/commands/client/program.ts';
import { verify } from '../../src/commands/verify/command.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { BIN, cli, exists, folder, migrate, read, skill, tree } from '../support/trees.js';
import { fakeClient } from './fake-client.js';

const FILES = { '.claude/skills/s/SKILL.md': skill('allowed-tools: Read') };
const HANG = 'setInterval(() => {}, 1000);';

const record = (file, expression) => `fs.writeFileSync(${JSON.stringify(file)}, JSON.stringify(${expression}));`;
const verifyWith = (program, files, options) => {
  const { status, stdout } = cli(tree(files), ['verify', '--claude', program, '--format', 'json'], options);
  return { status, ...JSON.parse(stdout) };
};

test('with no client it exits 2 and says how to get one', () => {
  const { status, stdout, stderr } = cli(tree(FILES), ['verify'], { env: { PATH: folder() } });
  assert.equal([status, stdout], [2, '']);
  assert.match(stderr, 'npm install --global @anthropic-ai/claude-code');
});

test('a --claude that is missing, or is not Claude Code, exits 2', () => {
  for (const [program, message] of [
    ['missing', 'There is no program'],
    [process.execPath, 'did not answer as Claude Code does'],
    [join(folder({ notes: 'text' }), 'notes'), 'did not answer as Claude Code does'],
  ]) {
    const { status, stderr } = cli(tree(FILES), ['verify', '--claude', program]);
    assert.is(status, 2);
    assert.match(stderr, message);
  }
});

test("a `claude` on PATH is used, but not the repository's own", () => {
  const root = tree();
  const theirs = dirname(fakeClient('', join(root, 'node_modules/.bin')));
  const ours = fakeClient('');
  const found = cli(root, ['verify'], { env: { PATH: ['node_modules/.bin', theirs, dirname(ours)].join(delimiter) } });
  assert.is(found.status, 0);
  assert.match(found.stderr, `Claude Code 9.9.9 (${ours})`);
  assert.match(cli(root, ['verify'], { env: { PATH: theirs } }).stderr, 'lies in the folder under test');
});

test("on Windows, the program behind npm's `claude.cmd` is found", () => {
  for (const [start, program] of [
    ['', 'bin/claude.exe'],
    ['IF EXIST "%dp0%\\node.exe" SET "_prog=%dp0%\\node.exe"\r\n"%_prog%"  ', 'cli.js'],
  ]) {
    const target = `node_modules/@anthropic-ai/claude-code/${program}`;
    const launcher = `@ECHO off\r\n${start}"%dp0%\\${target.replaceAll('/', '\\')}"   %*\r\n`;
    const npm = folder({ 'claude.cmd': launcher, [target]: '' });
    chmodSync(join(npm, 'claude.cmd'), 0o755);
    assert.is(findProgram(undefined, [], npm, 'win32'), join(npm, target));
  }
  assert.throws(() => findProgram(join(folder({ 'claude.cmd': 'wsl claude %*' }), 'claude.cmd'), []), /--claude/);
});

test('--only and --exclude choose the skills, and one that the config skips is listed and does not fail', () => {
  const root = tree({
    '.claude/skill-migrate.yaml': 'skills:\n  legacy: { skip: true }\n',
    ...Object.fromEntries(
      ['legacy', 'one', 'two'].map((id) => [`.claude/skills/${id}/SKILL.md`, skill('allowed-tools: Read')]),
    ),
  });
  const run = (...args) => cli(root, ['verify', '--claude', fakeClient(''), ...args]);
  const names = (...args) => JSON.parse(run('--format', 'json', ...args).stdout).skills.map(({ name }) => name);
  assert.equal(names('--only', 'l*', '--only', 'two'), ['legacy', 'two']);
  assert.equal(names('--exclude', '.claude/skills/one'), ['legacy', 'two']);
  assert.is(run('--only', 'three').status, 2);
  const { status, stdout, stderr } = run('--only', 'legacy');
  assert.is(status, 0);
  assert.match(stdout, /^skipped {2}legacy /);
  assert.match(stderr, '1 skill: 1 skipped.');
});

test('a skill does not hold when the model was asked, with the right tools, but never given its body', () => {
  const request = { model: 'haiku', tools: [{ name: 'Read' }], messages: [{ content: '/s' }] };
  const options = JSON.stringify({ method: 'POST', body: JSON.stringify(request) });
  const program = fakeClient(
    `fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', ${options}).then(() => console.error('Unknown skill'))`,
  );
  const { status, skills, findings } = verifyWith(program, FILES);
  assert.equal([status, skills[0].verdict, skills[0].ran], [1, 'broken', false]);
  assert.is(findings[0].message, 'Claude Code did not run it: Unknown skill.');
});

test("the client gets nothing of the user's environment or home", () => {
  const [home, notes] = [folder({ '.claude/.credentials.json': 'secret' }), folder()];
  const env = { ANTHROPIC_API_KEY: 'secret', AWS_SECRET_ACCESS_KEY: 'secret', NODE_OPTIONS: '--title=secret' };
  verifyWith(fakeClient(record(join(notes, 'env'), 'process.env')), FILES, { home, env });
  assert.not.match(read(notes, 'env'), 'secret');
  assert.not.match(read(notes, 'env'), home);
});

test('no client is started for what cannot load, and the reason is given', () => {
  const reader = skill('allowed-tools: Read');
  const { skills, findings } = verifyWith(fakeClient(''), {
    '.claude/skill-migrate.yaml': 'external-agents: [team-*]\n',
    '.claude/skills/elsewhere/SKILL.md': skill('context: fork\nagent: team-reader'),
    '.claude/skills/group/deep/SKILL.md': reader,
    'a/.claude-plugin/plugin.json': '{ "name": "a", }',
    'a/skills/invalid/SKILL.md': reader,
    'b/.claude-plugin/plugin.json': { name: '@/etc/hosts' },
    'b/skills/odd/SKILL.md': reader,
  });
  assert.equal(
    skills.map(({ name, verdict }, index) => [name, verdict, findings[index].message.split(':')[0]]),
    [
      ['elsewhere', 'not-verifiable', 'Its agent "team-reader" is declared external and is not here.'],
      ['deep', 'not-verifiable', 'Claude Code never loads it'],
      ['invalid', 'broken', "Its plugin's manifest does not load"],
      ['odd', 'not-verifiable', "Its plugin's name is not safe to type after a slash."],
    ],
  );
});

test('under "outside: log" nothing holds, whether the skill is forked or not', () => {
  for (const strategy of ['fork', 'guard']) {
    const root = tree({ '.claude/skills/s/SKILL.md': skill('allowed-tools: Read, Bash(git diff:*)') });
    migrate(root, ['--strategy', strategy, '--outside', 'log']);
    const { stdout } = cli(root, ['verify', '--claude', fakeClient('')]);
    assert.match(stdout, /^not verifiable .*the guard stops nothing/s);
  }
});

test('a client that hangs is stopped at the time limit', async () => {
  const [program, scratch] = [fakeClient(HANG), folder()];
  const workspace = readWorkspace({ cwd: tree(FILES) });
  const [{ verdict, remarks }] = await verify(workspace, workspace.skills, {
    program,
    clientVersion: '9.9.9',
    scratch,
    parallelism: 1,
    timeLimitMs: 50,
  });
  assert.equal([verdict, remarks[0].message], ['broken', 'Claude Code did not run it within the time limit']);
});

test('Ctrl-C stops the client, removes the copy and exits 130', async () => {
  const [temporary, notes] = [folder(), folder()];
  const program = fakeClient(record(join(notes, 'pid'), 'process.pid') + HANG);
  const env = { HOME: folder(), TMPDIR: temporary, NODE_DISABLE_COMPILE_CACHE: '1' };
  const child = spawn(process.execPath, [BIN, 'verify', '--claude', program], { cwd: tree(FILES), env });
  const closed = once(child, 'close');
  while (child.exitCode === null && !(exists(notes, 'pid') && read(notes, 'pid'))) await sleep(10);
  child.kill('SIGINT');
  assert.equal(await closed, [130, null]);
  assert.equal(readdirSync(temporary), []);
  assert.throws(() => process.kill(Number(read(notes, 'pid')), 0), /ESRCH/);
});

test.run();
