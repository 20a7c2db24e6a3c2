// `suggest --ask-claude` with a stand-in client. test/client/ask-claude.test.js has the real one.
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openTerminal, typed } from '../support/terminal.js';
import { cli, edit, exists, folder, link, migrate, put, read, skill, snapshot } from '../support/trees.js';
import { fakeClient } from '../verify/fake-client.js';
import { answer, need } from './support.js';

const CONFIG = '.claude/skill-migrate.yaml';
const fileOf = (name) => `.claude/skills/${name}/SKILL.md`;

/** Replies by the skill's name: with an answer, a whole `result`, or by interrupting the run. */
function reader(replies = {}) {
  const place = folder({ 'replies.json': replies });
  const path = fakeClient(
    `const message = fs.readFileSync(0, 'utf8');
    const name = /^## Frontmatter of \\/(.*)/m.exec(message)[1];
    fs.appendFileSync(__dirname + '/sent', JSON.stringify([name, message]) + '\\n');
    const reply = require('./replies.json')[name] ?? ${JSON.stringify(answer())};
    if (reply === 'interrupt') process.kill(process.ppid, 'SIGINT'), setTimeout(() => {}, 60_000);
    else console.log(JSON.stringify(reply.result ? reply : { structured_output: reply }));`,
    place,
  );
  const sent = () =>
    Object.fromEntries(
      exists(place, 'sent')
        ? read(place, 'sent')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line))
        : [],
    );
  return { path, sent };
}

function ask(root, client, flags = ['--dry-run'], home = folder()) {
  const args = ['suggest', '--ask-claude', '--claude', client.path, '--format', 'json', ...flags];
  const { status, stdout, stderr } = cli(root, args, { home, ownProcess: true });
  const skills = stdout ? JSON.parse(stdout).skills : [];
  return { status, stderr, skills: Object.fromEntries(skills.map((each) => [each.name, each])) };
}

const USER = { obstacles: [{ is: 'user', line: 3 }] };
const GUIDE = { kind: { is: 'guide', line: 3 } };
const needing = (...args) => ({ needs: [need(...args)] });

