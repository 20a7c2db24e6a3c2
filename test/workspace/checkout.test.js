import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { openCheckout } from '../../src/workspace/checkout.ts';
import { commitAll, git } from '../support/git.js';
import { folder, link, put, tree } from '../support/trees.js';

const AGENT = '.claude/agents/s-sandbox.md';
const SKILL = 'app/.claude/skills/s/SKILL.md';

function exclusion(root, file = AGENT) {
  const [found] = openCheckout([root]).exclusionsOf(join(root, file));
  return found && `${relative(root, found.file.path)}:${found.line} ${found.lineToAdd}`;
}

const concealment = (root) => openCheckout([root]).concealmentOf(join(root, SKILL), join(root, AGENT));

test('the rule that ignores a file is found wherever git looks', () => {
  assert.is(exclusion(tree({ '.gitignore': '.claude/*\r\n!.claude/commands/\r\n' })), '.gitignore:1 !/.claude/agents/');
  assert.is(exclusion(tree({ '.claude/.gitignore': '# ours\n*.md\n' })), '.claude/.gitignore:2 !/agents/s-sandbox.md');
  assert.is(exclusion(put(tree({}), { '.git/info/exclude': 'agents/\n' })), '.git/info/exclude:1 !/.claude/agents/');
  assert.is(exclusion(tree({ '.gitignore': 'agents/\n', '.claude/.gitignore': '!agents/\n' })), undefined);
});

test('a file that is committed already, or lies in another repository, is not ignored', () => {
  assert.is(exclusion(put(commitAll(tree({ [AGENT]: '' })), { '.gitignore': '*.md' })), undefined);
  assert.is(exclusion(tree({ '.gitignore': '*.md', '.claude/.git/HEAD': '' })), undefined);
});

test('git agrees on which files are ignored', () => {
  const PATHS = ['a', 'b.md', '#x'].flatMap((top) => ['a', 'b.md', 'a/b.md', 'c d/a'].map((rest) => `${top}/${rest}`));
  const segment = fc.constantFrom('a', 'b.md', '*', '**', '*.md', '[ab]', '?', 'c d', '\\#x', '[!a]*');
  const rule = fc
    .tuple(
      fc.constantFrom('', '', '!'),
      fc.constantFrom('', '/'),
      fc.array(segment, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '/', ' '),
    )
    .map(([negation, anchor, segments, end]) => negation + anchor + segments.join('/') + end);
  const root = tree({});
  const agrees = (rules) => {
    put(root, { '.gitignore': rules.join('\n') });
    const { stdout } = spawnSync('git', ['check-ignore', '--stdin'], {
      cwd: root,
      input: PATHS.join('\n'),
      encoding: 'utf8',
    });
    const checkout = openCheckout([root]);
    assert.equal(
      PATHS.filter((file) => checkout.exclusionsOf(join(root, file)).length > 0),
      stdout.split('\n').filter(Boolean),
    );
  };
  fc.assert(fc.property(fc.array(rule, { maxLength: 4 }), agrees), { seed: 15, numRuns: 60 });
});

test('a deleted file is gone, committed or not', () => {
  const root = commitAll(tree({ [AGENT]: '', [SKILL]: '' }));
  fs.rmSync(join(root, 'app'), { recursive: true });
  assert.is(concealment(root), undefined);
  assert.is(concealment(commitAll(root)), undefined);
  assert.is(concealment(put(root, { '.gitignore': '.claude\n' })), 'ignored', 'its agent is committed');
  assert.is(concealment(tree({ '.gitignore': '.claude\n', [AGENT]: '' })), undefined, 'neither was ever shared');
});

test('a file that a sparse checkout leaves out is out of sight', () => {
  const root = commitAll(tree({ [AGENT]: '', [SKILL]: '' }));
  git(root, 'sparse-checkout', 'set', '.claude');
  assert.not(fs.existsSync(join(root, SKILL)));
  assert.is(concealment(root), 'sparse-checkout');
});

test('so is one in a submodule that is not checked out, in an ignored folder, or behind a link to nothing', () => {
  const outer = tree({ [AGENT]: '' });
  git(outer, 'submodule', 'add', commitAll(tree({ 'skills/s/SKILL.md': '' })), 'app/.claude');
  const clone = folder();
  git(clone, 'clone', commitAll(outer), '.');
  assert.is(concealment(clone), 'empty-submodule');
  fs.rmSync(join(clone, '.git'), { recursive: true });
  assert.is(concealment(clone), 'empty-submodule', 'in a download');
  assert.is(concealment(tree({ '.gitignore': 'app/', [SKILL]: '' })), 'ignored');
  assert.is(concealment(tree({ 'app/.claude/skills/s': link('/nowhere/s') })), 'unreadable');
});

test("a repository's own config starts no program", () => {
  const root = commitAll(tree({ [AGENT]: '' }));
  git(root, 'config', 'core.fsmonitor', `touch ${join(root, 'ran')} #`);
  concealment(root);
  assert.not(fs.existsSync(join(root, 'ran')));
});

test.run();
