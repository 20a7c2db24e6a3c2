import path from 'node:path';
import { grantedTools } from '../src/claude/agents.ts';
import { declaredString, lineOf } from '../src/claude/frontmatter.ts';
import { toolsBeyond } from '../src/claude/tools.ts';
import { type AgentSpec, renderAgentFile } from '../src/enforcement/fork/agent-file.ts';
import { addStamp, type GeneratedAgent, STAMP_FORMAT } from '../src/enforcement/fork/stamp.ts';
import { parsePolicy } from '../src/runtime/core/policy.ts';
import { eolAt, withEol } from '../src/text/lines.ts';
import { relativePath } from '../src/text/paths.ts';
import { listed } from '../src/text/words.ts';
import { type Context, type Draft, note, withNotes } from './draft.ts';

/** Writes out the agent. One that someone has edited is kept, and the difference is reported. */
export function renderAgent(draft: Draft, { prompt }: Context): Draft {
  const { skill, agent, authored, choice } = draft;
  if (!agent) return draft;
  const earlier = draft.earlier?.agent.path === agent.path ? draft.earlier : undefined;
  if (earlier?.isEdited) {
    const message = `${path.basename(agent.path)} ${differences(earlier, agent)}. Delete it to have it generated again.`;
    const kept = { ...draft, agent: { ...agent, text: earlier.agent.text } };
    return withNotes(kept, note('agent-edited', lineOf(skill, 'agent'), message));
  }
  const text = addStamp(renderAgentFile(agent, prompt()), {
    format: STAMP_FORMAT,
    skill: relativePath(path.dirname(agent.path), skill.path),
    had: Object.values(authored).some(Boolean) ? authored : undefined,
    forced: draft.decision.isForced || undefined,
    unguarded: (choice.guard === false && draft.grants.some(({ scope }) => scope)) || undefined,
    confinedTo: choice.confineTo,
  });
  // Git may have checked the agent out with other line ends.
  return { ...draft, agent: { ...agent, text: earlier ? withEol(text, eolAt(earlier.agent.text)) : text } };
}

function differences({ agent }: GeneratedAgent, wanted: AgentSpec): string {
  const tools = grantedTools(agent.frontmatter.read.newest);
  if (tools === 'all') return 'was edited and grants every tool';
  const [extra, missing] = [toolsBeyond(wanted.tools, tools), toolsBeyond(tools, wanted.tools)];
  const model = declaredString(agent, 'model');
  const found = [
    extra.length > 0 && `also grants ${listed(extra)}`,
    missing.length > 0 && `lacks ${listed(missing)}`,
    model !== wanted.model && `has ${model ? `the model ${model}` : 'no model'} in place of ${wanted.model}`,
    parsePolicy(agent.text)?.allow.join() !== wanted.policy?.allow.join() && 'has other scopes',
  ].filter((difference) => difference !== false);
  return `was edited, and ${found.length > 0 ? listed(found) : 'has the tools that the skill lists'}`;
}
