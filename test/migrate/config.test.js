import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { saveChoices } from '../../src/commands/migrate/save-choices.ts';
import { parseConfig } from '../../src/workspace/config.ts';
import { plan, run } from '../support/plans.js';
import { edit, folder, read, skill } from '../support/trees.js';

function configured(config) {
  const skills = ['research-a', 'research-b', 'review'].map((name) => [
    `.claude/skills/${name}/SKILL.md`,
    skill('allowed-tools: Read'),
  ]);
  return folder({ ...Object.fromEntries(skills), '.claude/skill-migrate.yaml': config });
}
const column = ({ skills }, key) => skills.map((result) => String(result[key]));

test('an exact entry beats a glob, which beats the default, and a flag beats all', () => {
  const root = configured(
    'version: 1\nmodel: opus\nskills:\n  research-b: {model: sonnet}\n  research-*: {model: haiku}\n',
  );
  assert.equal(column(plan(root), 'model'), ['haiku', 'sonnet', 'opus']);
  assert.equal(column(plan(root, { model: 'fable' }), 'model'), ['fable', 'fable', 'fable']);
});

test('strategy, skip and added tools', () => {
  const root = configured(
    'skills:\n  research-a: {strategy: deny}\n  .claude/skills/research-b: {skip: true}\n  review:\n    add-tools: [Write]',
  );
  const result = run(root);
  assert.equal(column(result, 'outcome'), ['deny-listed', 'held', 'forked']);
  assert.is(column(result, 'tools')[2], 'Read,Write');
  assert.match(
    read(root, '.claude/skills/review/SKILL.md'),
    'allowed-tools: Read\n',
    'an added tool is not pre-approved',
  );
});

test('an edit of a list that the config replaces has no effect, and a rerun says so', () => {
  const root = configured('skills:\n  review: { tools: "Read", add-tools: Glob }');
  const notes = () => run(root).findings.flatMap(({ rule, message }) => (rule === 'list-replaced' ? message : []));
  assert.equal(notes(), []);
  edit(root, '.claude/skills/review/SKILL.md', 'allowed-tools: Read', 'allowed-tools: Grep, Glob');
  assert.equal(notes(), ['"tools" in the config replaces this list. It adds Read, and leaves out Grep.']);
  edit(root, '.claude/skills/review/SKILL.md', 'Grep, Glob', '"*"');
  assert.equal(notes(), ['"tools" in the config replaces this list. It leaves out *.']);
});

const ERRORS = {
  '# ours\nmodle: haiku': /yaml:2: Unknown key "modle"\. Did you mean "model"/,
  'skills:\n  a:\n    tool: Read': /yaml:3: Unknown key "tool"\. Did you mean "tools"/,
  'outside: deny': /yaml:1: "outside" must be ask, refuse or log/,
  'skills:\n  a:\n    lasts: sesion': /yaml:3: .*Did you mean "session"/,
  'strategy: frok': /yaml:1: .*Did you mean "fork"/,
  'skills:\n  a:\n    model: hiaku': /yaml:3: .*Did you mean "haiku"/,
  'skills:\n  a:\n    add-tools: Gerp': /yaml:3: .*Did you mean "Grep"/,
  'skills:\n  a: &x { model: haiku }\n  b: *x': /yaml:3: The config takes no YAML aliases/,
  'skills: [a]': /yaml:1: Expected keys and values/,
  'model: haiku\nmodel: opus': /yaml:2: This key occurs twice/,
  'model: "haiku': /yaml:1: The config is not valid YAML/,
  'version: 2': /yaml:1: .*Upgrade/,
};
for (const [config, error] of Object.entries(ERRORS)) {
  test(`refuses ${JSON.stringify(config)}`, () => assert.throws(() => plan(configured(config)), error));
}

const STARTS = [
  undefined,
  '# only a comment',
  'model: opus # keep\r\nskills: # keep\r\n',
  'skills:\n    other: {skip: true} # keep\n\n# keep\nstrategy: auto',
  'skills:\n  "a:b":\n    model: opus # keep\n',
  'skills: { "a:b": {} } # keep',
];
for (const text of STARTS) {
  test(`saves choices into ${JSON.stringify(text)}`, () => {
    const open = (content) => parseConfig({ path: '/p/config.yaml', text: content }, '/p', '/p');
    const choice = { strategy: 'fork', model: 'haiku', addTools: ['Write', 'Bash(a:*)'] };
    const [{ after }] = saveChoices(open(text), new Map([['a:b', choice]]));
    assert.equal(open(after).skills.find(({ pattern }) => pattern === 'a:b').choice, choice);
    assert.equal(open(after).defaults, open(text).defaults);
    assert.is(after.split('# keep').length, (text ?? '').split('# keep').length);
  });
}

test.run();
