// The user moves a conversation: to the background, to another folder, into a worktree, or back in time.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { commitAll } from '../support/git.js';
import { atTerminal, call, run, signal, startAgent, talk, touch, userAt, useSkill } from './conversation.js';
import {
  exists,
  folder,
  guardedProject,
  guardSkills,
  onEachHost,
  onModClients,
  put,
  skill,
  tree,
  withMod,
} from './guarded.js';
import { canMount, underPolicy } from './managed.js';

/** Refusing needs nobody to answer, so each script runs to its end. */
const TERMS = { allow: ['Read', 'Bash(mkdir:*)'], outside: 'refuse' };
const PROBES = [touch(), run('mkdir done')];

/** Runs `act` at a terminal until the probes have been made, and says whether the unlisted one ran in `place`. */
async function isOpenAfter(client, root, { place = '', ...options }, act) {
  await atTerminal(client, root, options, async (terminal) => {
    await act({ ...terminal, ...userAt(terminal) });
    await terminal.waitUntil(() => exists(root, join(place, 'done')), 'The last call');
  });
  return exists(root, join(place, 'made'));
}

for (const [how, keys] of Object.entries({ '←': ['Left'], '/background': ['/background', 'Enter'] })) {
  onEachHost(test, `a skill stays restricted when ${how} sends its turn to the background`, async (client) => {
    const [root, hasMoved] = [guardedProject({ review: TERMS }), signal()];
    const scripts = { skill: [run('mkdir begun'), run('mkdir waited', hasMoved.wait), ...PROBES] };
    const isOpen = await isOpenAfter(client, root, { scripts }, async ({ say, press, waitUntil }) => {
      await say('/review {{skill}}');
      await waitUntil(() => exists(root, 'begun'), 'The first call');
      for (const key of keys) await press(key);
      await press('');
      hasMoved.give();
    });
    assert.not(isOpen);
  });
}

onEachHost(test, 'a restriction of the session goes with /fork', async (client) => {
  const root = guardedProject({ review: { ...TERMS, lasts: 'session' } });
  const scripts = { skill: ['Bound.'], copy: PROBES };
  const isOpen = await isOpenAfter(client, root, { scripts }, async ({ say, waitFor }) => {
    await say('/review {{skill}}');
    await waitFor(/Bound\./);
    await say('/fork {{copy}}');
  });
  assert.not(isOpen);
});

for (const [what, closing, message, expected] of [
  ['a dialogue goes on', 'Shall I?', 'Yes {{next}}', false],
  ['another skill is restricted', 'Over.', '/other {{next}}', false],
  ["the user's own work is free", 'Over.', 'Work {{next}}', true],
]) {
  onModClients(test, `after /cd into a subfolder, ${what}`, async (client) => {
    const root = put(guardedProject({ review: { ...TERMS, lasts: 'dialogue' }, other: TERMS }), { 'src/a': 'A' });
    const scripts = { skill: [closing], next: PROBES };
    const isOpen = await isOpenAfter(client, root, { scripts, place: 'src' }, async ({ say, waitFor }) => {
      await say('/review {{skill}}');
      await waitFor(/Shall I|Over/);
      await say('/cd src');
      await waitFor(/Moved/);
      await say(message);
    });
    assert.is(isOpen, expected);
  });
}

for (const [what, turns, expected] of [
  ['to a question brings its restriction back', ['/review {{asks}}', 'Yes {{ends}}'], false],
  ['to before a skill that asked nothing leaves the work free', ['Hello {{asks}}', '/review {{ends}}'], true],
]) {
  onModClients(test, `under the mod, a rewind ${what}`, async (client) => {
    const root = guardedProject({ review: { ...TERMS, lasts: 'dialogue' } });
    const scripts = { asks: ['Shall I?'], ends: ['Over.'], again: PROBES };
    const isOpen = await isOpenAfter(withMod(client), root, { scripts }, async ({ say, press, waitFor }) => {
      await say(turns[0]);
      await waitFor(/Shall I/);
      await say(turns[1]);
      await waitFor(/Over\./);
      await say('/rewind');
      for (const key of ['Up', 'Enter', 'Enter', 'C-u']) await press(key);
      await say('No {{again}}');
    });
    assert.is(isOpen, expected);
  });
}

