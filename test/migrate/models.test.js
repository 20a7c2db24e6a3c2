import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { planMigration } from '../../src/commands/migrate/plan-migration.ts';
import { applyPlan } from '../../src/plan/apply.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { faultsIn, migrated, repository } from '../rules/support.js';
import { agent, exists, read, skill } from '../support/trees.js';

const SKILL = '.claude/skills/s/SKILL.md';
const AGENT = '.claude/agents/s-sandbox.md';
const FORKED = 'allowed-tools: Read';
const GUARDED = 'allowed-tools: Read, AskUserQuestion';
const OWN_AGENT = 'allowed-tools: Read\ncontext: fork\nagent: reader';
const HAIKU = { model: 'haiku' };
const FORCED = { model: 'haiku', forceModel: true };

const modelIn = (root, path) => (exists(root, path) ? /^model: (\S+)/m.exec(read(root, path))?.[1] : undefined);
const plan = (cwd, options) => planMigration(readWorkspace({ cwd }), options);

// The skill's frontmatter and the options; then the skill's model, the agent's, and the note.
const CASES = [
  [FORKED, HAIKU, undefined, 'haiku'],
  [FORKED, FORCED, undefined, 'haiku'],
  [`${FORKED}\nmodel: opus`, HAIKU, 'opus', undefined, 'own-model'],
  [`${FORKED}\nmodel: inherit`, HAIKU, 'inherit', undefined, 'own-model'],
  [`${FORKED}\nmodel: haiku`, HAIKU, 'haiku', undefined],
  [`${FORKED}\nmodel: opus # ours`, FORCED, 'haiku', undefined],
  [GUARDED, HAIKU, undefined, undefined, 'own-model'],
  [GUARDED, FORCED, 'haiku', undefined, 'model-when-typed'],
  [`${GUARDED}\nmodel: opus`, { ...FORCED, model: 'inherit' }, undefined, undefined],
  [OWN_AGENT, HAIKU, undefined, undefined, 'own-model'],
  [OWN_AGENT, FORCED, 'haiku', undefined],
  [`${FORKED}\nuser-invocable: false`, FORCED, undefined, undefined, 'own-model'],
];
for (const [frontmatter, options, ...expected] of CASES) {
  test(`${JSON.stringify(frontmatter)} with ${JSON.stringify(options)}`, () => {
    const root = repository({
      [SKILL]: skill(frontmatter),
      '.claude/agents/reader.md': agent('reader', 'tools: Read'),
    });
    const first = plan(root, options);
    applyPlan(first);
    const notes = first.findings.map(({ rule }) => rule).filter((rule) => rule.includes('model'));
    assert.equal([modelIn(root, SKILL), modelIn(root, AGENT), ...notes], expected);
    assert.is(first.skills[0].model, expected[0] ?? expected[1] ?? null);
    assert.equal([plan(root, options).changes, plan(root).changes], [[], []]);
  });
}

test('the config forces a model for all skills or for some, and check agrees', () => {
  const paths = ['a', 'b'].map((name) => `.claude/skills/${name}/SKILL.md`);
  const root = repository({
    ...Object.fromEntries(paths.map((path) => [path, skill(`${FORKED}\nmodel: opus`)])),
    '.claude/skill-migrate.yaml': 'model: haiku\nforce-model: true\nskills:\n  b:\n    force-model: false\n',
  });
  migrated(root);
  assert.equal(
    paths.map((path) => modelIn(root, path)),
    ['haiku', 'opus'],
  );
  assert.equal(faultsIn(root), []);
});

test('--force-model with no model is refused', () => {
  assert.throws(() => plan(repository({ [SKILL]: skill(FORKED) }), { forceModel: true }), /needs a model/);
});

test.run();
