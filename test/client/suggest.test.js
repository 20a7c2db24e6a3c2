// Transcripts that the client itself wrote, through `suggest --from-history` and a migration, and back into the client.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { call, run, startAgent, talk, useSkill } from './conversation.js';
import {
  cli,
  exists,
  folder,
  migrate,
  OLDEST,
  onEachClient,
  onGuardClients,
  skill,
  snapshot,
  tree,
} from './guarded.js';

const TOKEN = 'tok9f3Xq81zLm';
const FROM_HISTORY = ['suggest', '--from-history', '--yes', '--format', 'json'];
const task = (frontmatter) => skill(frontmatter, 'Do the usual for $ARGUMENTS.');

function suggest(root, home, args = FROM_HISTORY) {
  const { status, stdout, stderr } = cli(root, args, { home });
  assert.is(status, 0, stderr);
  const { skills, history } = JSON.parse(stdout);
  return { output: stdout + stderr, history, byName: Object.fromEntries(skills.map((each) => [each.name, each])) };
}

onGuardClients(
  test,
  'typed, called, forked and plugin skills and a bare command keep what they did, and lose the rest',
  async (client) => {
    const root = tree({
      '.claude/skills/typed/SKILL.md': task('allowed-tools: Read, Bash'),
      '.claude/skills/typed/scripts/stamp.sh': 'echo stamped\n',
      '.claude/skills/called/SKILL.md': task('name: alias'),
      '.claude/skills/forked/SKILL.md': task('allowed-tools: Read, Bash\ncontext: fork\nbackground: false'),
      '.claude/commands/bare.md': 'Do the usual for $ARGUMENTS.\n',
      'kit/.claude-plugin/plugin.json': { name: 'kit' },
      'kit/skills/notes/SKILL.md': task('allowed-tools: Read'),
    });
    const home = folder();
    const usual = {
      typed: [run(`touch a-${TOKEN}`), run(`sh ${root}/.claude/skills/typed/scripts/stamp.sh --key=${TOKEN}`)],
      called: [run(`API_TOKEN=${TOKEN} mkdir -p b`), call('Write', { file_path: join(root, 'c'), content: TOKEN })],
      forked: [run(`git config user.name ${TOKEN}`)],
      notes: [run(`cp c d-${TOKEN}`)],
      bare: [run('git stash list')],
    };
    const session = (last) => ({
      home,
      flags: ['--plugin-dir', join(root, 'kit')],
      turns: ['/typed {{typed}}', '{{main}}', '/forked {{forked}}', '/kit:notes {{notes}}', '/bare {{bare}}'],
      scripts: {
        main: [useSkill('alias', '{{called}}')],
        ...Object.fromEntries(Object.entries(usual).map(([name, calls]) => [name, [...calls, ...last]])),
      },
    });
    const first = await talk(client, root, session([]));
    assert.equal([...new Set(Object.values(first.outcomes).flat())], ['ran']);

    const { byName, output, history } = suggest(root, home);

    assert.equal(byName.typed.suggested, ['Bash(touch:*)', 'Bash(sh ${CLAUDE_SKILL_DIR}/scripts/stamp.sh:*)']);
    assert.equal(byName.alias.suggested, ['Read', 'Grep', 'Glob', 'Bash(API_TOKEN=* mkdir:*)', 'Write']);
    assert.equal(byName.forked.suggested, ['Bash(git config:*)']);
    assert.equal(byName.notes.suggested, ['Bash(cp:*)']);
    assert.equal(
      Object.values(byName).map(({ runs }) => runs),
      [1, 1, 1, 1, 1],
    );
    assert.equal([history.skippedRecords, history.unknownFormats], [0, []]);
    migrate(root, [], { home });
    const written = [join(root, '.claude'), join(root, 'kit'), join(home, '.local')].map((each) => snapshot(each));
    assert.not.match(output + JSON.stringify(written), TOKEN);

    // Unattended, a prompt from the guard would refuse the call.
    const { outcomes } = await talk(client, root, session([run('ln -s c other')]));
    for (const [name, calls] of Object.entries(usual))
      assert.equal(outcomes[name], [...calls.map(() => 'ran'), 'outside'], name);
    assert.not.ok(exists(root, 'other'));
    assert.equal(
      Object.values(suggest(root, home).byName).flatMap(({ suggested }) => suggested),
      [],
    );
  },
);