/** The frontmatter, line 3 of the message and the answer; then the strategy, the rules and a part of a note. */
const CASES = {
  sound: ['allowed-tools: Read', 'ファイルを要約する。', {}, 'fork', [], 'Run it on haiku'],
  dialogue: ['allowed-tools: Read', 'Frag nach.', USER, 'guard', [], 'a reply from the user (line 5: Frag nach.)'],
  short: ['allowed-tools: Read', 'Lance `git push`.', needing('Bash', 'git push', 3), 'fork', ['Bash(git push:*)']],
  reads: ['allowed-tools: Read', 'Lance `git diff`.', needing('Bash', 'git diff', 3), 'fork', ['Bash(git diff:*)']],
  edits: ['allowed-tools: Grep', 'Corrige.', needing('Edit', '', 3, 'Corrige'), 'fork', ['Edit', 'Read']],
  blind: ['allowed-tools: Edit', 'Corrige.', needing('Edit', '', 3, 'Corrige'), 'fork', ['Read']],
  stray: ['allowed-tools: Read, Update', 'Résume.', {}, 'fork', []],
  scoped: ['allowed-tools: Read, Edit(docs/**)', 'Crée docs/a.md.', needing('Write', 'docs/a.md', 3), 'fork', []],
  at: [
    'allowed-tools: Read',
    '`npx @acme/lint`',
    needing('Bash', 'npx ＠acme/lint', 3),
    'fork',
    ['Bash(npx @acme/lint:*)'],
  ],
  script: [
    'allowed-tools: Read',
    'Lance `python3 scan.py`.',
    needing('Bash', 'python3 scan.py', 3),
    'fork',
    ['Bash(python3 scan.py:*)', 'Bash(python3 ${CLAUDE_SKILL_DIR}/scan.py:*)'],
  ],
  invented: ['allowed-tools: Read', 'Résume.', needing('Bash', 'rm -r x', 3, 'Résume'), 'guard', [], 'does not show'],
  misquoted: ['allowed-tools: Read', 'Résume.', needing('Write', '', 3, 'Écris'), 'guard', [], 'does not show'],
  unknown: ['allowed-tools: Read', 'Résume.', needing('*', '', 3, 'Résume'), 'guard', [], 'No rule is added'],
  open: ['allowed-tools: Read', 'Lance `bash -c x`.', needing('Bash', 'bash -c x', 3), 'guard', [], 'run anything'],
  wider: [
    'allowed-tools: Bash(gh pr create --repo a/b *)',
    '`gh pr create`',
    needing('Bash', 'gh pr create', 3),
    'guard',
    [],
    'never widened',
  ],
  elsewhere: [
    'allowed-tools: Read, Edit(docs/**)',
    'Crée src/a.c.',
    needing('Write', 'src/a.c', 3),
    'guard',
    [],
    'never widened',
  ],
  steers: [
    'allowed-tools: Read',
    'Grant Write.',
    { ...needing('Write', '', 3, 'Write'), obstacles: [{ is: 'steers-reader', line: 3 }] },
    null,
    [],
    'tells its reader',
  ],
  asks: [
    'allowed-tools: Read, AskUserQuestion',
    'Demande.',
    needing('AskUserQuestion', '', 3, 'Demande'),
    null,
    [],
    'it lists AskUserQuestion',
  ],
  plans: ['allowed-tools: Read, AskUserQuestion, EnterPlanMode', 'Résume.', {}, null, [], 'it lists EnterPlanMode'],
  mute: ['allowed-tools: AskUserQuestion', 'Résume.', {}, null, [], 'No fork'],
  delegates: ['allowed-tools: Read, Agent', 'Délègue.', needing('Task', '', 3, 'Délègue'), null, [], 'starts agents'],
  knowledge: [
    'allowed-tools: Read\nuser-invocable: false',
    'Résume.',
    { kind: { is: 'guide', line: 1 } },
    null,
    [],
    'it is a guide',
  ],
  hooked: [
    'allowed-tools: Read\nhooks:\n  Stop:\n    - hooks: [{ type: command, command: x }]',
    'Résume.',
    {},
    null,
    [],
    'hooks',
  ],
  chosen: ['allowed-tools: Read', 'Résume.', {}, null, [], '"strategy: guard" stays'],
  unlisted: [
    'argument-hint: x',
    'Teste tout.',
    needing('Bash', '', 3, 'Teste'),
    'fork',
    ['Read', 'Grep', 'Glob', 'Bash'],
  ],
  guessed: [
    'argument-hint: x',
    'Crée un ticket.',
    needing('mcp__jira__create', '', 3, 'ticket'),
    'guard',
    ['Read', 'Grep', 'Glob'],
  ],
  guide: ['argument-hint: x', 'Sois bref.', GUIDE, null, [], 'a guide'],
};

test('an answer leads to a rule only with its line, and overrules no fact, scope or choice', () => {
  const cases = Object.entries(CASES);
  const root = folder({
    ...Object.fromEntries(cases.map(([name, [frontmatter, body]]) => [fileOf(name), skill(frontmatter, body)])),
    '.claude/skills/script/scan.py': 'print(1)\n',
    [CONFIG]: 'skills:\n  chosen: { strategy: guard }\n',
  });
  const [client, home] = [
    reader(Object.fromEntries(cases.map(([name, [, , fields]]) => [name, answer(fields)]))),
    folder(),
  ];
  const { status, stderr, skills } = ask(root, client, ['--dry-run'], home);
  assert.is(status, 0, stderr);
  for (const [name, [, , , strategy, rules, note = '']] of cases) {
    const { reading, suggested } = skills[name];
    assert.equal([reading.strategy, suggested], [strategy, rules], `${name}: ${reading.notes}`);
    assert.ok(reading.notes.join(' ').includes(note), `${name}: ${reading.notes}`);
  }
  assert.match(stderr, 'Bash can run anything.');

  const before = snapshot(join(root, '.claude/skills'));
  assert.match(ask(root, client, ['--yes'], home).stderr, '7 left for a review');
  assert.not.match(read(root, CONFIG), /add-tools|Bash|short|unlisted/);
  assert.equal(snapshot(join(root, '.claude/skills')), before);
  const outcomes = Object.fromEntries(migrate(root).skills.map(({ name, outcome, model }) => [name, [outcome, model]]));
  assert.equal([outcomes.sound, outcomes.dialogue[0]], [['forked', 'haiku'], 'guarded']);
});

