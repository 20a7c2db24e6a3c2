// Texts that are easy to misread, each with others of its kind and with its opposite.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkWorkspace, readWorkspace } from '../../src/index.ts';
import { suggest } from '../suggest/support.js';
import { changedPaths, notesOf, outcomesOf, plan, project, run, SKILL } from '../support/plans.js';
import { cli, folder, put, read, skill } from '../support/trees.js';
import { fence } from './support.js';

const file = (description, frontmatter, body) => `---\ndescription: ${description}\n${frontmatter}\n---\n${body}\n`;
const OTHER = { '.claude/skills/deep-scan/SKILL.md': skill('name: deep-scan') };
const warningsOf = ({ findings }) =>
  findings.filter(({ rule }) => rule === 'tool-unlisted').map(({ message }) => message);

const READING = 'Read, Grep, Glob';
const STEPS = '1. Install it.\n2. Load the data.\n3. Render the chart.';
const SNIPPETS = ['load()', 'draw()', 'save()'].map((code) => fence('python', code)).join('\n\n');
const COLUMN = 'Create the migration.\n\n## Steps\n\n1. Update `types.d.ts`.\n2. Run the generator.';

// [outcome, list, body, description]
const OUTCOMES = [
  ['guarded', 'Bash', 'Move $ARGUMENTS. Works in phases, with confirmation between each.'],
  ['guarded', 'Bash', `Move $ARGUMENTS.\n\n${fence('', 'Continue? [Yes] [Cancel]')}`],
  ['guarded', 'Bash', `Move $ARGUMENTS.\n\n${fence('text', 'Overwrite it? [y/N]')}`],
  ['guarded', 'Bash', `Move $ARGUMENTS.\n\n${fence('', 'Which one?', '1. Staging', '2. Production')}`],
  ['guarded', 'Bash', 'Move $ARGUMENTS.\n\n> Keep the backup? [Keep] [Delete]'],
  ['forked', 'Bash', 'Move $ARGUMENTS. Never offer to undo it. Is it linked? [a](#a) [b](#b)'],
  ['guarded', 'Bash', 'Start the development servers for $ARGUMENTS.'],
  ['guarded', 'Bash', 'Run `./demo.sh $ARGUMENTS`. It starts the frontend dev server.'],
  ['guarded', 'Bash', 'Record $ARGUMENTS. Gather the reasons through conversation.'],
  ['guarded', 'Bash, Read, Write', COLUMN, 'Create a migration. Use when adding a column'],
  ['guarded', 'Bash, Read, Edit', COLUMN, 'Create a migration. Use when adding a column'],
  ['guarded', 'Bash, Read, Write', `${COLUMN} $ARGUMENTS`],
  ['forked', 'Bash, Read, Edit', `${COLUMN} $ARGUMENTS`, 'Create a migration. Use when adding a column'],
  [
    'guarded',
    'Read, Bash',
    `Chartlib draws charts.\n\n## Quick start\n\n## Step 1: Load\n\n## Step 2: Draw`,
    'Render charts',
  ],
  ['guarded', 'Read, Bash', `${STEPS}\n\n${SNIPPETS}`, 'Render charts'],
  ['forked', 'Read, Bash', STEPS, 'Render charts'],
  ['forked', READING, 'Skill instructions go here.', 'My skill'],
  ['forked', READING, '# Notes', 'My skill'],
  ['forked', READING, 'Security checklist, OWASP top ten.', 'My skill'],
  ['guarded', READING, '- Paths are plural.', 'Naming conventions of our API'],
  ['guarded', 'Read, Bash', 'A field: `awk "{print $1}"`', 'Shell patterns'],
  ['guarded', 'Read, Bash', 'Skill instructions go here.', 'My skill'],
  ['guarded', READING, 'Review $ARGUMENTS. What is left goes to deep-scan.'],
  ['guarded', READING, 'Review $ARGUMENTS by the rules of `/deep-scan`.'],
  ['forked', READING, 'Review $ARGUMENTS. What is left goes to the to-do list.'],
  ['forked', READING, 'Review $ARGUMENTS. It is lighter than `/deep-scan`.'],
  ['forked', READING, 'Review $ARGUMENTS. It comes before the deep-scan skill.'],
  ['guarded', READING, 'Review $ARGUMENTS. Before that comes /deep-scan.'],
  ['guarded', READING, 'Review $ARGUMENTS. It is lighter than /deep-scan. Then go on with /deep-scan.'],
  ['forked', READING, 'Review $ARGUMENTS, and show the progress of the subagent workflow.'],
  ['guarded', READING, 'Review $ARGUMENTS. Use the security-critic agent.'],
  ['guarded', READING, 'Have the security-critic agent look at $ARGUMENTS.'],
  ['guarded', READING, 'Let the critic agent look at $ARGUMENTS.'],
  ['guarded', 'Bash', 'Archive $ARGUMENTS.\n\n1. Confirm with user before you do.'],
  ['guarded', 'Bash', 'Archive $ARGUMENTS. Check the name with user.'],
  ['guarded', 'Bash', 'Archive $ARGUMENTS. Clarify with user what is wanted.'],
  ['forked', 'Bash', 'Check that no query in $ARGUMENTS is built with user input.'],
  ['guarded', 'Bash', 'Repair $ARGUMENTS, and confirm each repair.'],
  ['guarded', 'mcp__my-db', 'Call mcp__my_db__find with $ARGUMENTS.'],
  ['guarded', 'mcp__my_db__find', 'Call mcp__my-db__find with $ARGUMENTS.'],
  ['forked', 'Read, TodoWrite, TodoRead', 'Review $ARGUMENTS.'],
  ['guarded', 'Bash', 'Apply $ARGUMENTS. Get an explicit yes.'],
  ['guarded', 'Bash', 'Apply $ARGUMENTS. Show the SQL to the user for review.'],
  ['guarded', 'Bash', "Sketch three designs for $ARGUMENTS, and get the user's pick."],
  ['guarded', 'Bash', 'Load the notes on $ARGUMENTS into the session.'],
  ['guarded', 'Bash', `Show $ARGUMENTS:\n\n${fence('bash', 'pnpm dev &')}`],
  ['forked', 'Bash', `Show $ARGUMENTS:\n\n${fence('bash', 'git switch dev && git log')}`],
  ['guarded', 'Bash(npx:*)', `Run \`tsc --noEmit\` on $ARGUMENTS:\n\n${fence('bash', 'npx tsc --noEmit')}`],
  ['guarded', 'Bash', 'Start each app of $ARGUMENTS in background.'],
  ['forked', READING, 'Review $ARGUMENTS.\n\n## See also\n\n- /deep-scan'],
];
for (const [outcome, list, body, description = 'Summarise a file'] of OUTCOMES) {
  test(`${outcome} under ${list}: ${JSON.stringify(body.slice(0, 90))}`, () => {
    const result = plan(folder({ [SKILL]: file(description, `allowed-tools: ${list}`, body), ...OTHER }));
    assert.equal([outcomesOf(result).s, warningsOf(result)], [outcome, []]);
  });
}

