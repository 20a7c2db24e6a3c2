// Where two restrictions meet: skills and agents of one name in a project and the home, and callers with other terms.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { audit } from '../support/plugins.js';
import { run, talk, useSkill } from './conversation.js';
import {
  agent,
  cli,
  edit,
  folder,
  guardedProject,
  guardSkills,
  migrate,
  onEachHost,
  onGuardClients,
  put,
  skill,
  tree,
  wiredProject,
} from './guarded.js';

const touching = (...names) => names.map((name) => `Bash(touch ${name})`);
const touches = (...names) => names.map((name) => run(`touch ${name}`));

function homeWith(skills) {
  const home = folder();
  guardSkills(folder(), join(home, '.claude'), skills, { flags: ['--user'], home });
  return home;
}

function scaffold(cwd, home, file, ...flags) {
  const args = ['new', 'scout', '--description', 'Scouts', '--tools', `Bash(touch ${file})`, '--yes', ...flags];
  assert.is(cli(cwd, args, { home }).status, 0);
}

onEachHost(test, 'a skill that Claude loads gains nothing from the list of its namesake', async (client) => {
  const home = homeWith({ review: { allow: touching('both', 'home') } });
  edit(home, '.claude/skills/review/SKILL.md', 'allowed-tools', 'user-invocable: true\nallowed-tools');
  const root = guardedProject({ review: { allow: touching('both', 'project') } });
  const scripts = {
    typed: touches('home', 'project'),
    loads: [useSkill('review', '{{loaded}}')],
    loaded: touches('both', 'project'),
  };
  const turns = ['/review {{typed}}', 'release skill', '{{loads}}'];
  const { outcomes } = await talk(client, root, { home, scripts, turns });
  assert.equal(outcomes, { typed: ['ran', 'outside'], loads: ['ran'], loaded: ['ran', 'outside'] });
});

for (const [what, files, flags = []] of [
  ['a command of its name', { '.claude/commands/review.md': 'Hidden. $ARGUMENTS\n' }],
  ['a namesake for certain files', { '.claude/skills/review/SKILL.md': skill('paths:\n  - "src/**"') }],
  ['a namesake that is not loaded', { '.claude/skills/review/SKILL.md': skill('') }, ['--setting-sources', 'project']],
]) {
  onEachHost(test, `a project's skill is restricted though the home has ${what}`, async (client) => {
    // With hooks of its own it gets no hook of ours, which would bind it in any case.
    const hooks = 'hooks: {Stop: [{hooks: [{type: command, command: "true"}]}]}';
    const root = tree({
      '.claude/skills/review/SKILL.md': skill(`allowed-tools: Bash(touch a)\n${hooks}`, 'Do $ARGUMENTS'),
    });
    migrate(root);
    const options = { home: folder(files), flags, scripts: { s: touches('a', 'b') }, turns: ['/review {{s}}'] };
    assert.equal((await talk(client, root, options)).outcomes.s, ['ran', 'outside']);
  });
}

for (const [paths, winner] of [
  ['["src/**"]', 'project'],
  ['"**/**"', 'user'],
]) {
  onGuardClients(
    test,
    `under a personal namesake with paths: ${paths}, audit lists both and calls neither confined`,
    async (client) => {
      const home = folder({ '.claude/skills/review/SKILL.md': skill(`paths: ${paths}`, 'Of the user.') });
      const root = tree({ '.claude/skills/review/SKILL.md': skill('allowed-tools: Read', 'Of the project.') });
      migrate(root, ['--strategy', 'fork']);
      const { requests } = await talk(client, root, { home, scripts: {}, turns: ['/review'] });
      assert.is(/Of the (user|project)\./.exec(JSON.stringify(requests))[1], winner);
      const listed = audit(root, home).skills.map(({ source, confined }) => `${source} ${confined}`);
      assert.equal(listed.toSorted(), ['project false', 'user false']);
    },
  );
}

onEachHost(
  test,
  "a hidden personal skill keeps the project's from being typed, and nothing is bound",
  async (client) => {
    const home = folder({ '.claude/skills/review/SKILL.md': skill('user-invocable: false') });
    const root = guardedProject({ review: { allow: touching('a') } });
    const scripts = { typed: touches('b'), next: touches('b') };
    const { outcomes } = await talk(client, root, { home, scripts, turns: ['/review {{typed}}', '{{next}}'] });
    assert.equal(outcomes, { typed: [], next: ['ran'] });
  },
);

