import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { test } from 'uvu';
import { renderDiff } from '../../src/report/diff.ts';
import { encode } from '../../src/text/bytes.ts';
import { migrate, plan, undo } from '../support/plans.js';
import { folder, snapshot } from '../support/trees.js';
import { property } from './property.js';
import { anySkill, ordinarySkill } from './skills.js';

const SETTINGS = ['{}', '', '\uFEFF{\r\n\t"model": "opus"\r\n}', '{"hooks":{"Stop":[]}}\n', '{ // why\n}'];
const PLACES = [
  '.claude/skills/a b/SKILL.md',
  '.claude/commands/語"é.md',
  'kit/skills/a/SKILL.md',
  'skills/A/SKILL.md',
];

const treeOf = (skill) =>
  fc.record(
    {
      ...Object.fromEntries(PLACES.map((path) => [path, skill])),
      '.claude/settings.json': fc.constantFrom(...SETTINGS),
      'kit/.claude-plugin/plugin.json': fc.constantFrom('{"name":"kit"}', '{\n  "name": "kit",\n  "agents": []\n}\n'),
    },
    { requiredKeys: PLACES },
  );
const options = fc.record({ strategy: fc.constantFrom('auto', 'fork', 'guard', 'deny') });

function inTree(files, check) {
  const root = folder(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, encode(text)])));
  fs.mkdirSync(join(root, '.git'));
  check(root);
  fs.rmSync(root, { recursive: true });
}

const RUNS = { runs: 40 };

property(
  test,
  'a second run changes nothing, and undo restores every byte, run by run',
  [treeOf(anySkill), fc.array(options, { minLength: 1, maxLength: 2 })],
  (files, runs) =>
    inTree(files, (root) => {
      const states = runs.flatMap((flags) => {
        const before = snapshot(root);
        const { changes } = migrate(root, flags);
        deepStrictEqual(plan(root, flags).changes, []);
        return changes.length > 0 ? before : [];
      });
      for (const state of states.reverse()) {
        undo(root);
        deepStrictEqual(snapshot(root), state);
      }
    }),
  RUNS,
);

property(
  test,
  'git makes of the diff what the writer makes of the plan',
  [treeOf(anySkill), options],
  (files, flags) =>
    inTree(files, (written) =>
      inTree(files, (patched) => {
        const input = encode(renderDiff(migrate(written, flags)));
        if (input.length > 0) execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: patched, input });
        deepStrictEqual(snapshot(patched), snapshot(written));
      }),
    ),
  RUNS,
);

property(
  test,
  'no skill is passed over',
  [treeOf(anySkill), options],
  (files, flags) => inTree(files, (root) => strictEqual(plan(root, flags).skills.length, PLACES.length)),
  RUNS,
);

property(
  test,
  'an ordinary skill fails only for a fault of its own, and keeps all lines but those of our keys',
  [treeOf(ordinarySkill), options],
  (files, flags) =>
    inTree(files, (root) => {
      const { skills, changes } = plan(root, flags);
      for (const { reason } of skills.filter(({ outcome }) => outcome === 'failed'))
        ok(/drops the whole frontmatter|, as /.test(reason), reason);
      const others = (text) => text.replace(OUR_FIELDS, '');
      for (const { before, after } of changes.filter(({ path, before }) => before && path.endsWith('.md')))
        strictEqual(others(after), others(before));
    }),
  RUNS,
);

/** A key that a run may write, with the lines that continue it. */
const OUR_FIELDS =
  /^( *)(?:context|agent|background|disallowed-tools|hooks|"hooks"):.*\r?\n(?:(?:\r?\n)*\1[ -](?!--).*\r?\n)*|^ *# skill-migrate .*\r?\n/gm;

test.run();
