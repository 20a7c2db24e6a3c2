import { readPackageFile } from '../../base/package.ts';
import { escapeForFrontmatter, yamlBlock, yamlText } from '../../claude/frontmatter-edits.ts';
import { hasHooks } from '../../claude/hooks.ts';
import { POLICY_PREFIX, type Policy } from '../../runtime/core/policy.ts';
import { eolAt, withEol } from '../../text/lines.ts';
import { loadMarkdown } from '../../text/load-markdown.ts';
import type { Values } from '../../text/yaml.ts';
import { addStamp, STAMP_FORMAT, type Stamp } from './stamp.ts';

export interface AgentSpec {
  name: string;
  description: string;
  tools: string[];
  model?: string;
  hooks?: Values;
  policy?: Policy;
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

let prompt: string | undefined;

/** The text of a generated agent, stamped. `earlier` is the text that it replaces, which git may have given other line ends. */
export function renderGeneratedAgent(spec: AgentSpec, stamp: Omit<Stamp, 'format'>, earlier?: string): string {
  prompt ??= loadMarkdown().renderTemplate(readPackageFile('templates/agent.md'));
  const text = addStamp(renderAgentFile(spec, prompt), { format: STAMP_FORMAT, ...stamp });
  return earlier === undefined ? text : withEol(text, eolAt(earlier));
}
