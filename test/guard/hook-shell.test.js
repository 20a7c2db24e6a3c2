// The guard's shell file: when it starts Node, and what it does without.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { parse } from 'yaml';
import { agentGuardLines, findAgentHook } from '../../src/model/mechanisms/hooks.ts';
import { CODE_PATHS, POWERSHELL_PATH, SCRIPT_PATH, SHELL_PATH } from '../../src/policy/guard-layout.ts';
import { agentCommand, ownCommand, sharedCommand } from '../../src/policy/hook-commands.ts';
import { edit, folder, put } from '../support/trees.js';
import { openSession, SHELLS } from './session.js';
import { CONFINED } from './wiring.js';

const GUARDED = {
  skills: {
    review: { alias: 'look' },
    strict: { outside: 'refuse', lasts: 'session' },
    watched: { outside: 'log' },
    closed: CONFINED,
    'git:tidy': { file: 'commands/git/tidy.md' },
  },
  agents: { box: {} },
};

const POSIX_SHELLS = SHELLS.filter((shell) => shell !== 'pwsh');

/** `body` also gets the guard's file for that shell. */
function inEachShell(name, body, shells = SHELLS) {
  for (const shell of shells)
    test(`${name} [${shell}]`, () =>
      body((options) => openSession(GUARDED, { shell, ...options }), shell === 'pwsh' ? POWERSHELL_PATH : SHELL_PATH));
}

inEachShell('with no restriction, Node is not started, whatever a call or a message holds', (open) => {
  const session = open();
  const forged = { hook_event_name: 'UserPromptExpansion', command_name: 'review', skill: 'review', agent_type: 'box' };
  const answers = [
    session.say(`${JSON.stringify(forged)} * $(exit 2)`),
    session.type('other'),
    session.useSkill('other'),
    session.call('mcp__db__query', forged),
    session.call('Write', { file_path: 'a', content: '"x":'.repeat(100_000) }),
    session.call('Bash', { command: 'ls' }, { agent: 'a1' }),
    session.stop(),
  ];
  assert.equal([...new Set(answers.map(({ verdict }) => verdict))], ['pass']);
  assert.equal([session.nodeStarts(), existsSync(session.state)], [0, false]);
});

inEachShell('nor is it for a free thread, or once the restriction has ended', (open) => {
  const session = open();
  session.type('git:tidy');
  assert.is(session.call('mcp__db__query', { agent_id: 'a1', tool_name: 'ToolSearch' }).verdict, 'ask outside');
  session.stop();
  let starts = session.nodeStarts();
  assert.equal([session.touch({ agent: 'a1' }), session.nodeStarts()], ['pass', starts]);
  session.say('Thanks');
  starts = session.nodeStarts();
  assert.equal([session.touch(), session.stop().verdict, session.nodeStarts()], ['pass', 'pass', starts]);
  session.fire('SessionEnd', { reason: 'other' });
  assert.not(existsSync(session.state));
});

inEachShell('with neither Node nor the mod, a guarded skill is refused, and other work goes on', (open) => {
  const session = open();
  session.setNode();
  assert.match(session.type('review').reason, /not started.*needs Node, or a Claude Code with mods/);
  const refused = [
    session.type('git:tidy'),
    session.useSkill('look'),
    session.call('Read', {}, { agent: 'a', type: 'box' }),
  ];
  assert.equal([...new Set(refused.map(({ verdict }) => verdict))], ['deny failed']);
  const others = [session.type('other'), session.useSkill('other'), session.type('watched'), session.stop()];
  assert.equal([...new Set([...others.map(({ verdict }) => verdict), session.touch()])], ['pass']);
});

inEachShell('it stands aside only for what the mod of its own place is dealing with', (open) => {
  const session = open();
  session.type('review');
  const verdictWith = (note) => {
    put(session.state, { 'taken-1': note });
    return session.call('Bash', { command: 'touch x' }, undefined, 'toolu_1').verdict;
  };
  const notes = [
    `"tool_use_id":"toolu_1"\n${session.base}\n`,
    `"tool_use_id":"toolu_2"\n${session.base}\n`,
    `"tool_use_id":"toolu_1"\n${session.home}\n`,
    '',
  ];
  assert.equal(notes.map(verdictWith), ['pass', 'ask outside', 'ask outside', 'ask outside']);
});

