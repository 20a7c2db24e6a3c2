// Orders in everyday words, which keep a skill from a fork without being reported.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { outcomesOf, plan, project } from '../support/plans.js';
import { fence } from './support.js';

const READING = 'Read, Grep, Glob';

function outcomeOf(list, body) {
  const result = plan(project(`allowed-tools: ${list}`, body));
  assert.not.ok(result.findings.some(({ rule }) => rule === 'tool-unlisted'));
  return outcomesOf(result).s;
}

// [the tools of which any one is enough, the bodies]
const NEED_A_TOOL = [
  [
    ['Edit', 'Write'],
    [
      'Rename $ARGUMENTS across the codebase.',
      'Update the README to match $ARGUMENTS.',
      'Refactor $ARGUMENTS for readability.',
      'Replace every var in $ARGUMENTS with const.',
      'Find the unused imports in $ARGUMENTS and remove them.',
      'Bump the version in package.json to $ARGUMENTS.',
      'Add docstrings to every function in $ARGUMENTS.',
      'Add a summary table to the README.',
      'Convert $ARGUMENTS to TypeScript.',
      'Clean up $ARGUMENTS.',
      'Update the argument parser for $ARGUMENTS.',
    ],
  ],
  [['Write'], ['Create a React component named $ARGUMENTS.']],
  [['Bash', 'Bash(npx prettier:*)'], ['Format $ARGUMENTS with prettier.']],
  [
    ['Bash', 'Bash(npm run:*)'],
    ['Check that the project compiles.', 'Make sure the tests pass.', 'Build the project.', 'Lint $ARGUMENTS.'],
  ],
  [['WebFetch', 'Bash', 'Bash(curl:*)'], ['Summarise the page at the URL $ARGUMENTS.']],
  [
    ['WebFetch', 'Bash', 'Bash(gh:*)'],
    ['Review pull request $ARGUMENTS.', 'Summarise issue #$ARGUMENTS.'],
  ],
];
for (const [tools, bodies] of NEED_A_TOOL) {
  for (const body of bodies) {
    test(`${JSON.stringify(body)} is forked only with ${tools.join(' or ')}`, () => {
      assert.is(outcomeOf(READING, body), 'guarded');
      for (const tool of tools) assert.is(outcomeOf(`${READING}, ${tool}`, body), 'forked', tool);
    });
  }
}

const NEED_THE_CONVERSATION = [
  'Explain the error above.',
  '# Explain an error\n\nExplain the above error.',
  'Summarise the above.',
  'Translate the previous message into French.',
  'Compare the attached screenshot with the component $ARGUMENTS and list the differences.',
  'Find the source of the log I pasted.',
];
for (const body of NEED_THE_CONVERSATION) {
  test(`${JSON.stringify(body)} is guarded for the conversation`, () => {
    const [{ outcome, reason }] = plan(project(`allowed-tools: ${READING}`, body)).skills;
    assert.is(outcome, 'guarded');
    assert.match(reason, 'needs the conversation');
  });
}

const ONLY_READ = [
  'Summarise the file.',
  'Review $ARGUMENTS. Add a summary table to your report.',
  'Review $ARGUMENTS. Add each function to the report.',
  'Review $ARGUMENTS. Format the output as a list.',
  'Review $ARGUMENTS. Sort the findings by severity, and remove duplicates from the results.',
  'Review $ARGUMENTS for naming, format and style. Do not rename anything.',
  'Review $ARGUMENTS and write a code review.',
  'Review $ARGUMENTS.\n\n**Format**: one line each.',
  'Build a list of the functions in $ARGUMENTS.',
  'Explain the issue in $ARGUMENTS.',
  '- Names are short.\n\nReview $ARGUMENTS by the rules above (see above).',
  `Review $ARGUMENTS.\n\n${fence('js', 'eval(input)')}\n\nReport whatever is like the code above.`,
  'Quote the last message in $ARGUMENTS.',
];
for (const body of ONLY_READ) {
  test(`${JSON.stringify(body)} is forked with the tools for reading`, () => {
    assert.is(outcomeOf(READING, body), 'forked');
  });
}

test.run();
