// What users built on release 0.1.0, or stored with it, keeps working. If a test here fails, mend the source.
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { describeInterface } from './interface.js';
import { installRelease, RELEASE } from './release-trees.js';

const LAYOUTS = {
  project: { flags: '', base: '.claude', hookFile: 'settings.json' },
  plugin: { flags: '', base: '.', hookFile: 'hooks/hooks.json', prefix: 'kit:' },
  home: { flags: '--user', base: 'HOME/.claude' },
};
const [PASSES, REFUSED] = [0, 2];
const CALLS = [
  ['diff-sandbox', 'Bash', { command: 'git diff --stat' }, PASSES],
  ['diff-sandbox', 'Bash', { command: 'git push' }, REFUSED],
  ['diff-sandbox', 'Bash', { command: 'git diff && touch made' }, REFUSED],
  ['notes-sandbox', 'Edit', { file_path: 'docs/a.md' }, PASSES],
  ['notes-sandbox', 'Edit', { file_path: 'src/a.js' }, REFUSED],
];

const frontmatterOf = (file) => parse(/^---\r?\n(.*?)\r?\n---/s.exec(file)[1]);
const listOf = (value = []) => (Array.isArray(value) ? value : value.split(/,\s*/));
const missingFrom = (list, items) => items.filter((item) => !list.includes(item));

async function report(machine, args) {
  const { status, stdout, stderr } = await machine.run(`skill-migrate ${args} --format json`);
  assert.is(status, 0, `"${args}" failed:\n${stdout}${stderr}`);
  return JSON.parse(stdout);
}

/** Puts each call to each hook on its own, since Claude Code may fire only one of them. */
async function assertGuarded(machine, { base, hookFile, prefix = '' }) {
  const read = (path) => fs.readFileSync(machine.pathOf(`${base}/${path}`), 'utf8');
  const env = { CLAUDE_PROJECT_DIR: machine.repository, CLAUDE_PLUGIN_ROOT: prefix ? machine.repository : undefined };
  for (const [agent, tool, input, expected] of CALLS) {
    const sources = [frontmatterOf(read(`agents/${agent}.md`)), hookFile && JSON.parse(read(hookFile))];
    const groups = sources.flatMap((source) => source?.hooks?.PreToolUse ?? []);
    const hooks = groups.filter(({ matcher }) => new RegExp(matcher).test(tool)).flatMap((group) => group.hooks);
    assert.ok(hooks.length > 0, `no hook sees the ${tool} calls of ${agent}`);
    const call = JSON.stringify({
      hook_event_name: 'PreToolUse',
      session_id: 'session',
      agent_id: 'agent',
      agent_type: prefix + agent,
      cwd: machine.repository,
      tool_name: tool,
      tool_input: input,
    });
    for (const { command } of hooks) {
      const { status, stdout, stderr } = await machine.run(command, { env, input: call });
      // A hook refuses by its exit code or by its answer.
      assert.is(stdout.includes('"permissionDecision":"deny"') ? REFUSED : status, expected, `${call}\n${stderr}`);
    }
  }
}

function assertNoLooser(before, after) {
  for (const path of Object.keys(before).filter((each) => each.endsWith('.md'))) {
    assert.ok(after[path], `${path} is gone`);
    const [was, is] = [before, after].map((tree) => frontmatterOf(tree[path]));
    const added = (key) => missingFrom(listOf(was[key]), listOf(is[key]));
    const dropped = (key) => missingFrom(listOf(is[key]), listOf(was[key]));
    assert.equal([...added('tools'), ...added('allowed-tools')], [], `${path} grants more`);
    assert.equal(dropped('disallowed-tools'), [], `${path} denies less`);
    if (was.tools) assert.ok(is.tools, `${path} has lost its list of tools`);
    if (was.agent) assert.equal([is.context, is.agent], [was.context, was.agent], `${path} has left its agent`);
  }
}

for (const [name, layout] of Object.entries(LAYOUTS)) {
  test(`${name}: check finds no error`, async () => {
    const { findings } = await report(installRelease(name), `check ${layout.flags}`);
    assert.not(findings.some(({ severity }) => severity === 'error'));
  });

  test(`${name}: the stored guard passes and refuses what it did`, () => assertGuarded(installRelease(name), layout));

  test(`${name}: neither a rerun nor check --fix loosens anything`, async () => {
    const machine = installRelease(name);
    const before = machine.read();
    for (const command of ['check --fix', '']) {
      await report(machine, `${command} --yes ${layout.flags}`);
      assertNoLooser(before, machine.read());
    }
    await assertGuarded(machine, layout);
  });

  test(`${name}: undo restores the original bytes from the stored journal`, async () => {
    const machine = installRelease(name);
    for (let run = 0; run < machine.runCount; run++) await report(machine, `undo --yes ${layout.flags}`);
    assert.equal(machine.read(), machine.input);
  });
}

test('the stored config still decides, and the stored agents still follow their skills', async () => {
  const machine = installRelease('project');
  const config = machine.pathOf('.claude/skill-migrate.yaml');
  fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace('model: haiku', 'model: opus'));
  const { skills } = await report(machine, '--yes');
  const { model, tools } = frontmatterOf(machine.read()['.claude/agents/todos-sandbox.md']);
  assert.equal([model, tools], ['opus', 'Read, Grep, Glob']);
  assert.is(skills.find(({ name }) => name === 'legacy').outcome, 'held');
});

test('every command, flag, exit code, JSON field, rule id and export still exists', async () => {
  const released = fs.readFileSync(join(RELEASE, 'interface.txt'), 'utf8').trimEnd().split('\n');
  assert.equal(missingFrom(await describeInterface(), released), []);
});

test.run();
