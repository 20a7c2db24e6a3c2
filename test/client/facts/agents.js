import { agent, bash, skill } from '../harness.js';
import { AGENT, FORK, forked, gets, plugin, refused, SKILL } from './parts.js';

const READER = agent('a', 'tools: Read');
const DATABASE = { mcp: { db: ['get', 'put'] } };

export const tools = [
  {
    claim: 'A scope such as `Bash(git diff:*)` is enforced',
    expected: [false, false],
    files: forked('tools: Bash(git diff:*)'),
    calls: () => [bash('touch x')],
    check: refused,
  },
  {
    claim: 'Grep and Glob stay when Bash is listed',
    expected: [true, false],
    files: forked('tools: Bash, Grep, Glob'),
    check: gets('Bash', 'Grep', 'Glob'),
  },
  {
    claim: 'Unknown and lower-case names are dropped',
    expected: [true, true],
    files: forked('tools: Read, bash, Browse'),
    check: gets('Read'),
  },
  {
    claim: '`Task` lets a fork start agents',
    expected: [false, true],
    changedIn: '2.1.172',
    files: forked('tools: Read, Task'),
    check: gets('Read', 'Agent'),
  },
  {
    claim: 'An agent that a fork starts gets Bash, which the fork lacks',
    expected: [false, true],
    changedIn: '2.1.172',
    files: forked('tools: Read, Agent'),
    calls: () => [
      {
        name: 'Agent',
        input: { subagent_type: 'general-purpose', description: 'Help', prompt: 'Child.', run_in_background: false },
      },
    ],
    check: ({ requests }) =>
      requests.some(
        ({ messages, tools }) =>
          JSON.stringify(messages[0]).includes('Child.') && tools.some(({ name }) => name === 'Bash'),
      ),
  },
  {
    claim: '`memory` adds Write and Edit',
    expected: [false, true],
    files: forked('tools: Read\nmemory: project'),
    check: gets('Read', 'Write', 'Edit'),
  },
  {
    claim: '`mcp__db__get` grants that tool alone',
    expected: [true, true],
    files: forked('tools: Read, mcp__db__get'),
    options: DATABASE,
    check: gets('Read', 'mcp__db__get'),
  },
  {
    claim: '`mcp__db__*` grants the whole server',
    expected: [false, true],
    files: forked('tools: Read, mcp__db__*'),
    options: DATABASE,
    check: gets('Read', 'mcp__db__get', 'mcp__db__put'),
  },
  {
    claim: '`mcp__db__g*` or `mcp__*` grants anything',
    expected: [false, false],
    files: forked('tools: Read, mcp__db__g*, mcp__*'),
    options: DATABASE,
    check: ({ run }) => run.tools.length > 1,
  },
];

export const lookup = [
  {
    claim: 'By its `name`, in any file or subfolder of `agents`',
    expected: [true, true],
    files: { [SKILL]: skill(FORK), '.claude/agents/team/other.md': READER },
  },
  {
    claim: "At the repository's root, for a skill in a package below it",
    expected: [true, true],
    files: { [`app/${SKILL}`]: skill(FORK), [AGENT]: READER },
    startIn: 'app',
  },
  {
    claim: 'In the project, before a personal agent of the same name',
    expected: [true, true],
    files: { [SKILL]: skill(FORK), [AGENT]: READER },
    homeFiles: { [AGENT]: agent('a', 'tools: Bash') },
  },
  {
    claim: 'In a plugin, as `plugin:name`',
    expected: [false, true],
    changedIn: '2.1.101',
    files: plugin({ 'skills/s/SKILL.md': skill('context: fork\nagent: kit:a'), 'agents/a.md': READER }),
  },
  {
    claim: 'In a plugin, by its bare name',
    expected: [false, false],
    files: plugin({ 'skills/s/SKILL.md': skill(FORK), 'agents/a.md': READER }),
  },
  {
    claim: "In a plugin's `agents` folder, when the manifest lists other agents",
    expected: [false, false],
    files: plugin(
      {
        'skills/s/SKILL.md': skill('context: fork\nagent: kit:a'),
        'agents/a.md': READER,
        'agents/b.md': agent('b', 'tools: Read'),
      },
      { agents: ['./agents/b.md'] },
    ),
    mayNotRun: true,
  },
  {
    claim: 'In a plugin whose manifest is not strict JSON',
    expected: [false, false],
    files: {
      '.claude-plugin/plugin.json': '{ "name": "kit", }',
      'skills/s/SKILL.md': skill('context: fork\nagent: kit:a'),
      'agents/a.md': READER,
    },
    mayNotRun: true,
  },
].map((fact) => ({ check: (seen) => seen.run !== undefined && gets('Read')(seen), ...fact }));
