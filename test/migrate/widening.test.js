// Whatever lets a skill do more is listed, by every command that writes.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { plan, project, run, SKILL } from '../support/plans.js';
import { agent, cli, edit, folder, skill } from '../support/trees.js';

const HEADING = 'Skills that can do more after this change';
const gate = (command, matcher = 'Bash') =>
  `hooks:\n  PreToolUse:\n    - matcher: ${matcher}\n      hooks: [{ type: command, command: ${JSON.stringify(command)} }]`;

/** What a dry run lists, which must be the same in the text and in the JSON. */
function listedBy(root, ...args) {
  const { widened } = JSON.parse(cli(root, [...args, '--dry-run', '--format', 'json']).stdout);
  const { stderr } = cli(root, [...args, '--dry-run']);
  assert.is(stderr.includes(HEADING), widened.length > 0);
  for (const { message } of widened) assert.match(stderr.replace(/\s+/g, ' '), message);
  return widened.map(({ kind, path, rules }) => `${path} ${kind} ${rules}`.trim());
}

test('a first migration widens nothing, and a rerun lists what the author has added', () => {
  const root = project('allowed-tools: Read, Bash(git diff:*)');
  assert.equal(listedBy(root), []);
  run(root);
  edit(root, SKILL, 'Read, ', 'Read, WebFetch, Bash(git push:*), ');
  assert.equal(listedBy(root), [`${SKILL} tools WebFetch,Bash(git push:*)`]);
});

test('undo lists the sandbox that it takes away', () => {
  const root = project('allowed-tools: Read');
  run(root);
  assert.equal(listedBy(root, 'undo'), [`${SKILL} tools *`]);
});

test('sandbox lists what it grants beyond the present sandbox', () => {
  const root = project('allowed-tools: Read');
  assert.equal(listedBy(root, 'sandbox', 's', '--tools', 'Read, Write'), []);
  run(root);
  assert.equal(listedBy(root, 'sandbox', 's', '--tools', 'Read, Write'), [`${SKILL} tools Write`]);
});

test('check --fix lists the approvals that a repair puts into effect', () => {
  const root = folder({ [SKILL]: `\n${skill('allowed-tools: Bash')}` });
  assert.equal(listedBy(root, 'check', '--fix'), [`${SKILL} approvals Bash`]);
});

test('new lists nothing for an agent that only narrows the skill which names it', () => {
  const root = project('context: fork\nagent: helper\ndisallowed-tools: Write');
  assert.equal(listedBy(root, 'new', 'helper', '--description', 'Helps', '--tools', 'Read'), []);
});

const messagesOf = ({ widened }) => widened.map(({ message }) => message);

test('a question in place of a refusal is listed', () => {
  const asks = ['What is outside its list was refused, and can now run with a yes.'];
  const root = project('allowed-tools: Read, Bash(git diff:*)');
  run(root, { strategy: 'fork', outside: 'refuse' });
  assert.equal(messagesOf(plan(root, { outside: 'ask' })), asks);
  assert.ok(messagesOf(plan(root, { strategy: 'guard', outside: 'ask' })).includes(asks[0]));
});

test("a forced fork lists the author's hook, which an untrusted folder then skips", () => {
  const root = project(`allowed-tools: Bash\n${gate('${CLAUDE_PLUGIN_ROOT}/block.sh')}`);
  assert.equal(messagesOf(plan(root, { strategy: 'fork' })), [
    'The hook "${CLAUDE_PLUGIN_ROOT}/block.sh" no longer checks its calls in an untrusted folder, as in CI.',
  ]);
});

test('a hook that no agent can take is listed as lost, unless it checks no tool that is left', () => {
  const plugin = (list) =>
    folder({ '.claude-plugin/plugin.json': { name: 'kit' }, 'skills/s/SKILL.md': skill(`${list}\n${gate('vet')}`) });
  const lost = ['The hook "vet" no longer checks its calls.'];
  assert.equal(messagesOf(plan(plugin('allowed-tools: Bash'), { strategy: 'fork' })), lost);
  assert.equal(messagesOf(plan(plugin('allowed-tools: Read'), { strategy: 'fork' })), []);
});

test("sandbox lists the hook of the author's agent, which it leaves behind", () => {
  const files = { '.claude/agents/own.md': agent('own', `tools: Bash\n${gate('vet')}`) };
  const root = project('context: fork\nagent: own', undefined, files);
  assert.equal(listedBy(root, 'sandbox', 's', '--tools', 'Bash'), [`${SKILL} hook`]);
});

test.run();
