// The guard at a real terminal: the mod's dialog and status line, a No, and /branch.
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { installGuard } from '../guard/wiring.js';
import { atTerminal, call, run, touch, userAt } from './conversation.js';
import { exists, folder, onEachHost, onModClients, wiredProject, withMod } from './guarded.js';

const WRITE_PROMPT = /Write\(\w+\)[^❯]*Outside the list[^❯]*Yes\s+allows[^❯]*Do you want to create/;
const STATUS = /review is restricted; "release skill" ends it/;

for (const columns of [80, 120]) {
  onModClients(test, `at ${columns} columns, the mod offers each choice apart, and names the skill`, async (client) => {
    const root = wiredProject({ review: { lasts: 'dialogue' } });
    const write = call('Write', { file_path: join(root, 'note'), content: 'a' });
    const scripts = {
      skill: [run('mkdir a'), run('mkdir b'), touch(), touch(), run('rmdir a'), write, 'Shall I go on?'],
      later: [run('rmdir b'), run('rm made'), 'All done.'],
    };
    await atTerminal(
      withMod(client),
      root,
      { scripts, columns, approved: 'Bash(mkdir:*),Bash(rm:*)' },
      async (terminal) => {
        const { say, choose } = userAt(terminal);
        await say('/review {{skill}}');
        await choose(
          /mkdir a[^❯]*❯ 1\. Yes, this call\s+2\. Yes, Bash\(mkdir:\*\) for the rest of the conversation/,
          '2',
        );
        await choose(/Bash: touch made[^❯]*❯ 1/, '1');
        // The guard remembers the yes. Claude Code has no rule for the command, and asks by itself.
        await choose(/Do you want to proceed/, '1');
        await choose(/Bash: rmdir a[\s\S]*4\. No/, '4');
        await choose(WRITE_PROMPT, '1');
        await terminal.waitFor(new RegExp(`Shall I go on\\?[^]*${STATUS.source}`));
        await say('Yes {{later}}');
        await choose(/Bash: rmdir b[^❯]*❯ 1\. Yes, and end the restriction/, 'Enter');
        await terminal.waitFor(/All done/);
        assert.not.match(terminal.screen(), STATUS);
      },
    );
    assert.equal(
      ['a', 'b', 'made', 'note'].filter((name) => exists(root, name)),
      ['a', 'note'],
    );
  });
}

onModClients(test, '"release skill" works in the text field of the dialog', async (client) => {
  const root = wiredProject({ review: {} });
  const scripts = { skill: [run('mkdir a'), run('mkdir b'), 'Made.'] };
  await atTerminal(withMod(client), root, { scripts }, async (terminal) => {
    const { say, choose } = userAt(terminal);
    await say('/review {{skill}}');
    await choose(/5\. Type something/, '5');
    await choose(/❯ 5/, 'Release skill.');
    await choose(/Release skill\./, 'Enter');
    await terminal.waitFor(/Made\./);
  });
  assert.ok(exists(root, 'b'));
});

onEachHost(test, 'a restriction goes on after Esc at its prompt, and into a branch', async (client) => {
  const root = wiredProject({ review: {}, strict: { lasts: 'session' } });
  // A second guard hears the same answers.
  const home = folder();
  installGuard(join(home, '.claude'), 'home', { skills: { personal: {} } });
  const write = call('Write', { file_path: join(root, 'a'), content: 'a' });
  const scripts = { skill: [touch()], next: [write, 'Made.'], branch: [run('mkdir b')], strict: ['Bound.'] };
  await atTerminal(client, root, { scripts, home, approved: 'Bash' }, async (terminal) => {
    const { say, choose } = userAt(terminal);
    await say('/review {{skill}}');
    await choose(/"review": no rule covers `touch made`/, 'Escape');
    await say('Carry on without it. {{next}}');
    await choose(WRITE_PROMPT, '1');
    await terminal.waitFor(/Made\./);
    await say('/strict {{strict}}');
    await terminal.waitFor(/Bound\./);
    await say('/branch');
    await terminal.waitFor(/Branched/);
    await say('{{branch}}');
    await terminal.waitFor(/"strict": no rule covers `mkdir b`/);
  });
  assert.equal(
    ['made', 'a', 'b'].filter((name) => exists(root, name)),
    ['a'],
  );
});

test.run();
