import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { planMigration } from '../../src/commands/migrate/plan-migration.ts';
import { applyPlan } from '../../src/plan/apply.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { faultsIn, repository } from '../rules/support.js';
import { cli, edit, exists, folder, link, put, read, skill, snapshot } from '../support/trees.js';

const SKILL = '.claude/skills/s/SKILL.md';
const TEMPLATE = `${SKILL}.tmpl`;

const template = (notice = '', list = 'Read, Grep') =>
  skill(`version: "{{VERSION}}"\nallowed-tools: ${list}`, `${notice}\n{{TASK}}`);
const notice = (source) => `<!-- AUTO-GENERATED from ${source} - do not edit directly -->`;
const built = (text) => text.replace('{{VERSION}}', '1.2').replace('{{TASK}}', 'Summarise the file.');
const pair = (text, source = TEMPLATE) => ({ [source]: text, [SKILL]: built(text) });

function migrate(cwd, paths, options) {
  const plan = planMigration(readWorkspace({ cwd, paths }), options);
  applyPlan(plan);
  const warnings = plan.findings.filter(({ rule, severity }) => rule === 'generated' && severity === 'warning');
  return { ...plan, warnings: warnings.map(({ message }) => message) };
}

const FOUND = {
  'the notice names': { text: template(notice('SKILL.md.tmpl')) },
  'the notice names from the root': { text: template(notice('`src/s.md.j2`')), source: 'src/s.md.j2' },
  'has CRLF': { text: template(notice('SKILL.md.tmpl')).replaceAll('\n', '\r\n') },
  'the user names': { text: template(), paths: [TEMPLATE] },
  'the user names, in another folder': {
    text: template(notice('src/s/SKILL.md.tmpl')),
    source: 'src/s/SKILL.md.tmpl',
    paths: ['src/s/SKILL.md.tmpl'],
  },
};
for (const [name, { text, source = TEMPLATE, paths }] of Object.entries(FOUND)) {
  test(`a template that ${name} is migrated, so that a build changes nothing`, () => {
    const root = repository(pair(text, source));
    const { skills, warnings } = migrate(root, paths);
    assert.equal([skills.map(({ outcome }) => outcome), warnings.length], [['forked'], 1]);
    assert.match(read(root, source), 'agent: s-sandbox');
    assert.is(built(read(root, source)), read(root, SKILL));
    assert.equal(faultsIn(root), []);
    assert.equal(migrate(root).changes, []);
  });

  test(`a template that ${name} follows its list, and loses its sandbox with it`, () => {
    const root = repository(pair(text, source));
    migrate(root, paths);
    const relist = (from, to) => {
      for (const path of [source, SKILL]) edit(root, path, `allowed-tools: ${from}`, `allowed-tools: ${to}`);
      migrate(root);
      assert.is(built(read(root, source)), read(root, SKILL));
    };
    relist('Read, Grep', 'Read, Write');
    relist('Read, Write', '"*"');
    assert.is(read(root, source), text.replace('Read, Grep', '"*"'));
  });
}

for (const [outcome, text] of Object.entries({ forked: built(template()), guarded: template() })) {
  test(`a named template that is not built yet is ${outcome} alone, and stays so until it is`, () => {
    const root = repository({ [TEMPLATE]: text });
    assert.equal(migrate(root).changes, []);
    const { skills, warnings } = migrate(root, [TEMPLATE]);
    assert.match(warnings[0], 'not built yet');
    assert.equal([skills[0].outcome, exists(root, SKILL), migrate(root).changes], [outcome, false, []]);
    put(root, { [SKILL]: built(read(root, TEMPLATE)) });
    assert.equal(faultsIn(root), []);
  });
}

test('a guarded skill and its template stay alike', () => {
  const root = repository(pair(template(notice('SKILL.md.tmpl'), 'Read, AskUserQuestion')));
  assert.is(migrate(root).skills[0].outcome, 'guarded');
  assert.is(built(read(root, TEMPLATE)), read(root, SKILL));
  assert.equal(migrate(root).changes, []);
});

const NOTICED = template(notice('SKILL.md.tmpl'));
const UNUSABLE = {
  'fills in the list': [NOTICED.replace('Read, Grep', '"{{TOOLS}}"'), /"allowed-tools" differs/],
  'has logic in its frontmatter': [NOTICED.replace('version:', '{% if v %}\nversion:'), /not ordinary YAML/],
  'has no frontmatter': ['{{FRONTMATTER}}\n', /not ordinary YAML/],
};
for (const [name, [text, cause]] of Object.entries(UNUSABLE)) {
  test(`a template that ${name} is left as it is, and so is its file`, () => {
    const root = repository({ [TEMPLATE]: text, [SKILL]: built(NOTICED) });
    assert.match(migrate(root).warnings[0], cause);
    assert.equal([read(root, TEMPLATE), read(root, SKILL)], [text, built(NOTICED)]);
  });
}

test('a template is left as it is if two skills share it, or it lies outside the tree', () => {
  const shared = template(notice('shared.md.tmpl'));
  const root = repository({ ...pair(shared, 'shared.md.tmpl'), '.claude/skills/t/SKILL.md': built(shared) });
  const outside = folder({ 'x.md.tmpl': NOTICED });
  const linked = repository({ [TEMPLATE]: link(join(outside, 'x.md.tmpl')), [SKILL]: built(NOTICED) });
  for (const tree of [root, linked]) assert.not(migrate(tree).changes.some(({ path }) => /\.(md|tmpl)$/.test(path)));
});

test('an edit to a generated file with no template warns, from either command', () => {
  const root = repository({ [SKILL]: built(NOTICED) });
  assert.match(
    cli(root, ['sandbox', 's', '--tools', 'Read', '--strip-commands', '--dry-run']).stderr,
    /next build undoes/,
  );
  assert.match(migrate(root, [], { strategy: 'fork' }).warnings[0], 'next build undoes');
});

test('undo restores the template, built or not', () => {
  for (const isBuilt of [true, false]) {
    const root = repository(pair(NOTICED));
    if (!isBuilt) rmSync(join(root, SKILL));
    const before = snapshot(root);
    assert.is(cli(root, [TEMPLATE, '--yes']).status, 0);
    assert.is.not(read(root, TEMPLATE), NOTICED);
    assert.is(cli(root, ['undo', '--yes']).status, 0);
    assert.equal(snapshot(root), before);
  }
});

test.run();