onEachHost(test, 'the second of two skills in one prompt is restricted, and may use its list', async (client) => {
  const [root, home] = [tree({ '.claude/skills/free/SKILL.md': skill('') }), folder()];
  // A personal skill has no hook of its own to fall back on, and one with an alias is listed only under that.
  guardSkills(folder(), join(home, '.claude'), { review: { ...TERMS, alias: 'look' } }, { flags: ['--user'], home });
  const options = { home, scripts: { both: PROBES } };
  assert.not(await isOpenAfter(client, root, options, ({ say }) => say('/free /review {{both}}')));
});

onModClients(
  canMount ? test : test.skip,
  'under managed settings, so is a second skill whose name begins like the first',
  async (client) => {
    const [root, home] = [tree({ '.claude/skills/review/SKILL.md': skill('') }), folder()];
    guardSkills(folder(), join(home, '.claude'), { 'review-pr': TERMS }, { flags: ['--user'], home });
    const path = underPolicy({ 'managed-settings.json': { cleanupPeriodDays: 30 } }, client.path);
    const options = { home, scripts: { both: PROBES } };
    assert.not(await isOpenAfter({ ...client, path }, root, options, ({ say }) => say('/review /review-pr {{both}}')));
  },
);

async function isOpenAfterPlan(client, { below = '', skill = PROBES, meanwhile } = {}) {
  const settings = { showClearContextOnPlanAccept: true, plansDirectory: 'plans' };
  const root = tree({ [join(below, '.claude/settings.json')]: settings });
  guardSkills(root, join(root, '.claude'), { review: TERMS });
  const plan = call('Write', { content: 'Do {{planned}}' }, ({ messages }) => {
    [plan.input.file_path] = JSON.stringify(messages).match(/\/[^ "\\]*\/plans\/[\w-]+\.md/);
  });
  const scripts = {
    planning: [call('EnterPlanMode', {}), plan, call('ExitPlanMode', {})],
    planned: [useSkill('review', '{{skill}}')],
    skill,
    own: PROBES,
  };
  return isOpenAfter(client, root, { scripts, below, place: below }, async (user) => {
    await user.say('{{planning}}');
    await user.choose(/clear context/, '1');
    await meanwhile?.(user, (name) => user.waitUntil(() => exists(root, join(below, name)), name));
  });
}

onEachHost(test, 'a plan that is accepted with a clear context can start a guarded skill', async (client) => {
  assert.not(await isOpenAfterPlan(client));
});

onModClients(test, 'from a subfolder too, a skill that such a plan starts is restricted', async (client) => {
  assert.not(await isOpenAfterPlan(client, { below: 'src' }));
});

onModClients(test, 'from a subfolder, the user can release that skill in the middle of its turn', async (client) => {
  const hasSent = signal();
  const skill = [run('mkdir begun'), run('mkdir waited', hasSent.wait)];
  const meanwhile = async ({ press }, waitForFile) => {
    await waitForFile('begun');
    for (const key of ['release skill {{own}}', 'Enter', '']) await press(key);
    hasSent.give();
  };
  assert.ok(await isOpenAfterPlan(client, { below: 'src', skill, meanwhile }));
});

onEachHost(test, "an agent that ends during a skill's turn leaves the next message free", async (client) => {
  const root = guardedProject({ review: { ...TERMS, allow: [...TERMS.allow, 'Agent'] } });
  const isOver = signal();
  const scripts = {
    skill: [
      startAgent('child', true),
      run('mkdir waited', () => isOver.wait().then(() => sleep(1500))),
      run('pwd'),
      'Over.',
    ],
    child: [run('pwd', isOver.give)],
    own: PROBES,
  };
  const isOpen = await isOpenAfter(client, root, { scripts }, async ({ say, waitFor }) => {
    await say('/review {{skill}}');
    await waitFor(/Over\./);
    await say('Mine {{own}}');
  });
  assert.ok(isOpen);
});

onEachHost(test, 'a skill is restricted under --worktree, and also once that is removed', async (client) => {
  const probes = () => [run('mkdir made-here'), touch()];
  const { outcomes } = await talk(client, commitAll(guardedProject({ review: TERMS })), {
    flags: ['--worktree', 'topic'],
    turns: ['/review {{inside}}', '{{leave}}', '/review {{after}}', '{{own}}'],
    scripts: {
      inside: probes(),
      leave: [call('ExitWorktree', { action: 'remove', discard_changes: true })],
      after: probes(),
      own: [touch()],
    },
  });
  assert.equal(outcomes, { inside: ['ran', 'outside'], leave: ['ran'], after: ['ran', 'outside'], own: ['ran'] });
});

test.run();
