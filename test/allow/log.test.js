import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cli, folder, link, put, tree } from '../support/trees.js';
import { LOG, record } from './support.js';

const DAY = 86_400_000;

function log(cwd, home, ...args) {
  const { status, stdout, stderr } = cli(cwd, ['log', '--format', 'json', ...args], { home });
  const { entries, incomplete } = JSON.parse(stdout);
  return { status, stderr, entries, incomplete, rules: entries.map(({ rule }) => rule).sort() };
}

test('conversations are added up, for this project however it was reached', () => {
  const [root, home] = [tree({ 'sub/a': '' }), folder()];
  const last = Date.parse('2026-03-01T10:00:00Z');
  record(home, root, [{ rule: 'Edit', count: 2, last: last - DAY }]);
  record(home, join(root, 'sub'), [{ rule: 'Edit', last }]);
  record(home, join(folder({ way: link(root) }), 'way'), [{ rule: 'Edit', count: 4, last: last - 1 }]);
  record(home, `${root}-other`, [{ rule: 'Write' }]);
  const entry = { skill: 's', rule: 'Edit', verdict: 'stopped', count: 7, last: '2026-03-01T10:00:00.000Z' };
  assert.equal(log(join(root, 'sub'), home).entries, [entry]);
  assert.equal(log(root, home, '--user').rules, ['Edit', 'Write']);
});

test('names and --since choose entries, and --strict fails only on a call that was stopped', () => {
  const [root, home] = [tree(), folder()];
  assert.equal([log(root, home, '--strict').status, log(root, home).incomplete], [0, false]);
  record(home, root, [
    { rule: 'Edit', last: Date.now() - 8 * DAY },
    { rule: 'Write', verdict: 'allowed', skill: 'kit:notes' },
    { rule: 'WebSearch', verdict: 'logged' },
  ]);
  assert.equal(log(root, home, '--since', '7d').rules, ['WebSearch', 'Write']);
  for (const name of ['notes', '/kit:notes', 'kit:*']) assert.equal(log(root, home, name).rules, ['Write']);
  const statuses = [[], ['--strict'], ['--strict', '--since', '1w']].map((args) => log(root, home, ...args).status);
  assert.equal(statuses, [0, 1, 0]);
  assert.match(cli(root, ['log', '--since', 'lately'], { home }).stderr, '--since takes a time such as');
});

test('the text leads to allow, and nothing in an entry acts on the terminal or goes into that command', () => {
  const [root, home] = [tree(), folder()];
  record(home, root, [{ rule: 'Bash(\x1b[2J\nx:*)', skill: '$(a)' }, { rule: 'Edit' }]);
  const { stdout, stderr } = cli(root, ['log'], { home });
  assert.match(stdout, 'Bash(\\x1b[2J\\x0ax:*)');
  assert.match(stderr, '"skill-migrate allow s"');
});

const entry = { project: '/', skill: 's', rule: 'Edit', verdict: 'logged', count: 1 };
for (const [name, files] of Object.entries({
  'a file that is cut off': { [`${LOG}/x.json`]: '{"format":1,"entr' },
  'a later format': { [`${LOG}/x.json`]: { format: 99, entries: [entry] } },
  'an impossible time': { [`${LOG}/x.json`]: { format: 1, entries: [{ ...entry, last: 9e15 }] } },
  'a folder in place of a file': { [`${LOG}/x.json/y`]: '' },
})) {
  test(`with ${name}, the rest is shown and called incomplete`, () => {
    const root = tree();
    const home = record(folder(files), root, [{ rule: 'Write', verdict: 'allowed' }]);
    const { status, stderr, rules, incomplete } = log(root, home);
    assert.equal([status, rules, incomplete, log(root, home, '--strict').status], [0, ['Write'], true, 1]);
    assert.match(stderr, /The log is incomplete: .*x\.json/);
  });
}

test('so is a log that the guard cannot write', () => {
  assert.ok(log(tree(), folder({ [LOG]: 'a file' })).incomplete);
  // Modes stop neither root nor Windows.
  if (!process.getuid?.()) return;
  const home = put(folder(), { '.claude/settings.json': {} });
  fs.chmodSync(join(home, '.claude'), 0o555);
  const { stderr } = log(tree(), home);
  fs.chmodSync(join(home, '.claude'), 0o755);
  assert.match(stderr, /incomplete: .*cannot be written/);
});

test('an empty log points to calls in other projects', () => {
  const [root, home] = [tree(), folder()];
  record(home, folder(), [{ rule: 'Edit' }]);
  assert.match(log(root, home).stderr, '--user shows those of other projects');
  assert.not.match(log(root, home, 'another').stderr, '--user');
});

test.run();
