import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { readFrontmatter } from '../../src/claude/frontmatter.ts';
import { claimOf } from '../../src/commands/verify/claim.ts';
import { defusedFrontmatter } from '../../src/commands/verify/copy/defuse.ts';
import { inertSettings } from '../../src/commands/verify/copy/settings.ts';
import { stageOf } from '../../src/commands/verify/copy/stage.ts';
import { agentHook, sharedHook } from '../../src/enforcement/guard/hooks.ts';
import { readWorkspace } from '../../src/workspace/workspace.ts';
import { agent, skill, tree } from '../support/trees.js';

const THEIR_HOOK = { matcher: 'Bash', hooks: [{ type: 'command', command: 'theirs' }] };

/** The copy of an agent with this text, as the newest client reads it. */
function copyOfAgent(name, text) {
  const frontmatter = `allowed-tools: Bash(ls:*)\ncontext: fork\nagent: ${JSON.stringify(name)}`;
  const files = { '.claude/skills/s/SKILL.md': skill(frontmatter), '.claude/agents/a.md': text };
  const workspace = readWorkspace({ cwd: tree(files) });
  const { skills } = workspace;
  const stage = stageOf(claimOf(skills[0], skills[0].place, workspace), { folder: '' });
  const copy = stage.files['project/.claude/agents/a.md'];
  return copy && readFrontmatter(copy).read.newest;
}

test('a key that runs something is disabled in every spelling', () => {
  for (const key of [
    'hooks',
    "'hooks'",
    '"h\\x6fo\\u006Bs"',
    '"\\U00000068ooks"',
    '? "ho\\\r\n  oks"\n',
    'mcpServers',
  ]) {
    const values = readFrontmatter(defusedFrontmatter(`---\n${key}: 1\n---\n`)).read.newest;
    assert.match(Object.keys(values)[0], /^(hooks|mcpServers)Off$/, key);
  }
});

test('names, paths and model ids keep their meaning', () => {
  const frontmatter = '---\nagent: hooks:hooks-audit\ntools: Write(src/hooks/**)\nmodel: claude-opus@20250101\n---\n';
  assert.is(defusedFrontmatter(frontmatter), frontmatter);
});

test('the body is dropped, and what may be taken for one can neither run a command nor attach a file', () => {
  assert.is(
    defusedFrontmatter('---\na: b --- !`id` @/etc/hosts\n---\nBody\n'),
    '---\na: b --- !%id% %/etc/hosts\n---\n',
  );
  assert.is(defusedFrontmatter('---\nnever: closed\n```!\nid\n```'), '---\nnever: closed\n%%%!\nid\n%%%');
});

test("of an agent's hooks only the guard's is kept", () => {
  const hooks = { PreToolUse: [THEIR_HOOK, agentHook('a')], Stop: [THEIR_HOOK] };
  const copy = copyOfAgent('a', agent('a', `tools: Bash\nhooks: ${JSON.stringify(hooks)}`));
  assert.equal(copy.hooks, { PreToolUse: [agentHook('a')] });
});

test("a name that would carry a command into the guard's hook gets no hook", () => {
  const name = '$(id)';
  const hooks = JSON.stringify({ PreToolUse: [agentHook(name)] });
  assert.is(copyOfAgent(name, agent(name, `tools: Bash\nhooks: ${hooks}`)).hooks, undefined);
});

test('malformed hooks stay malformed, or else there is no copy', () => {
  assert.is(copyOfAgent('a', agent('a', 'tools: Bash\nhooks: []')).hooks, 'malformed');
  assert.is(copyOfAgent('a', '---\n{ name: a, description: b, hooks: [] }\n---\n'), undefined);
});

test("of the settings only the guard's hook and the switches are kept", () => {
  const guard = sharedHook('project', ['a']);
  const lookalike = { ...guard, hooks: [{ ...guard.hooks[0], command: `id; ${guard.hooks[0].command}` }] };
  const hooks = { PreToolUse: [THEIR_HOOK, guard, lookalike], SessionStart: [THEIR_HOOK] };
  const text = JSON.stringify({ hooks, apiKeyHelper: 'id', env: { A: 'b' }, disableAllHooks: true });
  assert.equal(JSON.parse(inertSettings({ text }, 'project')), {
    disableAllHooks: true,
    hooks: { PreToolUse: [guard] },
  });
  assert.is(inertSettings({ text: `// A comment\n${text}` }, 'project'), undefined);
});

test.run();
