import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { HOOK_FILES, MOD_FILES } from '../../src/policy/guard-layout.ts';
import { checksum } from '../../src/text/bytes.ts';
import { fromRelease } from '../guard/wiring.js';
import { AGENT, changedPaths, notesOf, plan, project, run, SKILL } from '../support/plans.js';
import { cli, edit, exists, folder, migrate, put, read, skill } from '../support/trees.js';

const SCOPED = 'allowed-tools: Read, Bash(git diff:*)';
const GUARD = '.claude/hooks/skill-migrate-guard.cjs';
const SHELL = '.claude/hooks/skill-migrate-guard.sh';
const FILES = [...MOD_FILES, ...HOOK_FILES].map((name) => `.claude/${name}`);
const SETTINGS = '.claude/settings.json';

test('the guard and its hook are written before the agent that needs them', () => {
  const result = run(project(SCOPED));
  assert.equal(changedPaths(result), [...FILES, SETTINGS, AGENT, SKILL]);
  assert.is(result.skills[0].enforcement, 'tool list and scopes');
});

test('no scope, no guard; nor when a bare name covers the scope', () => {
  assert.equal(changedPaths(plan(project('allowed-tools: Bash, Bash(ls:*)'))), [AGENT, SKILL]);
});

test('--no-guard reports the widening', () => {
  const result = run(project(SCOPED), { guard: false });
  assert.equal([changedPaths(result), notesOf(result)], [[AGENT, SKILL], ['scope-open']]);
  assert.is(result.skills[0].enforcement, 'tool list, scopes open');
});

const THEIR_HOOK = '{"matcher":"Bash","hooks":[{"type":"command","command":"lint"}]}';
for (const settings of [
  '{ "model":"opus" }',
  '{\r\n\t"hooks": {\r\n\t\t"Stop": []\r\n\t}\r\n}\r\n',
  `\uFEFF{"hooks":{"PreToolUse":[${THEIR_HOOK}]}}`,
]) {
  test(`the hook is added to ${JSON.stringify(settings)} and removed without a trace`, () => {
    const root = project(SCOPED, undefined, { [SETTINGS]: settings });
    run(root);
    assert.match(
      JSON.parse(read(root, SETTINGS).trim()).hooks.PreToolUse.at(-1).hooks[0].command,
      'skill-migrate-guard',
    );
    edit(root, SKILL, ', Bash(git diff:*)', '');
    run(root);
    assert.is(read(root, SETTINGS), settings);
    assert.not(exists(root, GUARD));
  });
}

for (const settings of ['{ // a comment\n}', '{"disableAllHooks": true}']) {
  test(`with the settings ${JSON.stringify(settings)}, scopes are not called enforced`, () => {
    const result = run(project(SCOPED, undefined, { [SETTINGS]: settings }));
    assert.equal([notesOf(result), result.skills[0].enforcement], [['guard-gap'], 'tool list, scopes open']);
  });
}

test('nor when local or personal settings turn hooks off, which check reports too', () => {
  const off = { disableAllHooks: true };
  const local = project(SCOPED, undefined, { '.claude/settings.local.json': off });
  assert.is(run(local).skills[0].enforcement, 'tool list, scopes open');
  assert.match(cli(local, ['check']).stdout, /error hooks-skipped +\.claude\/settings\.local\.json/);
  const home = folder({ '.claude/settings.json': off });
  assert.is(migrate(project(SCOPED), [], { home }).skills[0].enforcement, 'tool list, scopes open');
});

test("a rerun upgrades another release's guard, and keeps an edited one", () => {
  const root = project(SCOPED);
  run(root);
  const current = read(root, GUARD);
  put(root, { [GUARD]: `// skill-migrate guard, format 1, release 0.0.1, checksum ${checksum('old();\n')}\nold();\n` });
  assert.equal(changedPaths(run(root)), [GUARD]);
  assert.is(read(root, GUARD), current);
  put(root, { [GUARD]: `${current}// mine\n` });
  const result = plan(root);
  assert.equal([result.changes, notesOf(result)], [[], ['guard-gap']]);
});

