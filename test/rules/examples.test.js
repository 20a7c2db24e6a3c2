import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { RULES } from '../../src/commands/check/rules/index.ts';
import { build, buildPassing } from './examples.js';
import { PAGE, withCurrentRules } from './page.js';
import { findingsIn, fix, fixesFor } from './support.js';

for (const { id, example } of RULES) {
  test(`${id}: its example is found, and no other fault with it`, () => {
    const findings = findingsIn(build(example));
    assert.ok(findings.some(({ rule }) => rule === id));
    assert.equal(
      findings.filter(({ rule, severity }) => rule !== id && severity !== 'info'),
      [],
    );
  });

  test(`${id}: its passing example has neither this finding nor any fault`, () => {
    const findings = findingsIn(buildPassing(example));
    assert.equal(
      findings.filter(({ rule, severity }) => rule === id || severity !== 'info'),
      [],
    );
  });

  test(`${id}: a repair of its example, if there is one, is complete`, () => {
    const root = build(example);
    const { findings, changes } = fix(root);
    const isFixable = findings.some(({ fixable }) => fixable);
    assert.is(changes.length > 0, isFixable);
    assert.is(
      findingsIn(root).some(({ rule }) => rule === id),
      !isFixable,
    );
    assert.equal(fixesFor(root).changes, []);
  });
}

test('every rule is in the list, under the name of its file', () => {
  const files = readdirSync(new URL('../../src/commands/check/rules', import.meta.url)).filter(
    (file) => file !== 'index.ts',
  );
  assert.equal(RULES.map(({ id }) => `${id}.ts`).sort(), files.sort());
});

test('docs/rules.md shows the rules as they are', () => {
  const page = readFileSync(PAGE, 'utf8');
  assert.fixture(page, withCurrentRules(page), 'Out of step. Run: npx tsx test/rules/page.js');
});

test.run();
