import { yamlBlock, yamlText } from '../../claude/frontmatter-edits.ts';
import { hasHooks, hookGroups } from '../../claude/hooks.ts';
import { type AgentTerms, agentPolicyLine } from '../../runtime/policy/agent.ts';
import { eolAt, withEol } from '../../text/lines.ts';
import type { Values } from '../../text/yaml.ts';
import { agentCommand } from '../guard/commands.ts';
import { agentGuardLines } from '../guard/frontmatter-hooks.ts';
import { generatedPrompt, withOurLayout } from './layout.ts';
import { addStamp, STAMP_FORMAT, type Stamp } from './stamp.ts';

export interface AgentSpec {
  name: string;
  description: string;
  tools: string[];
  model?: string;
  /** The hooks that it takes over from its skill. */
  hooks?: Values;
  guard?: { policy: AgentTerms; isInPlugin: boolean };
}

/** The frontmatter is strict YAML with no `---` in it, so every client reads it alike. */
export function renderAgentFile(spec: AgentSpec, prompt: string): string {
  const { name, description, tools, model } = spec;
  const frontmatter = [
    `name: ${yamlText(name)}`,
    `description: ${yamlText(description)}`,
    `tools: ${tools.length > 0 ? yamlText(tools.join(', ')) : '[]'}`,
    model && `model: ${yamlText(model)}`,
    ...hookLines(spec),
  ];
  return `---\n${frontmatter.filter(Boolean).join('\n')}\n---\n\n${prompt}`;
}

/** The text of a generated agent, stamped. `earlier` is the text that it replaces, which stays if it means the same. */
export function renderGeneratedAgent(spec: AgentSpec, stamp: Omit<Stamp, 'format'>, earlier?: string): string {
  const text = addStamp(renderAgentFile(spec, generatedPrompt()), { format: STAMP_FORMAT, ...stamp });
  if (earlier === undefined || earlier === text) return text;
  return withOurLayout(earlier) === text ? earlier : withEol(text, eolAt(earlier));
}

/** The agent's `hooks`: the guard's first, then those of its skill. */
export function hooksOf({ name, hooks, guard }: AgentSpec): Values | undefined {
  if (!guard || guard.isInPlugin) return hooks;
  const ours = { hooks: [{ type: 'command', command: agentCommand(name) }] };
  return { ...hooks, PreToolUse: [ours, ...hookGroups(hooks, 'PreToolUse')] };
}

function hookLines(spec: AgentSpec): string[] {
  const { name, guard } = spec;
  if (!hasHooks(spec.hooks)) return guard ? agentGuardLines(name, guard.policy, guard.isInPlugin) : [];
  const hooks = hooksOf(spec);
  return [yamlBlock('hooks', hooks), ...(guard ? [agentPolicyLine(guard.policy)] : [])];
}