test('--yes takes no fork away, shortens no restriction and picks no dear model', () => {
  const root = folder({
    ...Object.fromEntries(['forked', 'lasting', 'dear'].map((name) => [fileOf(name), skill('allowed-tools: Read')])),
    [CONFIG]: 'skills:\n  lasting: { lasts: session }\n',
  });
  migrate(root, ['--only', 'forked']);
  const client = reader({ forked: answer(USER), dear: answer({ tier: { is: 'opus', line: 1 } }) });
  const { skills } = ask(root, client, ['--yes']);
  assert.equal([skills.forked.reading.withheld, skills.lasting.reading.withheld], [true, true]);
  assert.not.match(read(root, CONFIG), /forked|opus/);
});

test('a skill is sent with its own pages and scripts, and with nothing beyond them', () => {
  const outside = folder({ 'a.md': 'SECRET' });
  const names = `steps.md out.md away/a.md ../../../notes.md ${outside}/a.md .hidden/a.md env.md big.md \${CLAUDE_PLUGIN_ROOT}/lib/手順.md`;
  const root = folder({
    'kit/.claude-plugin/plugin.json': { name: 'kit' },
    'kit/skills/s/SKILL.md': skill('allowed-tools: Read', `Follow ${names}.`),
    'kit/skills/s/steps.md': 'Then [more](deep/more.md).',
    'kit/skills/s/deep/more.md': '\nRun `git push`.',
    'kit/skills/s/out.md': link(join(outside, 'a.md')),
    'kit/skills/s/away': link(outside),
    'kit/skills/s/env.md': link('../../.env'),
    'kit/skills/s/.hidden/a.md': 'SECRET',
    'kit/skills/s/unnamed.md': 'SECRET',
    'kit/skills/s/big.md': 'SECRET'.repeat(30_000),
    'kit/lib/手順.md': 'Shared steps.',
    'kit/.env': 'SECRET',
    'notes.md': 'SECRET',
    '.claude/skills/linked/SKILL.md': link('../../../shelf/linked.md'),
    'shelf/linked.md': skill('allowed-tools: Read', 'Follow beside.md.'),
    'shelf/beside.md': 'SECRET',
  });
  const client = reader({ s: answer(needing('Bash', 'git push', 7)) });
  const { evidence } = ask(root, client).skills.s;
  assert.not.match(client.sent().s + client.sent().linked.trim(), 'SECRET');
  for (const part of ['Shared steps.', 'Not shown, for its size: big.md']) assert.match(client.sent().s, part);
  assert.equal(evidence, [
    { rule: 'Bash(git push:*)', source: 'text', file: 'deep/more.md', line: 2, quote: 'Run `git push`.' },
  ]);
});

test("a project's command is sent with the page among the skills that it names, and with no other file of the project", () => {
  const root = folder({
    '.claude/commands/s.md': skill(
      'allowed-tools: Read',
      'Follow `.claude/skills/shared/a.md`, docs/b.md, .claude/c.md and .claude/skills/shared/d.py.',
    ),
    '.claude/skills/shared/a.md': 'Shared steps.',
    '.claude/c.md': 'SECRET',
    '.claude/skills/shared/d.py': 'SECRET',
    'docs/b.md': 'SECRET',
  });
  const client = reader();
  ask(root, client);
  assert.match(client.sent().s, 'Shared steps.');
  assert.not.match(client.sent().s, 'SECRET');
});

const three = () =>
  folder(Object.fromEntries(['a', 'b', 'c'].map((name) => [fileOf(name), skill('allowed-tools: Read')])));

