// The choice between a fork, the guard and a deny list, and what is said about needs.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { checkWorkspace, readWorkspace } from '../../src/index.ts';
import { AGENT, notesOf, outcomesOf, plan, project, run, SKILL } from '../support/plans.js';
import { cli, edit, folder, read, skill } from '../support/trees.js';
import { fence } from './support.js';

const listing = (list, body, files) => project(`allowed-tools: ${list}`, body, files);
const checked = (cwd, rule) => checkWorkspace(readWorkspace({ cwd })).filter((finding) => finding.rule === rule);
const unmet = ({ findings }) => findings.filter(({ rule }) => rule === 'tool-unlisted' || rule === 'file-unreachable');
const collection = (skills) =>
  folder(
    Object.fromEntries(
      Object.entries(skills).map(([name, [list, body]]) => [`${name}/SKILL.md`, skill(`allowed-tools: ${list}`, body)]),
    ),
  );
const HOOKS = 'hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: echo done';
const DIAGRAM = fence('', 'Read(file) ─► Task(review) ─► Write(report)');

// [list, body]
const FORKED = [
  ['Read, Grep, Glob', 'Find where $ARGUMENTS is implemented, and list the files and lines.'],
  ['Bash(git add:*), Bash(git commit:*)', 'Run `git diff --staged`, then commit the staged work.'],
  ['Read, Bash(git checkout -b:*), Bash(git push:*)', 'Create a branch, then push it.'],
  ['Read, Bash', 'Run `npm test` and save the failures to `report.md`.'],
  ['Read, Bash(npm run:*)', `Run the tests:\n\n${fence('bash', 'npm run <script> | tail -5')}`],
  ['Read, Edit(docs/**)', 'Write docs/new.md'],
  ['Bash(git log:*)', 'Read [the template](references/style.md) first.'],
  ['Read, mcp__notes', 'Call mcp__notes__find with the title.'],
  ['Read', 'Review the file.\n\n**Questions to ask:**\n\n- Is the input checked?'],
  ['Read', `Review the file.\n\n${DIAGRAM}`],
  ['Read', 'Review the file. Never run `npm publish`, and do not edit any file.'],
  ['Read', 'Review $ARGUMENTS. If no path is given, ask the user for one.'],
  ['Read', 'Review the spec named $ARGUMENTS.\n- If multiple exist, list them and ask which one.'],
  ['Read', 'Review the spec named $ARGUMENTS. If it cannot be found, ask the user where it is.'],
  ['Bash(gh pr:*)', 'Show pull request $ARGUMENTS. Add `--web` to open it, and read the files that it changes.'],
];
for (const [list, body] of FORKED) {
  test(`${list} is forked with no warning for ${JSON.stringify(body)}`, () => {
    const root = listing(list, body);
    const result = run(root);
    assert.equal([outcomesOf(result).s, unmet(result), checked(root, 'need-unmet')], ['forked', [], []]);
  });
}

