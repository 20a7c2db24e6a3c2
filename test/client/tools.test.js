// A tool that we have not classed is missing from every deny list, so a release that brings one must fail here.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { KNOWN_TOOLS, RETIRED_TOOLS, TOOL_ALIASES } from '../../src/policy/tools.ts';
import { ancestors } from '../../src/text/paths.ts';
import { exists, migrate, NEWEST, onEachClient, probe, skill, tree } from './harness.js';

const SKILL = '.claude/skills/s/SKILL.md';
const OPTIONAL_TOOLS = {
  CLAUDE_CODE_ENABLE_TASKS: '1',
  CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
  CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1',
  CLAUDE_CODE_USE_POWERSHELL_TOOL: '1',
};
const isClassed = (tool) => [KNOWN_TOOLS, TOOL_ALIASES, RETIRED_TOOLS].some((names) => names.has(tool));
const newest = { since: NEWEST };

onEachClient(
  test,
  'every tool on offer is classed',
  async (client) => {
    const { tools } = await probe(client, tree({ [SKILL]: skill('') }), 's', { env: OPTIONAL_TOOLS });
    assert.ok(tools.length > 20);
    assert.equal(
      tools.filter((tool) => !isClassed(tool)),
      [],
    );
  },
  newest,
);

onEachClient(
  test,
  'so is every tool that the package declares, as some are offered only with an account',
  (client) => {
    const types = 'sdk-tools.d.ts';
    const source = readFileSync(
      join(
        ancestors(client.path).find((folder) => exists(folder, types)),
        types,
      ),
      'utf8',
    );
    const declared = [...source.matchAll(/^export interface (?:File)?(\w+)Input\b/gm)].map(([, name]) => name);
    assert.ok(declared.length > 30);
    assert.equal(
      declared.filter((name) => name !== 'Mcp' && !isClassed(name) && !isClassed(`${name}Tool`)),
      [],
    );
  },
  newest,
);

onEachClient(
  test,
  'a deny list refuses the minor tools too',
  async (client) => {
    const root = tree({ [SKILL]: skill('allowed-tools: Read') });
    migrate(root, ['--strategy', 'deny']);
    const calls = [
      { name: 'ScheduleWakeup', input: { delaySeconds: 60, reason: 'Again', prompt: 'Again', noop: false } },
      { name: 'CronList', input: {} },
    ];
    const { results } = await probe(client, root, 's', { calls });
    assert.match(results[0].text, /denied/);
    assert.not.match(results[1].text, /denied/);
  },
  newest,
);

onEachClient(
  test,
  'an agent starts without the retired tools that it lists',
  async (client) => {
    const root = tree({
      [SKILL]: skill('context: fork\nagent: a'),
      '.claude/agents/a.md': skill(`name: a\ntools: Read, ${[...RETIRED_TOOLS.keys()].join(', ')}`),
    });
    assert.equal((await probe(client, root, 's')).tools, ['Read']);
  },
  newest,
);

test.run();