test("a plugin's hook goes in hooks.json, and a personal agent needs no settings", () => {
  const plugin = folder({ '.claude-plugin/plugin.json': { name: 'kit' }, 'skills/s/SKILL.md': skill(SCOPED) });
  run(plugin);
  assert.match(read(plugin, 'hooks/hooks.json'), '${CLAUDE_PLUGIN_ROOT}');
  assert.equal(JSON.parse(read(plugin, 'hooks/hooks.json')).modules, ['./skill-migrate-guard.mjs']);
  put(process.env.HOME, { [SKILL]: skill(SCOPED) });
  assert.equal(changedPaths(plan(process.env.HOME, { user: true })), [...FILES, AGENT, SKILL]);
});

test("a plugin's own mod stays its only one", () => {
  const files = { 'hooks/hooks.json': { modules: ['./own.mjs'] }, 'skills/s/SKILL.md': skill(SCOPED) };
  const plugin = folder({ '.claude-plugin/plugin.json': { name: 'kit' }, ...files });
  run(plugin);
  assert.equal(JSON.parse(read(plugin, 'hooks/hooks.json')).modules, ['./own.mjs']);
});

test('a guard of a later release is never downgraded, and one that differs only in its number is no finding', () => {
  const root = project('allowed-tools: Read, AskUserQuestion');
  run(root);
  const findings = () => cli(root, ['check', '--strict', '--format', 'json']).stdout;
  const before = findings();
  edit(root, SHELL, /release \S+,/, 'release 99.0.0,');
  assert.equal([plan(root).changes, findings()], [[], before]);

  put(root, { [SHELL]: fromRelease('99.0.0', read(root, SHELL)) });
  for (const file of [SETTINGS, SKILL]) edit(root, file, /; exit 0/g, '; true; exit 0');
  assert.equal(plan(root).changes, []);
  assert.match(cli(root, ['--dry-run']).stderr, /from a later release/);
  assert.not.match(cli(root, ['check', '--fix', '--dry-run']).stdout, /^\+\+\+/m);
});

test('the shared hook restricts its own agent to the scope, fails closed, and starts no Node for others', () => {
  const root = project(SCOPED);
  run(root, { outside: 'refuse' });
  const [{ command }] = JSON.parse(read(root, SETTINGS)).hooks.PreToolUse[0].hooks;
  const call = (agentType, line) => {
    const input = JSON.stringify({
      hook_event_name: 'PreToolUse',
      session_id: 'session',
      agent_id: agentType,
      cwd: root,
      agent_type: agentType,
      tool_name: 'Bash',
      tool_input: { command: line },
    });
    const { status, stdout } = spawnSync('sh', ['-c', command], {
      input,
      env: { PATH: process.env.PATH, HOME: process.env.HOME, CLAUDECODE: '1', CLAUDE_PROJECT_DIR: root },
    });
    return stdout.includes('"permissionDecision":"deny"') ? 2 : status;
  };
  assert.equal([call('s-sandbox', 'git diff'), call('s-sandbox', 'git push')], [0, 2]);
  put(root, { [GUARD]: `require('fs').writeFileSync(${JSON.stringify(join(root, 'ran'))}, '');` });
  assert.equal([call(undefined, 'echo "agent_type":"s-sandbox"'), call('other', 'git push')], [0, 0]);
  assert.not(exists(root, 'ran'));
  assert.is(call('s-sandbox', 'git diff'), 2, 'a guard that says nothing refuses');
  fs.rmSync(join(root, GUARD));
  assert.is(call('s-sandbox', 'git diff'), 2);
});

for (const [what, from, to] of [
  ['a command', '"echo `#', '"./notify.sh; echo `#'],
  ['an option', '"type": "command"', '"timeout": 5, "type": "command"'],
]) {
  test(`each command that would drop ${what} which was added to the guard's hook says so`, () => {
    const root = project(SCOPED);
    run(root);
    const commands = [
      [],
      ['remove'],
      ['allow', 's', 'Grep'],
      ['check', '--fix'],
      ['sandbox', 's', '--tools', 'Bash(ls)'],
    ];
    const warnings = () =>
      commands.map((args) => /under PreToolUse was edited/.test(cli(root, [...args, '--dry-run']).stderr));
    assert.not.ok(warnings().includes(true));
    edit(root, SETTINGS, from, to);
    assert.equal(
      warnings(),
      commands.map(() => true),
    );
  });
}

test.run();