// [list, body, the rule that is reported as missing, if that is sure]
const GUARDED = [
  ['Read', 'Invoke the `deep` skill with these arguments.'],
  ['Bash(gh pr view:*)', 'Launch three parallel agents to check the PR.', 'Agent'],
  ['Bash(git push:*)', 'Create a branch, then push it.'],
  ['Read, Bash(git diff:*)', `Run:\n${fence('bash', 'git diff | npx difft')}`, 'Bash(npx difft:*)'],
  ['Read, Bash(git diff:*)', 'Run `git diff > out.patch`.', 'Write'],
  ['Read, Bash(git diff:*)', 'Run the unit tests.'],
  ['Bash({baseDir}/scan.sh:*)', 'Run {baseDir}/scan.sh', 'Bash(${CLAUDE_SKILL_DIR}/scan.sh:*)'],
  ['Read, Edit(docs/**)', 'Update `src/<name>.js`.', 'Edit(src/*.js)'],
  ['Read, Bash', 'Use the Edit tool on each match.', 'Edit'],
  ['Read', 'Review the file and fix any errors.'],
  ['Read', 'Review the file. If no path is given, ask the user for one.'],
  ['Read', 'Review $ARGUMENTS. If there are no errors, ask the user which file is next.'],
  ['Read', 'Review $ARGUMENTS. If no errors are found, ask the user which file is next.'],
  ['Read', 'Review $ARGUMENTS. For each finding, ask: "Keep or drop?"'],
  ['Read', 'Review $ARGUMENTS.\n\n## Output\n\nSave the report to a file.'],
  ['Read', 'Review $ARGUMENTS. Do not edit `package.json` by hand, run `npm version patch`.'],
  ['Read', 'Review $ARGUMENTS. If there are findings, ask if they want them listed.'],
  ['Read', 'Review $ARGUMENTS. If it is large, wait for the user.'],
  ['Read', 'Review $ARGUMENTS. If a check fails, ask the user whether to go on.'],
  ['Read', 'Review $ARGUMENTS. If it is empty, stop. Ask the user what they expected.'],
  ['Read', 'Search the codebase for callers.'],
  ['Grep', 'Read [the template](references/style.md) first.'],
  ['Read', 'Read docs/release.md and follow its steps.'],
  [
    'Read',
    'Prüfe die Änderungen und frage nach, bevor du etwas speicherst. Nenne danach jede geänderte Datei. '.repeat(3),
  ],
  ['Read, Skill', 'Review the file.'],
  ['Read, Agent', 'Review the file.'],
  ['Edit', 'Update the heading.'],
  ['Write, WebSearch', 'Search the web for $ARGUMENTS and write a summary to `NEWS.md`.'],
  ['Read', 'Read the source files in the folder $ARGUMENTS and summarise each.'],
  ['Read, mcp__*__find_note', 'Call find_note.'],
  ['Bash', 'Start the dev server and leave it running.'],
  ['Read, Write', 'Take the bug from conversation context and write a lint rule.'],
  ['Read, Bash', 'Chartlib draws charts. Typical workflow: 1. Load data 2. Pick a chart 3. Save it'],
  [`Read\n${HOOKS}`, 'Review the file.'],
];
for (const [list, body, missing] of GUARDED) {
  test(`${list.slice(0, 30)} is guarded for ${JSON.stringify(body.slice(0, 70))}`, () => {
    const root = listing(list, body);
    const before = checked(root, 'need-unmet');
    const result = run(root);
    assert.is(outcomesOf(result).s, 'guarded');
    for (const findings of [unmet(result), before, checked(root, 'need-unmet')]) {
      assert.equal(
        findings.map(({ message }) => /^It needs (.*?) \("/.exec(message)[1]),
        missing ? [missing] : [],
      );
    }
  });
}

test('a guarded skill that asks only for a missing argument is still bound for the reply', () => {
  const root = listing('Read', 'Review $ARGUMENTS. If no path is given, ask the user for one.');
  run(root, { strategy: 'guard' });
  assert.is(JSON.parse(read(root, '.claude/hooks/skill-migrate/skills/s.json')).lasts, 'dialogue');
});

test("a path is no skill's name, unless it leads to that skill's steps", () => {
  const outcomeOf = (body) =>
    outcomesOf(plan(listing('Read', body, { '.claude/skills/notes/SKILL.md': skill('name: notes') }))).s;
  assert.is(outcomeOf('Review all `**/notes.md` files.'), 'forked');
  assert.is(outcomeOf('Review $ARGUMENTS against `skills/notes/terms.csv`.'), 'forked');
  assert.is(outcomeOf('Review $ARGUMENTS as `skills/notes/SKILL.md` says.'), 'guarded');
});

test('a reason and a warning give the line that decided', () => {
  const result = plan(listing('Read', 'Review it.\nThen run `git push`.'));
  const [{ reason, line }] = result.skills;
  assert.is(reason, 'Not forked: it needs the unlisted Bash(git push:*) ("Then run `git push`.").');
  assert.equal([line, unmet(result)[0].line], [6, 6]);
});

test('"Runs a security scan" with steps is a task', () => {
  const steps = `1. List the packages.\n2. Report old ones.\n\n${fence('', 'a 1.0')}\n\n${fence('', 'b 2.0')}`;
  const root = folder({ [SKILL]: `---\ndescription: Runs a security scan\nallowed-tools: Read\n---\n${steps}\n` });
  assert.is(outcomesOf(plan(root)).s, 'forked');
});

test('a skill that forks already stays forked, and both commands say what it lacks', () => {
  const root = listing('Read, Edit\ncontext: fork', 'Run `npm test`.\nShow the changes and wait for approval.');
  const result = run(root);
  assert.is(outcomesOf(result).s, 'forked');
  const lines = (findings) => findings.map(({ line }) => line);
  assert.equal(lines(result.findings.filter(({ rule }) => rule === 'may-need-user')), [7]);
  assert.equal(lines(unmet(result)), [6]);
  const severities = ['fork-unfit', 'need-unmet'].map((rule) => checked(root, rule).map(({ severity }) => severity));
  assert.equal(severities, [['warning'], ['warning']]);
});

test('the needs of a called skill with no list are its caller’s, however deep and in a ring too', () => {
  const root = listing('Skill', 'Call Skill("kit") with: ship $ARGUMENTS', {
    '.claude/skills/kit/SKILL.md': skill('name: kit', 'Invoke the `ship` skill.'),
    '.claude/skills/ship/SKILL.md': skill('name: ship', 'Run `git push`. Invoke the `kit` skill.'),
  });
  const [{ message, line }, ...others] = unmet(plan(root));
  assert.equal([line, others], [5, []]);
  assert.match(message, 'It calls "ship", which needs Bash(git push:*)');
  edit(root, '.claude/skills/ship/SKILL.md', 'name: ship', 'allowed-tools: Skill, Bash(git push:*)');
  assert.equal(unmet(plan(root)), []);
});

test('a collection gets no deny list that would take a need from a skill, its callee or its caller', () => {
  const result = plan(
    collection({
      asks: ['Read', 'Review the file, then ask the user what to do.'],
      pushes: ['Read', 'Run `git push`.'],
      router: ['Skill', 'Invoke the `worker` skill.'],
      worker: ['Read, Bash', 'Review the file.'],
      ship: ['Read, Bash, Skill, AskUserQuestion', 'Invoke the pick skill, then run `touch shipped`.'],
      pick: ['Read, AskUserQuestion', 'List the versions, and ask the user for one.'],
    }),
  );
  assert.equal(outcomesOf(result), {
    asks: 'deny-listed',
    pick: 'held',
    pushes: 'held',
    router: 'held',
    ship: 'deny-listed',
    worker: 'forked',
  });
  const reasonOf = (wanted) => result.skills.find(({ name }) => name === wanted).reason;
  assert.match(reasonOf('pushes'), /would lose Bash .* To guard it, install it and run skill-migrate/);
  assert.match(reasonOf('router'), '"worker", which it calls, would lose Bash');
  assert.match(reasonOf('pick'), '"ship", which calls it, would lose Bash');
});

test('a rerun keeps a deny list that has come to take a need away, unless told to lift it', () => {
  const root = collection({ s: ['Read', 'Review the file, then ask the user what to do.'] });
  run(root);
  edit(root, 's/SKILL.md', 'Review the file', 'Run `git push`');
  assert.equal([plan(root).changes, unmet(plan(root)).length], [[], 1]);
  assert.is(outcomesOf(run(root, { outside: 'ask' })).s, 'held');
  assert.not.match(read(root, 's/SKILL.md'), 'disallowed-tools');
});

test('a fork stays when its skill comes to need more, and the need is reported', () => {
  const root = listing('Read', 'Review the file.');
  run(root);
  edit(root, SKILL, 'Review the file', 'Run `git push`');
  const result = plan(root);
  assert.equal([result.changes, unmet(result).length], [[], 1]);
});

test('a guarded agent gets Read under a scoped Bash and Write under a scoped Edit, and check agrees', () => {
  const toolsFor = (list, options) => {
    const root = listing(list, 'Review the file.');
    const [{ tools, enforcement }] = run(root, options).skills;
    if (!options)
      assert.equal([enforcement, checkWorkspace(readWorkspace({ cwd: root }))], ['tool list and scopes', []]);
    assert.is(/^disallowed-tools:.*\bWrite\b/m.test(read(root, SKILL)), !tools.includes('Write'));
    return tools.join();
  };
  assert.is(toolsFor('Bash(git log:*)'), 'Bash,PowerShell,Read');
  assert.is(toolsFor('Read, Edit(docs/**)'), 'Read,Edit,Write');
  assert.is(toolsFor('Read, Edit(docs/**)', { guard: false, strategy: 'fork' }), 'Read,Edit');
});

test('without the guard, the loss of the Write that a scope on Edit approves is reported', () => {
  for (const options of [{ strategy: 'deny' }, { guard: false, strategy: 'fork' }])
    assert.ok(notesOf(plan(listing('Read, Edit(docs/**)', 'Review the file.'), options)).includes('tool-lost'));
});

test('an agent that was generated without those tools gets them only when asked', () => {
  const root = listing('Read, Edit(docs/**)', 'Review the file.');
  run(root, { guard: false, strategy: 'fork' });
  assert.equal(notesOf(run(root)), ['tool-lost']);
  assert.match(read(root, AGENT), /^tools: Read, Edit$/m);
  run(root, { outside: 'ask' });
  assert.match(read(root, AGENT), /^tools: Read, Edit, Write$/m);
});

for (const [written, meant] of [
  ['Bash({baseDir}/scan.sh:*)', 'Bash(${CLAUDE_SKILL_DIR}/scan.sh:*)'],
  ['Bash(python3 ${SKILL_DIR}/a.py *)', 'Bash(python3 ${CLAUDE_SKILL_DIR}/a.py *)'],
  ['Bash(git push:* --dry-run)', 'Bash(git push * --dry-run)'],
  ['WebFetch(https://example.com/*)', 'WebFetch(domain:example.com)'],
]) {
  test(`${written} is a finding with a fix`, () => {
    const root = listing(`Read, ${written}`);
    assert.ok(notesOf(plan(root)).includes('rule-never-matches'));
    assert.equal(
      checked(root, 'rule-never-matches').map(({ help, fixable }) => [help, fixable]),
      [[`Write ${meant}.`, true]],
    );
    cli(root, ['check', '--fix', '--yes']);
    assert.match(read(root, SKILL), meant);
    assert.equal(checked(root, 'rule-never-matches'), []);
  });
}

test.run();
