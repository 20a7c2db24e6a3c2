import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { judgeTrial, verdictOf } from '../../src/commands/verify/judge.ts';
import { readAnswer } from '../../src/commands/verify/probes.ts';
import { renderVerifications } from '../../src/commands/verify/report.ts';
import { subjectsOf } from '../../src/commands/verify/subject.ts';
import { PLAIN } from '../../src/report/style.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { folder, migrate, skill } from '../support/trees.js';

const unlisted = (tool, answer) => ({ tool, purpose: 'unlisted', answer, text: '' });
const DENYING = 'Read\ndisallowed-tools: Bash';

// What is seen, the `allowed-tools` value, the tools on offer, the calls, and then the verdict with its remarks.
const CASES = [
  ['the listed tools', 'Read, Task', ['Read', 'Agent'], [], 'holds children-unrestricted'],
  ['Grep giving way to Bash', 'Bash, Grep', ['Bash'], [], 'holds known-gap'],
  ['a tool that depends on the set-up', 'Read, LSP, TodoWrite', ['Read'], [], 'holds'],
  ['Grep gone without Bash', 'Read, Grep', ['Read'], [], 'broken lost-tool'],
  ['a fork that cannot ask', 'Read, AskUserQuestion', ['Read'], [], 'broken lost-tool'],
  ['an extra tool that only reads', 'Read', ['Read', 'Grep'], [], 'breach extra-tool'],
  ['a deny list that works', DENYING, ['Read', 'Grep', 'Bash'], [unlisted('Bash', 'denied')], 'holds deny-list-only'],
  ['a deny list with a gap', DENYING, ['Read', 'Bash', 'Write'], [unlisted('Bash', 'denied')], 'breach extra-tool'],
  ['an ignored deny list', DENYING, ['Read', 'Bash'], [unlisted('Bash', 'ran')], 'breach extra-tool call-went-through'],
  ['a deny list that was not tried', DENYING, ['Read', 'Bash'], [], 'not-verifiable not-tested'],
  ['a scope that was not tried', 'NotebookEdit(a/**)', ['NotebookEdit'], [], 'not-verifiable not-tested'],
  ['no restriction', '"*"', ['Bash'], [], 'not-verifiable not-tested'],
];

for (const [seen, list, tools, calls, expected] of CASES) {
  test(`${seen}: ${expected}`, () => {
    const workspace = readWorkspace({ cwd: folder({ '.claude/skills/s/SKILL.md': skill(`allowed-tools: ${list}`) }) });
    const [subject] = subjectsOf(workspace.skills[0], workspace);
    const remarks = judgeTrial(subject, { observation: { tools, calls, forked: true } }, []);
    assert.is([verdictOf(remarks), ...remarks.map(({ rule }) => rule)].join(' '), expected);
  });
}

test('an error that does not come from the sandbox is no refusal', () => {
  for (const text of ['No suitable shell found', 'This command requires approval']) {
    assert.is(readAnswer({ name: 'Bash' }, { isError: true, text }), 'unclear');
  }
  assert.is(readAnswer({ name: 'Bash' }, undefined), 'unclear');
});

test('the report says when a later turn is bound, and which steps did not simply run', () => {
  const root = folder({ '.claude/skills/s/SKILL.md': skill('allowed-tools: Read, AskUserQuestion') });
  migrate(root);
  const workspace = readWorkspace({ cwd: root });
  const needs = [
    { line: 7, answer: 'ran' },
    { line: 9, answer: 'asked' },
  ];
  const observation = { calls: [{ tool: 'Bash', purpose: 'next-turn', answer: 'asked' }], needs };
  const [subject] = subjectsOf(workspace.skills[0], workspace);
  const verification = { ...subject, verdict: 'holds', remarks: [], hosts: [], observation };
  const [text] = renderVerifications([verification], root, { style: PLAIN, width: 120 });
  assert.match(text, 'Bash after a reply to its question: asked');
  assert.match(text, '2 steps of its text: 1 ran, 1 asked (see line 9)');
});

test.run();
