// What merges, renames and small edits do to a migrated tree.
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { AGENT, project, run, SKILL } from '../support/plans.js';
import { cli, edit, exists, folder, link, put, read, skill } from '../support/trees.js';

const TASK = 'allowed-tools: Read, Bash(git status:*)';
const ASKING = `${TASK}, AskUserQuestion`;
const HOOKS = 'hooks:\n  PreToolUse:\n    - hooks:\n        - { type: command, command: ./gate.sh }';

function migrated(frontmatter, options) {
  const root = project(frontmatter);
  run(root, options);
  return root;
}

const remove = (root) => assert.is(cli(root, ['remove', '--yes']).status, 0);

for (const [list, added] of [
  [ASKING, HOOKS],
  [TASK, 'disallowed-tools: Skill'],
]) {
  const [key] = added.split(':');
  test(`remove keeps the author's "${key}" that a merge put above ours`, () => {
    const root = migrated(list);
    edit(root, SKILL, list, `${list}\n${added}`);
    remove(root);
    assert.is(read(root, SKILL), skill(`${list}\n${added}`));
  });
}

for (const [where, from, to] of [
  ['above', ASKING, `${ASKING}\n${HOOKS}`],
  ['below', '\n---\n', `\n${HOOKS}\n---\n`],
]) {
  test(`our hook gives way to the author's hooks that a merge put ${where} it`, () => {
    const root = migrated(ASKING);
    edit(root, SKILL, from, to);
    assert.is(run(root).skills[0].outcome, 'guarded');
    assert.is(read(root, SKILL), skill(`${ASKING}\n${HOOKS}`));
  });
}

test('a comment after a key that goes stays', () => {
  const root = migrated(TASK);
  edit(root, SKILL, 'context: fork', 'context: fork # see ticket 7');
  remove(root);
  assert.is(read(root, SKILL), skill(`${TASK}\n# see ticket 7`));
});

test('white space after its stamp leaves an agent generated', () => {
  const root = migrated(TASK);
  edit(root, AGENT, ' -->\n', ' --> \t\n');
  remove(root);
  assert.equal([read(root, SKILL), exists(root, AGENT)], [skill(TASK), false]);
});

for (const [options, advice] of [
  [{}, []],
  [{ outside: 'refuse' }, ['If "s" was renamed, give it "outside: refuse" in the config.']],
]) {
  test(`a renamed skill is told of the stricter terms that it loses: ${advice.length}`, () => {
    const root = migrated(ASKING, options);
    renameSync(join(root, '.claude/skills/s'), join(root, '.claude/skills/t'));
    const lost = run(root).findings.filter(({ rule }) => rule === 'terms-lost');
    assert.equal(
      lost.map(({ message }) => message),
      advice,
    );
  });
}

test('a skill whose agent was deleted is told what the new one may lack', () => {
  const root = migrated(TASK, { model: 'haiku' });
  const notes = () => run(root).findings.filter(({ rule }) => rule === 'agent-regenerated');
  assert.equal(notes(), []);
  rmSync(join(root, AGENT));
  assert.match(notes()[0].message, 'had a model');
  assert.equal(notes(), []);
});

test('a policy that is taken away leaves no folder, which the hook would take for a policy', () => {
  const root = migrated(`${TASK}\nname: alias`, { outside: 'log' });
  assert.ok(exists(root, '.claude/hooks/skill-migrate/aliases/alias'));
  run(root, { strategy: 'fork' });
  assert.not.ok(exists(root, '.claude/hooks/skill-migrate'));
  edit(root, SKILL, TASK, 'allowed-tools: Read');
  run(root);
  assert.not.ok(exists(root, '.claude/skills/skill-migrate-guard'));
});

test('the folder of policies stays if a link leads to it', () => {
  const root = put(project(TASK), { 'shared/a': '', '.claude/hooks/skill-migrate': link('../../shared') });
  rmSync(join(root, 'shared/a'));
  run(root, { outside: 'log' });
  assert.ok(exists(root, 'shared/skills/s.json'));
  run(root, { strategy: 'fork' });
  assert.equal([exists(root, 'shared'), exists(root, 'shared/skills')], [true, false]);
});

const inConflict = (line) => `<<<<<<< HEAD\n${line}\n=======\n${line}\n>>>>>>> theirs`;

for (const [file, line] of [
  [SKILL, TASK],
  [AGENT, 'name: s-sandbox'],
  ['.claude/settings.json', '  "hooks": {'],
  ['.claude/skill-migrate.yaml', 'version: 1'],
]) {
  test(`a merge conflict in ${file} is named as one, with its line`, () => {
    const root = put(migrated(TASK), { '.claude/skill-migrate.yaml': 'version: 1\n' });
    const number = read(root, file).split('\n').indexOf(line) + 1;
    edit(root, file, line, inConflict(line));
    const { status, stdout, stderr } = cli(root, ['check', '--strict']);
    const text = (stdout + stderr).replace(/\s+/g, ' ');
    assert.is.not(status, 0);
    assert.match(text, 'a merge conflict is not resolved');
    assert.match(text, new RegExp(`${file}:${number}\\b|line ${number} is not JSON`));
    assert.not.match(text, /is refused/);
  });
}

const COMMENTED = 'allowed-tools:\n  - Read # for ticket 7\n  - "Bash(git:log)"\n  # - Bash(rm:*)\n  - Grep';

for (const args of [
  ['check', '--fix'],
  ['sandbox', 's', '--tools', 'Read'],
]) {
  test(`${args[0]} keeps the comments of a list that it rewrites`, () => {
    const root = project(COMMENTED);
    cli(root, [...args, '--yes']);
    assert.match(read(root, SKILL), '# for ticket 7\n# - Bash(rm:*)\nallowed-tools: Read');
  });
}

test('a rule that may mean one command or two is not mended', () => {
  const list = 'allowed-tools: Bash(ls:* git:worktree:*)';
  const root = project(list);
  cli(root, ['check', '--fix', '--yes']);
  assert.is(read(root, SKILL), skill(list));
});

test('a scope that is added to a scaffolded skill, and not to its agent, is reported', () => {
  const root = folder();
  cli(root, ['new', 's', '--tools', 'Read, Bash(git log:*)', '--description', 'd', '--skill', '--yes']);
  edit(root, SKILL, 'Bash(git log:*)', 'Bash(git tag:*)');
  const { findings, widened } = run(root);
  const said = /in its agent does not allow Bash\(git tag:\*\)/;
  assert.match(findings.find(({ rule }) => rule === 'tool-lost').message, said);
  assert.equal(widened, []);
  const { status, stdout } = cli(root, ['check', '--strict']);
  assert.is(status, 1);
  assert.match(stdout, said);
});

test('remove takes out our keys that a merge has doubled', () => {
  const root = migrated(TASK);
  edit(root, SKILL, 'context: fork\n', 'context: fork\nagent: s-sandbox\ncontext: fork\n');
  remove(root);
  assert.is(read(root, SKILL), skill(TASK));
});

test.run();