inEachShell('a note on one typed skill is none on another whose name begins like it', (open) => {
  const verdictWith = (name) => {
    const session = open();
    put(session.state, { 'taken-1': `turn:UserPromptExpansion:${name}|\n${session.base}\n` });
    session.fire('UserPromptExpansion', { prompt_id: 'turn', command_name: 'review' });
    return session.touch();
  };
  assert.equal(['review', 'rev'].map(verdictWith), ['pass', 'ask outside']);
});

inEachShell("a skill's own hook binds again in a client that resumes a killed one", (open) => {
  const session = open();
  const fire = (CLAUDE_PID, event, fields) => {
    const env = { CLAUDE_PID, CLAUDE_PLUGIN_ROOT: join(session.base, 'skills/review') };
    return session.run(ownCommand()[0], session.inputFor(event, fields), env).verdict;
  };
  const touch = { tool_name: 'Bash', tool_input: { command: 'touch x' } };
  fire('1', 'UserPromptSubmit', { prompt: 'release skill' });
  assert.equal([fire('1', 'PreToolUse', touch), fire('2', 'PreToolUse', touch)], ['pass', 'ask outside']);
});

inEachShell('under another agent it does nothing', (open) => {
  const session = open({ env: { CLAUDECODE: undefined, CLAUDE_PROJECT_DIR: undefined } });
  assert.equal([session.useSkill('review').verdict, session.nodeStarts()], ['pass', 0]);
});

inEachShell(
  "in Git Bash it goes by Windows' home, and tells the guard where the state is",
  (open) => {
    const home = folder();
    const session = open({ wire: 'home', home, env: { OS: 'Windows_NT', USERPROFILE: home, HOME: folder() } });
    session.type('review');
    assert.equal([session.touch(), existsSync(session.state)], ['ask outside', true]);
  },
  POSIX_SHELLS,
);

inEachShell('a script that breaks during a restriction asks, until the restriction is released', (open) => {
  const session = open();
  session.type('review');
  for (const script of ['exit 0', 'echo pass', 'kill -9 $$']) {
    session.setNode(script);
    assert.is(session.call('Read', { file_path: 'a' }).verdict, 'ask failed', script);
  }
  session.say('release skill');
  assert.is(session.touch(), 'pass');
});

inEachShell('a script that hangs is stopped', (open, file) => {
  const session = open();
  session.type('review');
  edit(session.base, file, /(?<=sleep )20|(?<=Wait\()20000/, '1');
  session.setNode('exec sleep 600');
  assert.match(session.call('Read', { file_path: 'a' }).reason, 'timed out');
});

inEachShell('a guard that goes missing or breaks under a restriction stops its calls, and no other', (open, file) => {
  const remove = (path) => (base) => rmSync(join(base, path), { recursive: true });
  const DAMAGE = [
    [remove(SCRIPT_PATH), 'ask failed'],
    [remove(CODE_PATHS[1]), 'ask failed'],
    [remove('hooks'), 'deny failed'],
    [(base) => edit(base, file, /^.*SessionStart/m, '<<<<<<< HEAD\n$&'), 'deny failed'],
    [(base) => edit(base, file, /\n/g, '\r\n'), 'ask outside'],
  ];
  for (const [damage, verdict] of DAMAGE) {
    const session = open();
    session.type('review');
    damage(session.base);
    const during = session.touch();
    const later = [session.stop().verdict, session.say('release skill').verdict, session.touch()];
    assert.equal([during, ...later], [verdict, 'pass', 'pass', 'pass'], String(damage));
  }
});

inEachShell('where the Claude home cannot be written, the state lies among the temporary files', (open) => {
  const session = open();
  put(session.home, { '.claude/skill-migrate-sessions': '' });
  assert.equal([session.type('review').verdict, session.touch()], ['pass', 'ask outside']);
  session.say('release skill');
  session.fire('SessionEnd', { reason: 'other' });
  assert.equal([session.touch(), readdirSync(session.environment.TMPDIR)], ['pass', []]);

  const nowhere = open({ home: session.home, env: { TMPDIR: join(session.state, '..') } });
  assert.equal([nowhere.type('review').verdict, nowhere.useSkill('review').verdict], ['deny failed', 'deny failed']);
});

inEachShell('the hooks in frontmatter find the guard from a subfolder', (open) => {
  const session = open();
  const env = { CLAUDE_PROJECT_DIR: join(session.project, 'src') };
  const input = () => session.inputFor('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch 日本' } });
  const fire = ([command], more) => session.run(command, input(), { ...env, ...more });
  assert.match(fire(agentCommand('box')).reason, /"box".*touch 日本/);
  assert.is(fire(agentCommand('missing')).verdict, 'deny failed');
  assert.match(fire(ownCommand('commands/git/tidy.md')).reason, /"git:tidy".*touch/);
  assert.match(fire(ownCommand(), { CLAUDE_PLUGIN_ROOT: join(session.base, 'skills/review') }).reason, /"review"/);
});

