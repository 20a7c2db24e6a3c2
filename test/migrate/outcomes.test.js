import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { ACTING_TOOLS } from '../../src/claude/tools.ts';
import { notesOf, plan, project, run, SKILL } from '../support/plans.js';
import { agent, read } from '../support/trees.js';

const READ = 'allowed-tools: Read';
const READER = { '.claude/agents/reader.md': agent('reader', 'tools: Read, Bash') };
const EXAMPLES = ['a', 'b', 'c', 'd'].map((word) => `## ${word}\n\n\`\`\`\nwidget ${word}\n\`\`\`\n`).join('\n');

// [what, frontmatter, body, outcome under auto, under fork, under deny]
const TABLE = [
  ['a task', READ, undefined, 'forked', 'forked', 'deny-listed'],
  ['broken frontmatter', `${READ}\nname: 'it's'`, undefined, 'failed', 'failed', 'failed'],
  ['a key that hides another', `${READ}\n[agent]: x`, undefined, 'failed', 'failed', 'failed'],
  ['a star', 'allowed-tools: *', undefined, 'unchanged', 'unchanged', 'unchanged'],
  ['every tool', `allowed-tools: ${ACTING_TOOLS}, mcp__*`, undefined, 'unchanged', 'unchanged', 'unchanged'],
  ['an empty list', 'allowed-tools: []', undefined, 'held', 'held', 'held'],
  ['no known tool', 'allowed-tools: read, grep', undefined, 'held', 'held', 'held'],
  ['background knowledge', `${READ}\nuser-invocable: no`, undefined, 'held', 'forked', 'held'],
  ['knowledge for some files', `${READ}\npaths: src/**`, undefined, 'held', 'forked', 'held'],
  ['a generated file', READ, '<!-- Generated from s.tmpl. Do not edit. -->', 'held', 'forked', 'held'],
  ['Agent and a question', 'allowed-tools: Agent, AskUserQuestion', undefined, 'held', 'forked', 'held'],
  ['a question tool', `${READ}, AskUserQuestion`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['plan mode', `${READ}, ExitPlanMode`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['only optional tools', 'allowed-tools: TodoWrite', undefined, 'deny-listed', 'forked', 'deny-listed'],
  [
    'a fork with only optional tools',
    'allowed-tools: TodoWrite\ncontext: fork',
    undefined,
    'deny-listed',
    'forked',
    'deny-listed',
  ],
  ['another context', `${READ}\ncontext: inherit`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['a context that is a map', `${READ}\ncontext:\n  files: 3`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['its own agent', `${READ}\ncontext: fork\nagent: reader`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['malformed hooks', `${READ}\nhooks: [x]`, undefined, 'deny-listed', 'forked', 'deny-listed'],
  ['the default agent', `${READ}\ncontext: fork\nagent: general-purpose`, undefined, 'forked', 'forked', 'deny-listed'],
  ['a fork that asks', `${READ}, AskUserQuestion\ncontext: fork`, undefined, 'forked', 'forked', 'deny-listed'],
  [
    'maxims',
    READ,
    'Always name things well. Prefer small files.\n- Never nest.\n- Avoid flags.',
    'held',
    'forked',
    'held',
  ],
  [
    'a tight agent of its own',
    `${READ}, Bash\ncontext: fork\nagent: reader`,
    undefined,
    'deny-listed',
    'deny-listed',
    'deny-listed',
  ],
  ['a run of examples', READ, EXAMPLES, 'held', 'forked', 'held'],
];
for (const [what, frontmatter, body, ...expected] of TABLE) {
  test(`the outcomes for ${what}`, () => {
    const outcomes = ['auto', 'fork', 'deny'].map((strategy) => {
      const root = project(frontmatter, body, READER);
      const before = read(root, SKILL);
      const [{ outcome }] = run(root, { strategy }).skills;
      assert.is(read(root, SKILL) !== before, outcome === 'forked' || outcome === 'deny-listed');
      assert.is(read(root, '.claude/agents/reader.md'), READER['.claude/agents/reader.md']);
      return outcome;
    });
    assert.equal(outcomes, expected);
  });
}

const WORDING = {
  'deny-listed': [
    'Draft the notes. Ask the user which version to tag.',
    'Enter plan mode and draft a design.',
    'Show the plan and wait for approval.',
    'Confirm the target branch with the user.',
    'Do not proceed without explicit approval.',
    'If it is ready, ask: "May I write the file?"',
    'Summarize the conversation in five lines.',
    'Turn what we discussed into a ticket.',
  ],
  warned: [
    'If no path is given:\n\n- Ask the user for one.',
    'If the path is missing, ask the user for it.',
    'Ask for clarification when the goal is unclear.',
  ],
  forked: [
    'Never ask the user; pick the safest default.',
    "Don't wait for confirmation.",
    'List the questions that users ask most.',
    'Count the words in each conversation log under logs/.',
    `Check $ARGUMENTS.\n\n${EXAMPLES}`,
    `## Step 1: Build\n\n## Step 2: Compare\n\n${EXAMPLES}`,
  ],
};
for (const [expected, bodies] of Object.entries(WORDING)) {
  for (const body of bodies) {
    test(`${JSON.stringify(body.slice(0, 60))} is ${expected}`, () => {
      const result = plan(project(READ, body));
      assert.is(notesOf(result).includes('may-need-user') ? 'warned' : result.skills[0].outcome, expected);
    });
  }
}

test('a reason quotes the line that decided', () => {
  const [{ reason, line }] = plan(project(READ, 'Draft it.\nThen ask the user for a title.')).skills;
  assert.is(reason, 'Not forked: it asks the user ("Then ask the user for a title.").');
  assert.is(line, 6);
});

test('a skill that calls itself a guide is held, unless it sets a task', () => {
  const outcome = (body) =>
    plan(project(`${READ}\ndescription: Naming conventions of our API`, body)).skills[0].outcome;
  assert.is(outcome('- Paths are plural.\n- Ids are opaque.'), 'held');
  assert.is(outcome('Check every route against these rules.'), 'forked');
});

test('a skill that only routes to others is not forked', () => {
  const body = 'Invoke the matching skill from the table.';
  assert.is(plan(project(`${READ}, Skill`, body)).skills[0].outcome, 'deny-listed');
});

test.run();
