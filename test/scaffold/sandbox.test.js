import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { AGENT, plan, project, run, SKILL } from '../support/plans.js';
import { agent, cli, edit, folder, read, skill, snapshot } from '../support/trees.js';

const HOOKS = 'hooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: touch hooked';
const sandbox = (root, ...args) => cli(root, ['sandbox', ...args, '--yes']);

test('narrows allowed-tools, and pre-approves nothing new', () => {
  const root = project('allowed-tools: Bash, Write, Read(docs/**)');
  const { status, stderr } = sandbox(root, 's', '--tools', 'Read, Grep, Bash(ls:*)');
  assert.is(status, 0);
  assert.match(stderr, /s: confined\n.*Asked for: Bash, Write, Read\(docs\/\*\*\)\n.*Gets: Read, Grep, Bash\(ls:\*\)/);
  assert.match(read(root, SKILL), 'allowed-tools: Bash(ls:*), Read(docs/**)\n');
  assert.match(read(root, AGENT), 'tools: Read, Grep, Bash, PowerShell\n');
});

test('no later migration widens it', () => {
  const root = project('allowed-tools: Bash, AskUserQuestion\nuser-invocable: false');
  sandbox(root, SKILL, '--preset', 'reviewer');
  const confined = snapshot(root);
  for (const options of [{}, { strategy: 'auto' }, { strategy: 'deny' }, { guard: false }])
    assert.equal(plan(root, options).changes, []);
  edit(root, SKILL, /allowed-tools: .*/, 'allowed-tools: Bash, Write');
  run(root);
  assert.equal(snapshot(root), confined, 'not even when the author widens the list again');
});

for (const [what, text] of [
  ['no list', skill('')],
  ['no frontmatter', 'Summarise the file.\n'],
  ['a star', skill('allowed-tools: "*"')],
]) {
  test(`confines a skill with ${what}`, () => {
    const root = folder({ [SKILL]: text });
    assert.match(sandbox(root, 's', '--preset', 'read-only').stderr, 's: confined');
    assert.match(
      read(root, SKILL),
      /^---\n.*agent: s-sandbox\n.*disallowed-tools: Agent, Artifact, Bash.*---\nSummarise the file/s,
    );
    assert.equal(plan(root).changes, []);
  });
}

test('binds the children when Agent is granted, but not from a subfolder, so that is not called confined', () => {
  const root = project('');
  assert.match(sandbox(root, 's', '--tools', 'Read, Agent').stderr, 's: tools limited (see below)');
  assert.match(read(root, AGENT), '"children":"list"');
  assert.match(read(root, SKILL), 'disallowed-tools: Artifact, Bash');
  assert.equal(plan(root).changes, []);
});

test('several skills share an existing agent', () => {
  const editor = agent('editor', 'tools: Read, Edit');
  const root = project('allowed-tools: Read, Bash', undefined, {
    '.claude/commands/t.md': skill(''),
    '.claude/agents/e.md': editor,
  });
  assert.is(sandbox(root, 's', 't', '--agent', 'editor').status, 0);
  for (const path of [SKILL, '.claude/commands/t.md']) {
    assert.match(
      read(root, path),
      /agent: editor\n.*disallowed-tools: Agent, Artifact, Bash, CronCreate, CronDelete, EnterWorktree/s,
    );
  }
  assert.is(read(root, '.claude/agents/e.md'), editor);
  assert.equal(plan(root).changes, []);
});

test('quotes what runs outside, and is confined only once that is stripped', () => {
  const root = project(HOOKS, 'Now: !`touch lined` and (!`touch old`)\n\n```!\ntouch fenced\n```');
  const loose = sandbox(root, 's', '--preset', 'read-only').stderr;
  for (const name of ['hooked', 'lined', 'old', 'fenced']) assert.match(loose, `: touch ${name}`);
  assert.not.match(loose, 'confined');
  assert.match(sandbox(root, 's', '--preset', 'read-only', '--strip-commands').stderr, 's: confined');
  assert.not.match(read(root, SKILL), /!|^hooks/m);
  assert.match(read(root, SKILL), 'touch lined');
  assert.not.match(read(root, AGENT), 'hooked');
});

test('an edited agent is kept, and the confined skill gets another', () => {
  const root = project(`allowed-tools: Read, Bash\n${HOOKS}`);
  run(root, { strategy: 'fork' });
  edit(root, AGENT, 'You run', 'You kindly run');
  const edited = read(root, AGENT);
  assert.match(sandbox(root, 's', '--preset', 'read-only', '--strip-commands').stderr, 's: confined');
  const { skills, changes } = plan(root);
  assert.equal([read(root, AGENT), changes], [edited, []]);
  assert.not.match(read(root, `.claude/agents/${skills[0].agent}.md`), /Bash|hooked/);
});

test('is not confined by an agent with hooks of its own, nor when a personal skill shadows it', () => {
  const shared = project('', undefined, { '.claude/agents/h.md': agent('h', `tools: Read\n${HOOKS}`) });
  assert.match(
    sandbox(shared, 's', '--agent', 'h').stderr,
    /^s: tools limited.*agent's hook at line 5: touch hooked/ms,
  );
  const home = folder({ [SKILL]: skill('') });
  const { stderr } = cli(project(''), ['sandbox', 's', '--preset', 'read-only', '--yes'], { home });
  assert.match(stderr, /^s: tools limited.*can\s+run\s+in\s+its\s+place/ms);
});

test('a skill may be named help', () => {
  assert.match(
    sandbox(folder({ '.claude/commands/help.md': skill('') }), 'help', '--tools', 'Read').stderr,
    'help: confined',
  );
});

const REFUSED = [
  [['t', '--preset', 'read-only'], /Did you mean "s"/],
  [['s'], /--preset, --tools or --agent is required/],
  [['s', '--agent', 'opne'], /Did you mean "open"/],
  [['s', '--agent', 'open'], /grants every tool/],
  [['s', '--agent', 'mute'], /no "description"/],
  [['twin', '--tools', 'Read'], /names several skills/],
];
for (const [args, message] of REFUSED) {
  test(`sandbox ${args.join(' ')} is refused`, () => {
    const root = project('', undefined, {
      '.claude/agents/open.md': agent('open', ''),
      '.claude/agents/mute.md': '---\nname: mute\ntools: Read\n---\n',
      'a/twin/SKILL.md': skill(''),
      'b/twin/SKILL.md': skill(''),
    });
    const { status, stderr } = sandbox(root, ...args);
    assert.is(status, 2);
    assert.match(stderr, message);
  });
}

test('a skill whose frontmatter Claude Code drops is left, and exits 1', () => {
  const root = project('name: "open', '!`touch x`');
  const before = snapshot(root);
  const { status, stderr } = sandbox(root, 's', '--preset', 'read-only', '--strip-commands');
  assert.equal([status, snapshot(root)], [1, before]);
  assert.match(stderr, 'left as it is');
});

test.run();
