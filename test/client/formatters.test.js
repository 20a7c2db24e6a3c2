import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { FORMATTERS } from '../support/formatters.js';
import { bash, exists, migrate, onEachClient, probe, put, read, skill, tree } from './harness.js';

const SKILL = '.claude/skills/s/SKILL.md';

for (const [name, formatter] of Object.entries(FORMATTERS)) {
  onEachClient(test, `after ${name}, a fork keeps its tools and its scope`, async (client) => {
    const root = tree({ [SKILL]: skill('allowed-tools: Read, Bash(git diff:*)') });
    migrate(root);
    for (const path of [SKILL, '.claude/agents/s-sandbox.md']) put(root, { [path]: await formatter(read(root, path)) });
    const { tools, results } = await probe(client, root, 's', { calls: [bash('git diff'), bash('touch x')] });
    assert.equal(tools.toSorted(), ['Bash', 'Read']);
    assert.equal([results[0].isError, exists(root, 'x')], [false, false]);
  });
}

test.run();