onGuardClients(test, "audit says so when a project's agent takes the place of a personal skill's", async (client) => {
  const [home, plain] = [folder(), tree({})];
  const rival = tree({ '.claude/agents/scout.md': agent('scout', 'tools: Bash') });
  const inner = join(rival, 'inner');
  execFileSync('git', ['init', '--quiet', inner]);
  scaffold(plain, home, 'a', '--skill', '--user');
  const resultIn = async (root) => {
    const { outcomes } = await talk(client, root, { home, scripts: { s: touches('b') }, turns: ['/scout {{s}}'] });
    return [audit(root, home).skills[0].confined, outcomes.s];
  };
  assert.equal(
    [await resultIn(plain), await resultIn(rival), await resultIn(inner)],
    [
      [true, ['outside']],
      [false, ['ran']],
      [true, ['outside']],
    ],
  );
});

onGuardClients(test, "from a subfolder, a personal agent's scopes do not bind the project's agent", async (client) => {
  const [home, root] = [folder(), tree({})];
  scaffold(root, home, 'project', '--skill');
  scaffold(folder(), home, 'home', '--user');
  mkdirSync(join(root, 'sub'));
  const scripts = { s: touches('project', 'home') };
  const { outcomes } = await talk(client, join(root, 'sub'), { home, scripts, turns: ['/scout {{s}}'] });
  assert.equal(outcomes.s, ['ran', 'outside']);
});

onEachHost(test, 'an observed skill stops nothing by loading a guide', async (client) => {
  const root = guardedProject({
    trial: { allow: ['Skill'], outside: 'log' },
    guide: { allow: ['Read'], when: 'typed' },
  });
  const scripts = { trial: [useSkill('guide', '{{both}}')], both: touches('a') };
  const { outcomes } = await talk(client, root, { scripts, turns: ['/trial {{trial}}'] });
  assert.equal(outcomes.both, ['ran']);
});

onEachHost(test, 'under "refuse", a skill that is called leaves its caller the tools that it lists', async (client) => {
  const root = put(tree({ '.claude/skill-migrate.yaml': { outside: 'refuse', strategy: 'guard' } }), {
    '.claude/skills/outer/SKILL.md': skill(
      'allowed-tools: Skill(inner), Bash(touch a)',
      'Invoke the /inner skill. $ARGUMENTS',
    ),
    '.claude/skills/inner/SKILL.md': skill('allowed-tools: Read', 'Read it. $ARGUMENTS'),
  });
  migrate(root);
  const scripts = { outer: [useSkill('inner', '{{inner}}')], inner: touches('a', 'b') };
  const { outcomes } = await talk(client, root, { scripts, turns: ['/outer {{outer}}'] });
  assert.equal(outcomes.inner, ['ran', 'outside']);
});

for (const [what, personal, project] of [
  ['an alias', { 'my-review': { alias: 'review', allow: touching('a', 'b') } }, { review: { allow: touching('a') } }],
  ['a confinement', { review: { allow: touching('a') } }, { review: { allow: touching('a', 'b'), confined: true } }],
]) {
  onEachHost(test, `a namesake with ${what} does not widen the skill that runs`, async (client) => {
    const scripts = { typed: touches('a', 'b'), loads: [useSkill('review', '{{loaded}}')], loaded: touches('a', 'b') };
    const turns = ['/review {{typed}}', 'release skill', '{{loads}}'];
    const { outcomes } = await talk(client, wiredProject(project), { home: homeWith(personal), scripts, turns });
    assert.equal(outcomes, { typed: ['ran', 'outside'], loads: ['ran'], loaded: ['ran', 'outside'] });
  });
}

onEachHost(test, 'skills that both places have still pool their lists when one calls the other', async (client) => {
  const skills = (more) => ({
    outer: { allow: ['Skill', ...touching('a', more)] },
    inner: { allow: touching('b', more) },
  });
  const scripts = {
    loads: [useSkill('outer', '{{outer}}')],
    outer: [useSkill('inner', '{{inner}}')],
    inner: touches('a', 'b', 'project'),
  };
  const options = { home: homeWith(skills('home')), scripts, turns: ['{{loads}}'] };
  const { outcomes } = await talk(client, guardedProject(skills('project')), options);
  assert.equal(outcomes.inner, ['ran', 'ran', 'outside']);
});

onEachHost(test, "a personal agent's scopes bind a project's guarded skill that forks to it", async (client) => {
  const home = folder();
  scaffold(folder(), home, 'a', '--user');
  const routing = 'context: fork\nagent: scout\nbackground: false';
  const root = tree({
    '.claude/skills/s/SKILL.md': skill(`allowed-tools: Bash(touch *)\n${routing}`, 'Do $ARGUMENTS'),
  });
  migrate(root, ['--strategy', 'guard'], { home });
  const { outcomes } = await talk(client, root, { home, scripts: { s: touches('a', 'b') }, turns: ['/s {{s}}'] });
  assert.equal([audit(root, home).skills[0].tools.allowed, outcomes.s], [touching('a'), ['ran', 'outside']]);
});

test.run();