inEachShell("a skill's own hook binds in a turn that has no id, and once /cd has moved the transcript", (open) => {
  const fire = (session, fields, env) => {
    const input = session.inputFor('PreToolUse', { ...fields, tool_name: 'Bash', tool_input: { command: 'touch x' } });
    return session.run(ownCommand()[0], input, { CLAUDE_PLUGIN_ROOT: join(session.base, 'skills/review'), ...env })
      .verdict;
  };
  const [below, moved] = [open(), open()];
  const subfolder = { CLAUDE_PROJECT_DIR: join(below.project, 'src') };
  assert.is(fire(below, { prompt_id: undefined, context_window: {} }, subfolder), 'ask outside');
  moved.type('review');
  assert.equal([fire(moved, {}), fire(moved, { transcript_path: '/moved.jsonl' })], ['pass', 'ask outside']);
});

inEachShell("a skill's own hook, with no guard beside it, acts only while that skill is restricted", (open) => {
  const session = open();
  session.type('review');
  rmSync(join(session.base, 'hooks'), { recursive: true });
  const fire = (skill, event, fields) =>
    session.run(ownCommand()[0], session.inputFor(event, fields), { CLAUDE_PLUGIN_ROOT: skill }).verdict;
  const call = (skill) => fire(skill, 'PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch x' } });
  const stop = (skill) => fire(skill, 'Stop', { last_assistant_message: '"tool_input":{' });
  const [own, copy] = [join(session.base, 'skills/review'), join(session.home, '.claude/skills/copied')];
  assert.equal(
    [call(copy), stop(copy), call(own), stop(own), call(own)],
    ['pass', 'pass', 'deny failed', 'pass', 'pass'],
  );
});

inEachShell("an agent's hook refuses input that it cannot read", (open) => {
  const { run, project } = open();
  const verdictOn = (input) => run(agentCommand('box')[0], input).verdict;
  const spaced = JSON.stringify({ cwd: project, tool_name: 'Bash', tool_input: { command: 'touch x' } }, null, 1);
  assert.equal(['', '[', spaced].map(verdictOn), ['deny failed', 'deny failed', 'deny outside']);
});

inEachShell(
  "the commands that 0.2.0 wrote work with today's files",
  (open) => {
    const session = open();
    const input = session.inputFor('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'touch x' } });
    const verdictOf = ([, earlier]) =>
      session.run(earlier, input, { CLAUDE_PLUGIN_ROOT: join(session.base, 'skills/review') }).verdict;
    const shared = sharedCommand('project', 'PreToolUse');
    assert.equal([shared, agentCommand('box'), ownCommand(), shared].map(verdictOf), [
      'pass',
      'ask outside',
      'ask outside',
      'ask outside',
    ]);
  },
  POSIX_SHELLS,
);

inEachShell('a release is offered only where it can help', (open) => {
  const session = open();
  session.type('review');
  session.setNode();
  const reasons = [undefined, { agent: 'a', type: 'box' }].map((who) => session.call('Read', {}, who).reason);
  assert.equal(
    reasons.map((reason) => reason.includes('release skill')),
    [true, false],
  );
});

test("an agent's hook that leaves out a tool is edited once the policy no longer lists it whole", () => {
  const terms = { allow: ['Read', 'Bash(ls:*)'], outside: 'ask', children: 'free' };
  const { hooks } = parse(agentGuardLines('box', terms, false).join('\n'));
  const changes = [{}, { allow: ['Read', 'Grep'] }, { allow: ['Read(docs/**)'] }, { confined: true }];
  assert.equal(
    changes.map((change) => findAgentHook(hooks, 'box', { ...terms, ...change })),
    ['intact', 'intact', 'edited', 'edited'],
  );
});

test.run();
