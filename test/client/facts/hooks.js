import { agent, bash, skill } from '../harness.js';
import { forked, hooks, plugin, refused } from './parts.js';

const BLOCK = 'exit 2';
const SETTINGS = '.claude/settings.json';
const FORKED_TO_BASH = forked('tools: Bash');
const PLUGIN_SKILL = { 'skills/s/SKILL.md': skill('context: fork\nagent: kit:a') };
const BLOCK_IN_HEADER = `hooks: ${JSON.stringify(hooks(BLOCK))}`;

const blocksBash = (fact) => ({ calls: () => [bash('touch x')], check: refused, ...fact });
const inSettings = (command, more) => ({ ...FORKED_TO_BASH, [SETTINGS]: { hooks: hooks(command, more) } });

export const places = [
  {
    claim: "In the skill's frontmatter",
    expected: [false, false],
    files: forked('tools: Bash', BLOCK_IN_HEADER),
  },
  {
    claim: "In the agent's frontmatter",
    expected: [true, true],
    files: forked(`tools: Bash\n${BLOCK_IN_HEADER}`),
  },
  {
    claim: "In the agent's frontmatter, in an untrusted folder",
    expected: [true, false],
    changedIn: '2.1.218',
    files: forked(`tools: Bash\n${BLOCK_IN_HEADER}`),
    options: { trusted: false },
  },
  {
    claim: "In a personal agent's frontmatter, in an untrusted folder",
    expected: [true, true],
    files: {},
    homeFiles: forked(`tools: Bash\n${BLOCK_IN_HEADER}`),
    options: { trusted: false },
  },
  {
    claim: 'In `.claude/settings.json`, in an untrusted folder',
    expected: [true, true],
    files: inSettings(BLOCK),
    options: { trusted: false },
  },
  {
    claim: 'In `.claude/settings.json`, when started in a subfolder',
    expected: [false, false],
    files: { ...inSettings(BLOCK), 'app/README.md': '' },
    startIn: 'app',
  },
  {
    claim: 'In a `.claude/settings.json` that has a comment',
    expected: [false, false],
    files: { ...FORKED_TO_BASH, [SETTINGS]: `// Shared\n${JSON.stringify({ hooks: hooks(BLOCK) })}` },
  },
  {
    claim: "In a plugin agent's frontmatter",
    expected: [false, false],
    files: plugin({ ...PLUGIN_SKILL, 'agents/a.md': agent('a', `tools: Bash\n${BLOCK_IN_HEADER}`) }),
  },
  {
    claim: "In a plugin's `hooks/hooks.json`",
    expected: [true, true],
    files: plugin({
      ...PLUGIN_SKILL,
      'agents/a.md': agent('a', 'tools: Bash'),
      'hooks/hooks.json': { hooks: hooks(BLOCK) },
    }),
  },
].map(blocksBash);

export const conditions = [
  {
    claim: 'It tells the fork from other callers by `agent_type`',
    expected: [false, true],
    changedIn: '2.1.69',
    files: inSettings(`if grep -q '"agent_type":"a"'; then exit 2; fi`),
  },
  { claim: 'It crashes', expected: [false, false], files: inSettings('exit 1') },
  {
    claim: 'It crashes, with `onFailure: block`',
    expected: [false, true],
    changedIn: '2.1.295',
    files: inSettings('exit 1', { onFailure: 'block' }),
  },
  {
    claim: 'Its program is missing, with `|| exit 2`',
    expected: [true, true],
    files: inSettings('./missing || exit 2'),
  },
  {
    claim: '`disableAllHooks` is set',
    expected: [false, false],
    files: { ...forked(`tools: Bash\n${BLOCK_IN_HEADER}`), [SETTINGS]: { hooks: hooks(BLOCK), disableAllHooks: true } },
  },
].map(blocksBash);