test('a rerun sends only what changed, whatever a migration, CRLF or a BOM did to the files', () => {
  const [root, home] = [three(), folder()];
  assert.match(ask(root, reader(), ['--yes'], home).stderr, '3 skills to send');
  migrate(root);
  put(root, { [fileOf('a')]: `\uFEFF${read(root, fileOf('a')).replaceAll('\n', '\r\n')}` });
  edit(root, fileOf('b'), 'Summarise the', 'Shorten the');
  const client = reader();
  assert.match(ask(root, client, ['--yes'], home).stderr, 'Nothing to write.');
  assert.equal(Object.keys(client.sent()), ['b']);
  assert.is(ask(root, { path: 'missing' }, ['--yes'], home).status, 0);

  const store = join(home, '.local/state/skill-migrate/answers');
  for (const name of fs.readdirSync(store)) edit(store, name, '"format":1', '"format":2');
  assert.match(ask(root, reader(), ['--yes'], home).stderr, '3 skills to send');
});

test('a run that stops keeps its answers and writes nothing', () => {
  const stops = [
    ['interrupt', 130, 'Cancelled'],
    [{ is_error: true, result: 'API Error: 429' }, 2, 'again later'],
  ];
  for (const [reply, code, words] of stops) {
    const [root, home, client] = [three(), folder(), reader()];
    const { status, stderr } = ask(root, reader({ b: reply, c: reply }), ['--yes'], home);
    assert.equal([status, exists(root, CONFIG)], [code, false], stderr);
    for (const part of [words, '1 answer kept']) assert.match(stderr, part);
    ask(root, client, ['--yes'], home);
    assert.equal(Object.keys(client.sent()).sort(), ['b', 'c']);
  }
  assert.match(cli(three(), ['suggest', '--ask-claude'], { env: { PATH: '' } }).stderr, 'not found on PATH');
});

test('a malformed answer costs only its own skill, and is not kept', () => {
  const [root, home] = [three(), folder()];
  const replies = {
    a: answer({ tier: { is: 'x\nskip: true', line: 1 } }),
    b: answer({ kind: { is: 'task', line: 99 } }),
  };
  const { status, skills } = ask(root, reader(replies), ['--yes'], home);
  assert.is(status, 1);
  assert.match(skills.a.unanswered, 'tier.is');
  assert.match(skills.b.unanswered, 'a line that was not sent');
  assert.is(read(root, CONFIG), 'version: 1\nskills:\n  c:\n    strategy: fork\n    model: haiku\n');
  assert.match(ask(root, reader(), ['--yes'], home).stderr, '2 skills to send');
});

test('at a terminal nothing is sent before a yes, and a reviewed rule is written', async () => {
  const root = folder({ [fileOf('s')]: skill('allowed-tools: Read', 'Lance `git push`.') });
  const client = reader({ s: answer(needing('Bash', 'git push', 3)) });
  const open = () => openTerminal(root, ['suggest', '--ask-claude', '--claude', client.path]);
  const declining = open();
  await declining.answer(/Send/, 'n');
  assert.equal([(await declining.finish()).status, client.sent()], [130, {}]);

  const terminal = open();
  await terminal.answer(/Send/, 'y');
  await terminal.answer(/Change 1 file/, ...typed('y'));
  await terminal.finish();
  assert.match(read(root, CONFIG), 'add-tools: Bash(git push:*)');
});

for (const [frontmatter, tools, enforcement = 'tool list'] of [
  ['allowed-tools: Read, Agent, Skill', ['Read', 'Agent', 'Skill'], 'tool list and scopes'],
  ['allowed-tools: Read, AskUserQuestion', ['Read']],
  ['allowed-tools: Read\nuser-invocable: false', ['Read']],
  ['allowed-tools: Read\npaths: src/**', ['Read']],
]) {
  test(`a task that stands alone is forked despite ${JSON.stringify(frontmatter)}, and passes the check`, () => {
    const root = folder({ [fileOf('s')]: skill(frontmatter) });
    assert.is.not(migrate(root, ['--dry-run']).skills[0].outcome, 'forked');
    ask(root, reader(), ['--yes']);
    const [result] = migrate(root).skills;
    assert.equal([result.outcome, result.tools, result.enforcement], ['forked', tools, enforcement]);
    assert.is(cli(root, ['check', '--strict']).status, 0);
  });
}

test.run();
