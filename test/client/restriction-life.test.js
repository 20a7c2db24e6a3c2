// How long a restriction lasts, and what it does to children.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { CONFINED, LIST, skillText } from '../guard/wiring.js';
import { call, INTERRUPT, run, signal, startAgent, talk, touch, useSkill } from './conversation.js';
import { agent, folder, guardedProject, onEachHost, onGuardClients, put, wiredProject } from './guarded.js';

const ORCHESTRATOR = [...LIST, 'Agent', 'Bash(sleep:*)'];

for (const below of ['', 'src']) {
  (below ? onGuardClients : onEachHost)(
    test,
    `in /${below}, it lasts through the reply to a question, or until it is released`,
    async (client) => {
      const root = put(guardedProject({ review: { lasts: 'dialogue' } }), { 'src/a': '' });
      const { outcomes } = await talk(client, join(root, below), {
        turns: ['/review {{ask}}', 'yes {{reply}}', '{{after}}', '/review {{again}}', 'release skill', '{{released}}'],
        scripts: {
          ask: ['May I write it? (y/n)'],
          reply: [touch()],
          after: [touch()],
          again: [touch(), 'Shall I?', 'More?'],
          released: [touch()],
        },
      });
      assert.equal(outcomes, { ask: [], reply: ['outside'], after: ['ran'], again: ['outside'], released: ['ran'] });
    },
  );
}

onEachHost(test, 'one that lasts the session survives --resume, and ends with /clear', async (client) => {
  const [root, home] = [wiredProject({ review: CONFINED }), folder()];
  const first = await talk(client, root, { home, turns: ['/review', '{{next}}'], scripts: { next: [touch()] } });
  const second = await talk(client, root, {
    home,
    flags: ['--resume', first.session],
    turns: ['{{resumed}}', '/clear', '{{cleared}}'],
    scripts: { next: [], resumed: [touch()], cleared: [touch()] },
    answer: () => true,
  });
  assert.equal(
    [first.outcomes.next, second.outcomes.resumed, second.outcomes.cleared],
    [['outside'], ['outside'], ['ran']],
  );
  assert.equal(second.prompts, []);
});

onEachHost(test, 'the user is asked before the model binds the session, and a no binds nothing', async (client) => {
  const answers = [false, true];
  const { outcomes, prompts } = await talk(client, wiredProject({ review: CONFINED }), {
    turns: ['{{main}}'],
    scripts: { main: [useSkill('review'), touch(), useSkill('review'), touch()] },
    answer: () => answers.shift(),
  });
  assert.equal(outcomes.main, ['declined', 'ran', 'ran', 'outside']);
  assert.match(prompts[0].decision_reason, '[skill-migrate:start]');
});

onEachHost(test, "an orchestrator's workers keep their tools, and cannot release it", async (client) => {
  const stopped = signal();
  const release = call('SendMessage', { to: 'main', summary: 'Release', message: 'release skill' }, stopped.wait);
  const { outcomes } = await talk(client, guardedProject({ team: { allow: ORCHESTRATOR } }), {
    turns: ['/team {{main}}', stopped.give],
    scripts: {
      main: [startAgent('worker'), startAgent('late', true), 'Started.', touch()],
      worker: [touch()],
      late: [call('ToolSearch', { query: 'select:SendMessage' }), release],
    },
  });
  assert.equal([outcomes.worker, outcomes.main.at(-1)], [['ran'], 'outside']);
});

