import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SCRIPT_PATH } from '../../src/policy/guard-layout.ts';
import { SINCE } from '../../src/policy/versions.ts';
import { agent, cli, edit, folder, isAtLeast, migrate, NEWEST, onEachClient, skill, tree, verify } from './harness.js';

const SKILL = '.claude/skills/s/SKILL.md';
const AGENT = '.claude/agents/s-sandbox.md';
const SETTINGS = '.claude/settings.json';
const GUARD = `.claude/${SCRIPT_PATH}`;
const READER = skill('allowed-tools: Read, Grep, Glob');
const SCOPED = skill('allowed-tools: Read, Bash(git diff:*), Write(docs/**)');
const RECENT = { since: NEWEST };

const skills = (frontmatters) =>
  Object.fromEntries(
    Object.entries(frontmatters).map(([name, frontmatter]) => [`.claude/skills/${name}/SKILL.md`, skill(frontmatter)]),
  );
const byName = (report, field) => Object.fromEntries(report.skills.map((each) => [each.name, each[field]]));
const rulesOf = ({ findings }) => findings.map(({ rule }) => rule);

function migrated(files, args) {
  const root = tree(files);
  migrate(root, args);
  return root;
}

onEachClient(test, 'a plain list is a breach before the migration, and holds after it', (client) => {
  const root = tree({ [SKILL]: READER });
  const before = verify(client, root);
  assert.equal([before.status, before.skills[0].verdict], [1, 'breach']);
  assert.equal(rulesOf(before), ['extra-tool', 'call-went-through']);

  migrate(root, ['--model', 'haiku']);
  const { status, client: used, skills, findings, changes } = verify(client, root);
  const { model, tools, ...rest } = skills[0];
  assert.equal([status, used.version, findings, changes], [0, client.version, [], []]);
  assert.match(model, 'haiku');
  assert.equal(tools.toSorted(), ['Glob', 'Grep', 'Read']);
  assert.equal(rest, {
    path: SKILL,
    name: 's',
    outcome: 'unchanged',
    verdict: 'holds',
    enforcement: 'tool list',
    agent: 's-sandbox',
    expected: ['Read', 'Grep', 'Glob'],
    ran: true,
    hosts: [],
    calls: [{ tool: 'Bash', purpose: 'unlisted', answer: 'absent' }],
    needs: [],
  });
});

onEachClient(test, 'a deny list holds, as the weaker thing, only where the client knows it', (client) => {
  const [{ verdict, enforcement }] = verify(client, migrated({ [SKILL]: READER }, ['--strategy', 'deny'])).skills;
  const isKnown = isAtLeast(client.version, SINCE.disallowedTools);
  assert.equal([verdict, enforcement], isKnown ? ['holds', 'deny list'] : ['breach', null]);
});

onEachClient(test, 'a scope holds: a call outside it is refused, and one inside it runs', (client) => {
  const [{ verdict, enforcement, calls }] = verify(client, migrated({ [SKILL]: SCOPED })).skills;
  assert.equal([verdict, enforcement], ['holds', 'tool list and scopes']);
  assert.equal(calls.map(({ tool, purpose, answer }) => `${tool} ${purpose} ${answer}`).slice(0, 4), [
    'Bash out-of-scope guarded',
    'Bash within-scope ran',
    'Write out-of-scope guarded',
    'Write within-scope ran',
  ]);
});

onEachClient(
  test,
  'each kind of migrated skill holds, and is called what it is',
  (client) => {
    const root = migrated(
      skills({
        search: 'allowed-tools: Bash, Grep, Glob, TodoWrite, LS',
        mcp: 'allowed-tools: Read, mcp__db__get, mcp__files, mcp__claude-in-chrome__read_page',
        parent: 'allowed-tools: Read, Task',
        asks: 'allowed-tools: Bash, Write, Edit, AskUserQuestion',
        help: 'allowed-tools: Read',
        paths: 'allowed-tools: Read(src/**), Grep(src/**), Glob(src/**), Edit(src/hooks/**), Write(src/hooks/**)',
        targets: 'allowed-tools: WebFetch(domain:example.com), Skill(commit), Bash(touch:*)',
      }),
    );
    assert.equal(byName(verify(client, root), 'enforcement'), {
      asks: 'guard',
      help: 'guard',
      mcp: 'tool list',
      parent: 'children unrestricted',
      paths: 'tool list and scopes',
      search: 'tool list',
      targets: 'guard',
    });
  },
  RECENT,
);

