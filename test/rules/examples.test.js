import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { renderSarif } from '../../src/commands/check/format-sarif.ts';
import { renderFinding } from '../../src/commands/check/format-text.ts';
import { RULES } from '../../src/commands/check/rules/index.ts';
import { CLIENTS, SINCE } from '../../src/policy/versions.ts';
import { PLAIN } from '../../src/report/style.ts';
import { build, buildPassing, SECTIONS, TABLE } from './page.js';
import { findingsIn, fix, fixesFor } from './support.js';

for (const example of SECTIONS) {
  const { id } = example;

  test(`${id}: its example is found as the page shows it, and no other fault with it`, () => {
    const root = build(example);
    const findings = findingsIn(root);
    const finding = findings.find(({ rule }) => rule === id);
    assert.ok(finding);
    assert.fixture(renderFinding(finding, root, { style: PLAIN, width: 120 }), example.output);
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

test('the page and the code have the same rules, severities and summaries, in the same order', () => {
  assert.equal(
    TABLE,
    RULES.map(({ id, severity, summary }) => `| [${id}](#${id}) | ${severity} | ${summary} |`),
  );
  assert.equal(
    SECTIONS.map(({ id, prose }) => [id, prose.split('. ', 1)[0]]),
    RULES.map(({ id, summary }) => [id, summary]),
  );
});

test("SARIF has each rule's details from the page, without the links within the page", () => {
  const { rules } = JSON.parse(renderSarif([], '/', '1.0.0')).runs[0].tool.driver;
  assert.equal(
    rules.map(({ shortDescription, fullDescription }) => `${shortDescription.text}. ${fullDescription.text}`),
    SECTIONS.map(({ prose }) => prose.replace(/\[([^\]]+)\]\(#.+?\)/g, '$1')),
  );
});

test('the page names the releases of Claude Code that the code goes by', () => {
  const releasesIn = (rule) => SECTIONS.find(({ id }) => id === rule).prose.match(/\d+\.\d+\.\d+/g);
  assert.equal(releasesIn('older-clients'), [CLIENTS.newest, CLIENTS.oldest]);
  assert.equal(releasesIn('needs-version'), [CLIENTS.oldest, SINCE.pluginFork, SINCE.disallowedTools, SINCE.guard]);
});

test.run();