onGuardClients(test, "a yes at the guard counts; a no, an agent's call and a copied session do not", async (client) => {
  const root = tree({ '.claude/skills/tidy/SKILL.md': task('allowed-tools: Read, Agent') });
  const home = folder();
  migrate(root, ['--strategy', 'guard'], { home });
  const { session, outcomes } = await talk(client, root, {
    home,
    turns: ['/tidy {{tidy}}', '{{after}}'],
    scripts: {
      tidy: [run('touch yes'), run('mkdir no'), run('cp missing failed'), startAgent('child')],
      child: [run('ln -s yes link')],
      after: [run('rm link')],
    },
    answer: ({ input }) => input.command !== 'mkdir no',
  });
  assert.equal([outcomes.child, outcomes.after], [['ran'], ['ran']]);
  await talk(client, root, {
    home,
    turns: ['Go on.'],
    scripts: { tidy: [], after: [] },
    flags: ['--resume', session, '--fork-session'],
  });

  const { byName, history } = suggest(root, home);
  assert.is(history.transcripts, 3);
  assert.is(byName.tidy.runs, 1);
  assert.equal(byName.tidy.evidence, [
    { rule: 'Bash(touch:*)', source: 'history', calls: 1 },
    { rule: 'Bash(cp:*)', source: 'history', calls: 1 },
  ]);
});

onGuardClients(test, 'the client approves the commands of a narrowed skill, and loads its ! lines', async (client) => {
  const fenced = (...commands) => `Run these for $ARGUMENTS:\n\n\`\`\`bash\n${commands.join('\n')}\n\`\`\``;
  const commands = ['sh "${CLAUDE_SKILL_DIR}/scripts/a.sh" --all', '${CLAUDE_SKILL_DIR}/scripts/a.sh', 'git tag -l'];
  const root = tree({
    '.claude/skills/plain/SKILL.md': skill('allowed-tools: Bash', fenced(...commands)),
    '.claude/skills/plain/scripts/a.sh': 'echo done\n',
    '.claude/skills/loads/SKILL.md': skill(
      'allowed-tools: Bash',
      `!\`touch $(echo loaded)\`\n\n${fenced('git tag -l')}`,
    ),
  });
  const own = join(root, '.claude/skills/plain');
  chmodSync(join(own, 'scripts/a.sh'), 0o755);
  const { byName } = suggest(root, folder(), ['suggest', '--yes', '--format', 'json']);
  assert.ok(byName.plain.narrowed && byName.loads.narrowed);

  const { outcomes } = await talk(client, root, {
    approved: 'Read',
    flags: ['--permission-mode', 'default'],
    turns: ['/plain {{plain}}', '/loads'],
    scripts: { plain: [...commands, 'python3 -c 1'].map((each) => run(each.replace('${CLAUDE_SKILL_DIR}', own))) },
  });
  assert.equal(outcomes.plain.slice(0, -1), ['ran', 'ran', 'ran']);
  assert.match(outcomes.plain.at(-1), /approval/);
  assert.ok(exists(root, 'loaded'));
});

onEachClient(test, 'a transcript that records no decisions is named, and none other', async (client) => {
  const root = tree({ '.claude/skills/tidy/SKILL.md': task('allowed-tools: Read') });
  const home = folder();
  await talk(client, root, { home, turns: ['/tidy {{tidy}}'], scripts: { tidy: [run('touch made')] } });
  const { output, byName } = suggest(root, home);
  const isOld = client.version === OLDEST;
  assert.is(output.includes(`Unknown format: the transcripts of Claude Code ${client.version}`), isOld);
  assert.equal(byName.tidy.suggested, isOld ? [] : ['Bash(touch:*)']);
});

test.run();