test('a skill that shows a choice stays restricted after the reply, but a stored policy does not change on a doubt', () => {
  const root = project('allowed-tools: Bash', `Move $ARGUMENTS.\n\n${fence('', 'Continue? [Yes] [Cancel]')}`);
  assert.match(plan(root).changes.find(({ path }) => path.endsWith('/s.json')).after, '"dialogue"');
  put(root, { '.claude/skill-migrate.yaml': { version: 1, skills: { s: { lasts: 'turn' } } } });
  run(root);
  put(root, { '.claude/skill-migrate.yaml': { version: 1 } });
  assert.equal(changedPaths(plan(root)), []);
});

test('a deny list stays where the text has come to allow a fork', () => {
  const root = folder({ 's/SKILL.md': skill('allowed-tools: Read', 'Review the file, then ask the user.') });
  assert.is(outcomesOf(run(root)).s, 'deny-listed');
  put(root, { 's/SKILL.md': read(root, 's/SKILL.md').replace(', then ask the user', '') });
  assert.equal([changedPaths(plan(root)), outcomesOf(plan(root, { strategy: 'auto' })).s], [[], 'forked']);
});

// [body, the rule that is reported]
const WARNINGS = [
  ['Review it using subagents.', 'Agent'],
  ['Delegate each file to a sub-agent.', 'Agent'],
  ['Use one subagent for each file.', 'Agent'],
  ['Invoke the `deep-scan` skill.', 'Skill(deep-scan)'],
  ['Review the prompts of our subagents.'],
  ['Review it. Never use subagents.'],
  ['Review it. Run this before `/subagents:dispatch`.'],
  [`Put it here:\n\n${fence('bash', '~/notes/today.md', 'docs/plans/')}`],
  [`Run:\n\n${fence('bash', './scan.sh docs/ notes.md')}`, 'Bash(./scan.sh:*)'],
  ['Invoke the `absent` skill.'],
  ['Review it. Run `git` directly.'],
  ['Review it. Do not read `.config/a-long-name.json` or `.config/another-long-name.json` by hand, or run `bash -n`.'],
  ['The tools that it may have:\n\n- TypeScript: `tsc --noEmit`'],
  ['Check these:\n\n- Types: `tsc --noEmit`', 'Bash(tsc:*)'],
  ['Add the entry: `"./${name}": "./src/index.ts"`'],
  ['Create `docs/archive/` if it is missing.'],
  [`Review it.\n\n## Docker commands\n\n${fence('bash', 'docker rm box')}`],
  [`Run:\n\n${fence('bash', 'browser back | forward | reload')}`],
  [`Run:\n\n${fence('bash', 'test -f a.md || abort "Missing"')}`],
  ['- `git reset --hard` は禁止'],
  [`## 使用例\n\n${fence('bash', 'make test')}`],
  [`## ステップ 1: テスト\n\n${fence('bash', 'make test')}`, 'Bash(make test:*)'],
  ['Remove the directory, commit the changes and run the tests.'],
  [`Review it.\n\nFor example:\n\n${fence('bash', 'security find-key')}`],
  [`Review it. It takes jq:\n\n${fence('bash', 'brew install jq')}`],
];
for (const [body, rule] of WARNINGS) {
  test(`${JSON.stringify(body)} lacks ${rule ?? 'nothing for sure'}`, () => {
    const messages = warningsOf(plan(project('allowed-tools: Read', body, OTHER)));
    assert.equal(
      messages.map((message) => /^It needs (.*?) \("/.exec(message)[1]),
      rule ? [rule] : [],
    );
  });
}

test('a program that a listed rule runs by a longer name is not surely missing', () => {
  const lacking = (list) => warningsOf(plan(project(`allowed-tools: ${list}`, 'Run `widget sync`.'))).length;
  assert.equal(['Bash(npx @acme/widget:*)', 'Bash(npx @acme/other:*)'].map(lacking), [0, 1]);
});

const plugin = () =>
  folder({
    '.claude-plugin/plugin.json': { name: 'kit', mcpServers: { web: { url: 'https://example.com' } } },
    '.mcp.json': { mcpServers: { db: { command: 'db' } } },
    'skills/s/SKILL.md': skill('allowed-tools: Read, mcp__db__lookup, mcp__web, mcp__notes__find'),
  });
const toolsOf = (root) => /^tools: (.*)/m.exec(read(root, 'agents/s-sandbox.md'))[1];
const problemsIn = (cwd) => checkWorkspace(readWorkspace({ cwd })).filter(({ severity }) => severity !== 'info');
const AS_WRITTEN = 'Read, mcp__db__lookup, mcp__web, mcp__notes__find';

test("a plugin's own MCP tools get their real names", () => {
  const root = plugin();
  run(root);
  assert.is(toolsOf(root), `${AS_WRITTEN}, mcp__plugin_kit_db__lookup, mcp__plugin_kit_web`);
  assert.equal(problemsIn(root), []);
});

test('an agent that was generated without the real names gets them only when asked', () => {
  const root = plugin();
  put(root, { '.mcp.json': {}, '.claude-plugin/plugin.json': { name: 'kit' } });
  run(root);
  put(root, { '.mcp.json': { mcpServers: { db: { command: 'db' } } } });
  assert.equal([changedPaths(plan(root)), notesOf(plan(root))], [[], ['rule-never-matches']]);
  const [{ help }] = problemsIn(root);
  assert.is(help, 'Write mcp__plugin_kit_db__lookup.');
  run(root, { outside: 'ask' });
  assert.is(toolsOf(root), `${AS_WRITTEN}, mcp__plugin_kit_db__lookup`);
});

test('the summary says what a fork changes, and how to settle a doubt', () => {
  const root = project('allowed-tools: Read', 'Review $ARGUMENTS.', {
    '.claude/settings.json': { env: { CLAUDE_CODE_SUBAGENT_MODEL: 'haiku' } },
    '.claude/skills/doubt/SKILL.md': skill('allowed-tools: Read', 'Review it. If in doubt, ask the user.'),
    '.claude/skills/sure/SKILL.md': skill('allowed-tools: Read, AskUserQuestion'),
  });
  const summary = cli(root, ['--dry-run']).stderr.replace(/\s+/g, ' ');
  assert.match(summary, 'Agent SDK');
  assert.match(summary, /CLAUDE_CODE_SUBAGENT_MODEL.* runs on haiku/);
  assert.match(summary, /1 skill is guarded only on a doubt.*review.*--ask-claude.*--strategy fork/);
});

const proposalFor = (list, body, files) =>
  suggest(project(`allowed-tools: ${list}`, body, files), ['--dry-run']).skills.find(({ name }) => name === 's');
const STATUS = `Run:\n\n${fence('bash', 'git fetch')}\n\n`;
const SAMPLES = `The history tools.\n\n## Rewriting\n\n${fence('bash', 'git filter-repo --path a')}`;

// [list, body, the scopes that are proposed]
const PROPOSALS = [
  ['Bash', STATUS + fence('bash', '"event": "COMMENT"'), 'git fetch:*'],
  ['Bash', STATUS + fence('bash', '{', '  "event": "COMMENT",', '  "body": "text"', '}'), 'git fetch:*'],
  ['Bash', fence('bash', 'widget sync [--a X | --b Y]'), 'widget:*'],
  ['Bash', fence('bash', 'widget sync \\', '  [--a X | --b [Y]] (--c | --d) --mode fast|slow'), 'widget:*'],
  ['Bash', `${STATUS}Then remove the directory.`],
  ['Bash(git fetch:*)', `${STATUS}Then remove the directory.`],
  ['Bash(git fetch:*)', `${STATUS}For example:\n\n${fence('bash', 'security find-key')}`],
  ['Bash(git fetch:*), Skill', `${STATUS}Invoke the \`history\` skill.`],
  ['Bash', `${fence('', 'widget sync --all')}\n\n${STATUS}`],
  ['Bash', `${fence('', 'npm ci')}\n\n${STATUS}`, 'npm ci:*', 'git fetch:*'],
  ['Bash', `${STATUS}## Verification commands\n\n- \`npm test\``],
  ['Bash', `${STATUS}## Notes\n\n- Always run the tests afterwards.`],
  ['Bash', `${STATUS}Sync it: \`widget sync --all\``],
  ['Bash', STATUS + fence('bash', 'widget sync "open')],
  ['Bash(gh pr create --repo acme/app *)', 'Run `gh pr create --fill`.'],
  ['Bash(tool:query *)', 'Run `tool query users`.', 'tool query *'],
  ['Bash(tool:query *), Bash(tool:index list)', 'Run `tool index list`.', 'tool index list'],
  ['Bash(tool:query *)', 'Run `tool drop users`.'],
];
for (const [list, body, ...scopes] of PROPOSALS) {
  test(`under ${list}, ${JSON.stringify(body)} gets ${scopes.join(', ') || 'no rule'}`, () => {
    const history = { '.claude/skills/history/SKILL.md': file('History', 'name: history', SAMPLES) };
    const { suggested } = proposalFor(`Read, ${list}`, `Check $ARGUMENTS.\n\n${body}`, history);
    assert.equal(
      suggested,
      scopes.map((scope) => `Bash(${scope})`),
    );
  });
}

test('a slip is named as one, and so is a scope that would have to be widened', () => {
  const [slip] = proposalFor('Bash(tool:query *)', 'Run `tool query users`.').slips;
  assert.equal([slip.rule, slip.mended], ['Bash(tool:query *)', 'Bash(tool query *)']);
  assert.equal(proposalFor('Bash(npm run test:unit *)', 'Run `npm run test:unit`.').slips, []);
  assert.match(
    proposalFor('Bash(git push origin *)', 'Run `git push --tags`.').lacksBash.reason,
    'wider than the scope',
  );
});

test('only a task that loads gets a limit', () => {
  const task = file('Summarise a file', 'name: task', 'Summarise $ARGUMENTS.');
  const style = 'Our prose is plain.\n\n- Short words.\n- Active voice.';
  const root = folder({
    '.claude-plugin/plugin.json': { name: 'kit', commands: ['./tools'] },
    'tools/task.md': task,
    'tools/style.md': file('Style guide', 'name: style', style),
    'tools/references/api.md': `# API\n\n${fence('bash', 'widget list')}\n`,
    'tools/deploy/SKILL.md': file('Deploy', 'allowed-tools: Read', 'Review $ARGUMENTS.'),
    'tools/deploy/notes.md': task,
    'commands/unlisted.md': task,
    'skills/tone/SKILL.md': file('How we write', 'name: tone', style),
    'skills/group/nested/SKILL.md': task,
  });
  const limited = suggest(root, ['--dry-run']).skills.filter((entry) => entry.limited);
  assert.equal(
    limited.map(({ path }) => path),
    ['tools/task.md'],
  );
});

test('wording that may only mean "make sure" is no fault in a skill that is forked already', () => {
  const root = project('allowed-tools: Read', 'Read $ARGUMENTS. Confirm each link. Check it with user input.');
  run(root, { strategy: 'fork' });
  assert.is(cli(root, ['check', '--strict']).status, 0);
});

test.run();
