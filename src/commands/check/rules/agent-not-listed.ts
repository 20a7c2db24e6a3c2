import path from 'node:path';
import { whyNotLoaded } from '../../../claude/agents.ts';
import { relativePath } from '../../../text/paths.ts';
import { placeOf } from '../../../workspace/workspace.ts';
import { affected, inAgent } from '../support/agent-in-use.ts';
import { pluginForkedTo } from '../support/example.ts';
import { type CheckRule, shown } from '../support/rule.ts';

export const agentNotListed: CheckRule = {
  id: 'agent-not-listed',
  summary: "A plugin's manifest leaves the agent out",
  details: 'An `agents` list replaces the scan of `agents/`. `--fix` adds the agent to the list.',
  severity: 'error',
  example: {
    files: pluginForkedTo('kit:reader', { agents: [] }),
    passing: pluginForkedTo('kit:reader', { agents: ['./agents/reader.md'] }),
  },
  *agent(subject, workspace) {
    const { agent, users } = subject;
    const { plugin, text } = agent;
    if (!plugin?.agentList || plugin.agentList.file.problem || users.length === 0) return;
    if (!whyNotLoaded(agent, 'newest')) return;
    const place = placeOf(agent, workspace);
    const canBeListed = path.dirname(agent.path) === place?.agentsDir;
    yield {
      ...inAgent(agent, 'name'),
      message: `The plugin's "agents" list leaves this agent out, so ${affected(subject)} does not run.`,
      help: `Add "./${relativePath(plugin.root, agent.loadedAt)}" to "agents" in ${shown(workspace, plugin.agentList.file)}.`,
      fix: canBeListed ? { place, agent: { path: agent.path, before: text, after: text } } : undefined,
    };
  },
};