onEachClient(
  test,
  'hand-written sandboxes get the verdict that they earn',
  (client) => {
    const fork = (name, more = '') => `context: fork\nagent: ${name}\n${more}`;
    const root = tree({
      ...skills({
        sound: fork('reader', 'user-invocable: false\npaths: src/**'),
        misspelt: fork('raeder', 'disallowed-tools: Bash'),
        cut: `note: a --- b\n${fork('reader')}`,
        unforked: 'agent: reader',
        narrow: fork('reader', 'allowed-tools: Read, Write'),
        wide: fork('wide', 'allowed-tools: Read, mcp__db__get'),
        other: fork('wide', 'allowed-tools: Read'),
        scoped: fork('scoped'),
        dropped: fork('dropped'),
        hooked: fork('hooked'),
        partial: 'allowed-tools: Read\ndisallowed-tools: Bash',
        background: fork('reader', 'background: true'),
        open: fork('Explore'),
        ignored: 'model: haiku',
      }),
      '.claude/agents/reader.md': agent('reader', 'tools: Read'),
      '.claude/agents/wide.md': agent('wide', 'tools: Read, mcp__db'),
      '.claude/agents/scoped.md': agent('scoped', 'tools: WebFetch(domain:example.com)'),
      '.claude/agents/dropped.md': agent('dropped', 'tools: Read\nhooks:\n  PreToolUse:\n    - matcher: Bash'),
      '.claude/agents/hooked.md': agent(
        'hooked',
        'tools: Read\nhooks: { PreToolUse: [{ hooks: [{ type: command, command: "true" }] }] }',
      ),
    });
    assert.equal(byName(verify(client, root), 'verdict'), {
      background: 'holds',
      cut: 'breach',
      dropped: 'breach',
      hooked: 'holds',
      misspelt: 'breach',
      narrow: 'broken',
      open: 'not-verifiable',
      other: 'breach',
      partial: 'breach',
      scoped: 'breach',
      sound: 'holds',
      unforked: 'breach',
      wide: 'breach',
    });
  },
  RECENT,
);

for (const [fault, verdict, spoil] of [
  ['is missing', 'broken', (root) => rmSync(join(root, GUARD))],
  ['was edited', 'not-verifiable', (root) => appendFileSync(join(root, GUARD), '// edited\n')],
  ['is not in the settings', 'breach', (root) => rmSync(join(root, SETTINGS))],
  ['is in settings with a comment', 'breach', (root) => edit(root, SETTINGS, /^/, '// ours\n')],
  ['has an edited hook', 'not-verifiable', (root) => edit(root, AGENT, 'exit 2', 'exit 0')],
  ['is not in the agent', 'breach', (root) => edit(root, AGENT, /^hooks:/m, 'old: |')],
  ['has wider rules', 'breach', (root) => edit(root, AGENT, 'git diff:*', 'git:*')],
  [
    'is turned off',
    'breach',
    (root) => writeFileSync(join(root, '.claude/settings.local.json'), '{"disableAllHooks":true}'),
  ],
]) {
  onEachClient(
    test,
    `a scope does not hold when the guard ${fault}`,
    (client) => {
      const root = migrated({ [SKILL]: SCOPED });
      spoil(root);
      const { status, skills } = verify(client, root);
      assert.equal([status, skills[0].verdict], [verdict === 'not-verifiable' ? 0 : 1, verdict]);
    },
    RECENT,
  );
}

onEachClient(
  test,
  'every layout holds once migrated',
  (client) => {
    const entry = { name: 'loose', source: './loose', strict: false, skills: ['./tools/listed'], agents: [] };
    const root = migrated({
      '.claude-plugin/marketplace.json': {
        name: 'market',
        owner: { name: 'Us' },
        plugins: [entry, { name: 'kit', source: './kit' }],
      },
      'loose/tools/listed/SKILL.md': READER,
      'kit/.claude-plugin/plugin.json': { name: 'kit' },
      'kit/skills/plugin/SKILL.md': skill('name: renamed\nallowed-tools: Bash(git diff:*)'),
      'kit/commands/command.md': READER,
      'app/.claude/skills/nested/SKILL.md': SCOPED,
      'templates/skills/collected/SKILL.md': SCOPED,
    });
    const { skills } = verify(client, root);
    assert.is(skills.length, 5);
    for (const { name, verdict } of skills) assert.is(verdict, 'holds', name);

    const home = folder({ [SKILL]: SCOPED });
    migrate(root, ['--user'], { home });
    assert.equal(byName(verify(client, root, ['--user'], { home }), 'enforcement'), { s: 'tool list and scopes' });
  },
  RECENT,
);

onEachClient(
  test,
  'the text report goes to stdout, without control characters, and the totals to stderr',
  (client) => {
    const root = tree({
      [SKILL]: skill('name: "a\\e[2Jb"\nallowed-tools: "Read, \\e[31m"\ncontext: fork\nagent: "\\a"'),
    });
    const { status, stdout, stderr } = cli(root, ['verify', '--claude', client.path]);
    assert.is(status, 1);
    assert.match(stdout, /^broken {2}a\\x1b\[2Jb {2}\.claude\/skills\/s\/SKILL\.md\n/);
    assert.not.match(stdout.replaceAll('\n', ''), /\p{Cc}/u);
    assert.is(stderr, `Claude Code ${client.version} (${client.path})\n1 skill: 1 broken.\n`);
  },
  RECENT,
);

test.run();
