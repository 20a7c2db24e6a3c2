import { escapeForFrontmatter, yamlBlock, yamlText } from '../../claude/frontmatter-edits.ts';
import { hasHooks, hookGroups } from '../../claude/hooks.ts';
import { formatRule, type Rule, toolsOf } from '../../claude/permissions.ts';
import { isGrantableMcpTool, MAIN_CONVERSATION_TOOLS, RETIRED_TOOLS } from '../../claude/tools.ts';
import type { Place } from '../../claude/types.ts';
import { POLICY_FORMAT, POLICY_PREFIX, type Policy } from '../../runtime/core/policy.ts';
import type { Values } from '../../text/yaml.ts';
import { agentHook } from '../guard/hooks.ts';

export interface AgentSpec {
  name: string;
  description: string;
  tools: string[];
  model?: string;
  hooks?: Values;
  policy?: Policy;
}

/** The names for an agent's `tools`. An unknown name that looks like a tool stays, as Claude Code gains new ones. */
export function forkTools(rules: readonly Rule[]): string[] {
  return toolsOf(rules).filter(
    (tool) =>
      isGrantableMcpTool(tool) ||
      (/^[A-Z][A-Za-z0-9]*$/.test(tool) && !MAIN_CONVERSATION_TOOLS.includes(tool) && !RETIRED_TOOLS.has(tool)),
  );
}

/** Puts the agent's calls before the guard, which holds them to `rules`. */
export function withGuard<Spec extends AgentSpec>(
  spec: Spec,
  rules: readonly Rule[],
  place: Place,
  skillDir?: string,
): Spec {
  const policy: Policy = { format: POLICY_FORMAT, allow: rules.map(formatRule), skillDir };
  // The hooks in a plugin agent's frontmatter never fire.
  if (place.plugin) return { ...spec, policy };
  const PreToolUse = [agentHook(spec.name), ...hookGroups(spec.hooks, 'PreToolUse')];
  return { ...spec, policy, hooks: { ...spec.hooks, PreToolUse } };
}

/** The frontmatter is strict YAML with no `---` in it, so every client reads it alike. */
export function renderAgentFile({ name, description, tools, model, hooks, policy }: AgentSpec, prompt: string): string {
  const frontmatter = [
    `name: ${yamlText(name)}`,
    `description: ${yamlText(description)}`,
    `tools: ${tools.length > 0 ? yamlText(tools.join(', ')) : '[]'}`,
    model && `model: ${yamlText(model)}`,
    hasHooks(hooks) && yamlBlock('hooks', hooks),
    policy && POLICY_PREFIX + escapeForFrontmatter(JSON.stringify(policy)),
  ];
  return `---\n${frontmatter.filter(Boolean).join('\n')}\n---\n\n${prompt}`;
}
