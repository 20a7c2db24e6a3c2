import { agent, bash, skill, write } from '../harness.js';
import { AGENT, FORK, forked, gets, getsBash, hooks, made, ran, refused, SKILL } from './parts.js';

const READER = { [AGENT]: agent('a', 'tools: Read') };

export const forks = [
  {
    claim: '`allowed-tools` alone takes Bash away',
    expected: [false, false],
    files: { [SKILL]: skill('allowed-tools: Read, Grep') },
    calls: () => [bash('touch x')],
    check: refused,
  },
  {
    claim: '`allowed-tools` approves its tools in advance, in a fork too',
    expected: [true, true],
    files: forked('tools: Bash', 'allowed-tools: Bash(touch:*)'),
    options: { allow: [] },
    calls: () => [bash('touch x')],
    check: ran,
  },
  {
    claim: "An agent's `tools` approves its tools in advance",
    expected: [false, false],
    files: forked('tools: Bash'),
    options: { allow: [] },
    calls: () => [bash('touch x')],
    check: ran,
  },
  {
    claim: "A fork gets exactly its agent's tools and model",
    expected: [true, true],
    files: forked('tools: Read, Grep, Glob\nmodel: haiku'),
    check: (seen) => seen.run.forked && gets('Read', 'Grep', 'Glob')(seen) && seen.run.model.includes('haiku'),
  },
  {
    claim: 'So does a command that the model invokes with the Skill tool',
    expected: [true, true],
    files: { '.claude/commands/s.md': skill(FORK), ...READER },
    options: { via: 'tool' },
    check: gets('Read'),
  },
  {
    claim: "The skill's `model` beats the agent's",
    expected: [true, true],
    files: forked('tools: Read\nmodel: opus', 'model: haiku'),
    check: ({ run }) => run.model.includes('haiku'),
  },
  {
    claim: "A skill's `model: inherit` beats the agent's too",
    expected: [false, true],
    files: forked('tools: Read\nmodel: haiku', 'model: inherit'),
    check: ({ run }) => !run.model.includes('haiku'),
  },
  {
    claim: "An unforked skill's `model: haiku` is resolved and used when the user types the skill",
    expected: [false, true],
    files: { [SKILL]: skill('model: haiku') },
    check: ({ run }) => run.model.startsWith('claude-haiku'),
  },
  {
    claim: 'And when the model invokes it with the Skill tool',
    expected: [false, false],
    files: { [SKILL]: skill('model: haiku') },
    options: { via: 'tool' },
    check: ({ run }) => run.model.startsWith('claude-haiku'),
  },
  {
    claim: 'A fork can ask the user or enter plan mode',
    expected: [false, false],
    files: forked('tools: Read, AskUserQuestion, EnterPlanMode, ExitPlanMode'),
    check: ({ run }) => run.tools.length > 1,
  },
  {
    claim: "The agent's tools bind the skill's `` !`command` `` lines",
    expected: [false, false],
    files: { [SKILL]: skill(FORK, '!`touch x`'), ...READER },
    check: (seen) => !made('x')(seen),
  },
];

export const failsOpen = [
  { claim: '`agent` without `context: fork`', files: { [SKILL]: skill('agent: a'), ...READER } },
  { claim: '`context: fork` without `agent`', files: { [SKILL]: skill('context: fork\nallowed-tools: Read') } },
  { claim: '`context: Fork`', files: { [SKILL]: skill('context: Fork\nagent: a'), ...READER } },
  { claim: '`agent: Explore`', files: { [SKILL]: skill('context: fork\nagent: Explore') } },
  { claim: 'An agent that does not exist', files: { [SKILL]: skill(FORK) } },
  {
    claim: 'An agent with no `description`',
    files: { [SKILL]: skill(FORK), [AGENT]: '---\nname: a\ntools: Read\n---\nRead.\n' },
  },
  { claim: 'An agent with `allowed-tools` in place of `tools`', files: forked('allowed-tools: Read') },
  { claim: 'An agent with `*` among its tools', files: forked('tools: Read, *') },
  { claim: 'An agent with malformed `hooks`', files: forked('tools: Read\nhooks: 3'), expected: [false, true] },
  {
    claim: 'An agent with `PreToolUse` outside `hooks`',
    files: forked(`tools: Read\nHooks: ${JSON.stringify(hooks('true'))}`),
    expected: [false, true],
  },
  { claim: 'A blank line before the frontmatter', files: { [SKILL]: `\n${skill(FORK)}`, ...READER } },
  { claim: '`---` in a value above `agent`', files: { [SKILL]: skill(`note: a --- b\n${FORK}`), ...READER } },
  { claim: 'An unclosed quote in the frontmatter', files: { [SKILL]: skill(`note: "a\n${FORK}`), ...READER } },
  {
    claim: 'An unquoted `: ` in a value',
    files: { [SKILL]: skill(`note: a: b\n${FORK}`), ...READER },
    expected: [true, false],
  },
  {
    claim: 'A byte order mark',
    files: { [SKILL]: `\uFEFF${skill(FORK)}`, ...READER },
    expected: [true, false],
    changedIn: '2.1.239',
  },
].map((fact) => ({ expected: [true, true], check: getsBash, ...fact }));

export const denyLists = [
  {
    claim: '`disallowed-tools` refuses a call that the user has approved',
    files: { [SKILL]: skill('disallowed-tools: Bash, Write') },
    calls: (root) => [bash('touch x'), write(`${root}/y`)],
    check: refused,
  },
  {
    claim: 'It holds when the agent is missing and the folder untrusted',
    files: { [SKILL]: skill(`${FORK}\ndisallowed-tools: Bash`) },
    options: { trusted: false },
    calls: () => [bash('touch x')],
    check: refused,
  },
  {
    claim: '`mcp__*` in it refuses every MCP tool',
    files: { [SKILL]: skill('disallowed-tools: mcp__*') },
    options: { mcp: { db: ['get'] }, allow: ['mcp__db'] },
    calls: () => [{ name: 'mcp__db__get', input: {} }],
    check: refused,
  },
  {
    claim: 'Denying Edit also denies Write',
    expected: [false, false],
    files: { [SKILL]: skill('disallowed-tools: Edit') },
    calls: (root) => [write(`${root}/x`)],
    check: refused,
  },
].map((fact) => ({ expected: [false, true], changedIn: '2.1.152', ...fact }));
