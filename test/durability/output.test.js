import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { displayOf } from '../../src/report/diff.ts';
import { PLAIN as NO_COLOUR } from '../../src/report/style.ts';
import { plan, run } from '../support/plans.js';
import { BIN, cli, edit, put, skill, snapshot, tree } from '../support/trees.js';
import { assertTree, PROJECT } from './project.js';

test('a run whose readers have left ends as usual', async () => {
  const root = tree(PROJECT);
  const child = spawn(process.execPath, [BIN, '--yes'], { cwd: root });
  child.stdout.destroy();
  child.stderr.destroy();
  assert.equal(await once(child, 'close'), [0, null]);
  assert.equal(plan(root).changes, []);
});

(fs.existsSync('/dev/full') ? test : test.skip)('a diff that is lost to a full disk stops the run', () => {
  const root = tree(PROJECT);
  const before = snapshot(root);
  const stdio = ['ignore', fs.openSync('/dev/full', 'w'), 'pipe'];
  const { status, stderr } = spawnSync(process.execPath, [BIN, '--yes'], { cwd: root, stdio, encoding: 'utf8' });
  assert.is(status, 2);
  assert.match(stderr, 'Cannot write the output: no space left on device.');
  assertTree(root, before);
});

test('the diff in a pipe is exact to the byte, so git makes the same tree of it', () => {
  const saved = skill('title: Caf\xe9 \x1b\nallowed-tools: Read').replaceAll('\n', '\r\n');
  const files = { ...PROJECT, '.claude/skills/a b/SKILL.md': Buffer.from(saved, 'latin1') };
  const [patched, written] = [tree(files), tree(files)];
  const input = cli(patched, ['--dry-run'], { encoding: 'buffer' }).stdout;
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: patched, input });
  cli(written, ['--yes']);
  assertTree(patched, snapshot(written));
});

test('skills and agents come first and the guard last, folded under --yes so that git refuses the rest', () => {
  const files = { '.claude/skills/a/SKILL.md': skill('allowed-tools: Read, Bash(ls:*)') };
  const { stdout } = cli(tree(files), ['--yes', '--strategy', 'fork']);
  assert.match(
    stdout,
    /^--- a\/.claude\/skills.*b\/.claude\/agents.*b\/.claude\/settings.json.*\n(@@ .*\(generated, added\)\n)+$/s,
  );
  assert.ok(stdout.split('\n').length < 100);
  const { status, stderr } = spawnSync('git', ['apply'], { cwd: tree(files), input: stdout, encoding: 'utf8' });
  assert.is(status, 128, stderr);
});

const CONTROLS = '\x1b[2J\x07\x9b\u202e';
const CONTROL = /(?![\n\t])[\p{Cc}\u202e]/u;

test('no control character from a file or a path reaches the terminal', () => {
  const path = `.claude/skills/a${CONTROLS}/SKILL.md`;
  const frontmatter = `name: a${CONTROLS}\nallowed-tools: Read, X${CONTROLS}, Bash(a${CONTROLS}:*)`;
  const root = tree({
    [path]: skill(frontmatter, `!\`ls ${CONTROLS}\``),
    '.claude/skills/b/SKILL.md': skill(`allowed-tools: Read\nagent: b${CONTROLS}`),
    '.claude/skills/c/SKILL.md': skill(`allowed-tools: Read\nx: "\\${CONTROLS}`),
  });
  const shown = plan(root).changes.map((change) => displayOf(change, root, NO_COLOUR));
  assert.match(shown.join(''), 'name: a\\x1b[2J\\x07\\x9b\\u202e');
  const run = (...args) => shown.push(...Object.values(cli(root, args)));
  run('check');
  run('sandbox', path, '--tools', 'Read', '--dry-run', '--format', 'json');
  run('--yes', '--verbose', '--format', 'json');
  edit(root, path, 'Report', 'Say');
  run('undo', '--yes', '--format', 'json');
  put(root, { '.claude/skill-migrate.yaml': `a${CONTROLS}: 1` });
  run('--dry-run');
  for (const text of shown) assert.not.match(String(text), CONTROL);
});

test("a terminal is spared the guard's own commands, and nothing else", () => {
  const rule = `Bash(shellcheck ${'--long '.repeat(30)}.claude/hooks/skill-migrate-guard.sh)`;
  const root = tree({ '.claude/skills/a/SKILL.md': skill(`allowed-tools: AskUserQuestion, ${rule}`) });
  const shown = () =>
    plan(root)
      .changes.map((change) => displayOf(change, root, NO_COLOUR))
      .join('');
  assert.match(shown(), /^\+hooks: .*command: \(the guard's command, left out here\).*Stop/m);
  assert.match(shown(), `"${rule}"`);
  assert.not.match(shown(), 'CLAUDE_PROJECT_DIR');

  run(root);
  edit(root, '.claude/settings.json', /exit 0"/, 'exit 0; ./mine.sh"');
  assert.match(shown(), /^-.*; \.\/mine\.sh"$/m);
});

test.run();