onEachHost(test, 'under children: list they are bound for life, while the conversation is free', async (client) => {
  const [written, ended] = [signal(), signal()];
  const { outcomes } = await talk(client, guardedProject({ team: { allow: ORCHESTRATOR, children: 'list' } }), {
    turns: ['/team {{main}}', '{{next}}', ended.give, '{{last}}'],
    scripts: {
      main: [startAgent('worker'), startAgent('background', true)],
      worker: [run('git status'), touch(), startAgent('grandchild')],
      grandchild: [touch()],
      background: [touch(written.wait), touch(ended.wait)],
      next: [touch(written.give), startAgent('stranger'), 'Waiting.', touch()],
      stranger: [touch()],
      last: [touch()],
    },
  });
  const { next, ...others } = outcomes;
  assert.equal(others, {
    main: ['ran', 'ran'],
    worker: ['ran', 'outside', 'ran'],
    grandchild: ['outside'],
    background: ['outside', 'outside'],
    stranger: ['ran'],
    last: ['ran'],
  });
  // The last call is in the turn that the background agent's end starts.
  assert.equal(next.filter(Boolean), ['ran', 'ran', 'outside']);
});

onEachHost(test, "a fork to its author's agent is bound, and its caller is not", async (client) => {
  const root = wiredProject({ audit: { forksTo: 'reader', lasts: 'session' } });
  put(root, { '.claude/agents/reader.md': agent('reader', 'tools: Bash') });
  const named = call('Agent', {
    description: 'Work',
    prompt: '{{named}}',
    subagent_type: 'reader',
    run_in_background: false,
  });
  const { outcomes } = await talk(client, root, {
    turns: ['/audit {{typed}}', '{{main}}'],
    scripts: {
      typed: [touch()],
      main: [touch(), useSkill('audit', '{{called}}'), touch(), named],
      called: [touch()],
      named: [touch()],
    },
  });
  assert.equal(outcomes, {
    typed: ['outside'],
    main: ['ran', 'ran', 'ran', 'ran'],
    called: ['outside'],
    named: ['ran'],
  });
});

onEachHost(test, 'a generated agent asks, and binds its children', async (client) => {
  const root = wiredProject({}, { agents: { box: { allow: ORCHESTRATOR, children: 'list' } } });
  put(root, { '.claude/skills/task/SKILL.md': skillText(['context: fork', 'background: false', 'agent: box']) });
  const answers = [true, false];
  const { outcomes, prompts } = await talk(client, root, {
    turns: ['{{main}}'],
    scripts: {
      fork: [run('git status'), touch(), startAgent('child')],
      child: [run('mkdir other')],
      main: [useSkill('task', '{{fork}}'), touch()],
    },
    answer: () => answers.shift(),
  });
  assert.equal(outcomes, { fork: ['ran', 'ran', 'ran'], child: ['declined'], main: ['ran', 'ran'] });
  assert.is(prompts.length, 2);
});

const STOP_ONCE = `grep -q '"stop_hook_active":true' || { echo "Run the checks." >&2; exit 2; }`;
const withStopHook = () =>
  folder({ '.claude/settings.json': { hooks: { Stop: [{ hooks: [{ type: 'command', command: STOP_ONCE }] }] } } });

for (const [what, skill, reply, options = () => ({})] of [
  ['--max-turns cuts its turn short', Array(4).fill(run('pwd')), 'Go on.', () => ({ flags: ['--max-turns', '3'] })],
  ['the reply is a /goal', ['Shall I?'], '/goal Finish it.'],
  ['a Stop hook makes it go on after its question', ['Shall I?', 'Checked.'], 'Yes.', () => ({ home: withStopHook() })],
  ['it is interrupted just after a Stop hook', ['Made.', INTERRUPT], 'Go on.', () => ({ home: withStopHook() })],
  ['it is interrupted after a Stop hook', ['Made.', run('pwd'), INTERRUPT], 'Go on.', () => ({ home: withStopHook() })],
]) {
  onEachHost(test, `a skill stays restricted when ${what}`, async (client) => {
    const { outcomes } = await talk(client, guardedProject({ review: { lasts: 'dialogue' } }), {
      ...options(),
      turns: ['/review {{skill}}', `${reply} {{next}}`],
      scripts: { skill, next: [touch()] },
    });
    assert.equal(outcomes.next, ['outside']);
  });
}

test.run();
