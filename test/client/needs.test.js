// The migration warns of a need exactly where the real client, under the guard, stops the call.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, run, talk } from './conversation.js';
import { exists, migrate, onEachHost, onGuardClients, skill, tree } from './guarded.js';

const write = (file) => (root) => call('Write', { file_path: join(root, file), content: 'new\n' });
const monitor = () =>
  call('Monitor', { command: 'touch made', description: 'Watch', timeout_ms: 1000, persistent: false });

// [list, order, the call that carries it out, whether the list allows it]
const CASES = {
  within: ['Edit(docs/**)', 'Write `docs/api/a.md`.', write('docs/api/a.md'), true],
  deeper: ['Edit(docs/**)', 'Write `site/docs/a.md`.', write('site/docs/a.md'), false],
  braces: ['Edit(docs/*.{md,txt})', 'Write `docs/b.md`.', write('docs/b.md'), false],
  anywhere: ['Edit(*.md)', 'Write `site/docs/c.md`.', write('site/docs/c.md'), true],
  monitor: ['Bash(touch:*)', 'Use the Monitor tool.', monitor, true],
  redirect: ['Bash(date:*)', 'Run `date -u > out.txt`.', () => run('date -u > out.txt'), false],
};

onGuardClients(test, 'a need is reported if and only if its call is stopped', async (client) => {
  const cases = Object.entries(CASES);
  const root = tree(
    Object.fromEntries(
      cases.map(([name, [list, order]]) => [
        `.claude/skills/${name}/SKILL.md`,
        skill(`allowed-tools: Read, ${list}`, `${order} $ARGUMENTS`),
      ]),
    ),
  );
  const { findings } = migrate(root, ['--strategy', 'guard']);
  const { outcomes } = await talk(client, root, {
    turns: cases.map(([name]) => `/${name} {{${name}}}`),
    scripts: Object.fromEntries(cases.map(([name, [, , callIn]]) => [name, [callIn(root)]])),
  });
  for (const [name, [, , , isAllowed]] of cases) {
    const isReported = findings.some(({ rule, path }) => rule === 'tool-unlisted' && path.includes(`/${name}/`));
    assert.equal([isReported, ...outcomes[name]], isAllowed ? [false, 'ran'] : [true, 'outside'], name);
  }
});

onEachHost(test, 'a Japanese task that lists only a scope is forked, and can still read a file', async (client) => {
  const body = 'CONTRIBUTING.md を読み、その規則に照らして変更の内容を短く要約する。 $ARGUMENTS';
  const root = tree({
    '.claude/skills/s/SKILL.md': skill('allowed-tools: Bash(git log:*)\nargument-hint: file', body),
    'CONTRIBUTING.md': 'Be brief.',
  });
  assert.is(migrate(root).skills[0].outcome, 'forked');
  const { outcomes } = await talk(client, root, {
    turns: ['/s {{s}}'],
    scripts: { s: [call('Read', { file_path: join(root, 'CONTRIBUTING.md') }), run('touch made')] },
  });
  assert.equal([outcomes.s[0], exists(root, 'made')], ['ran', false]);
});

test.run();
