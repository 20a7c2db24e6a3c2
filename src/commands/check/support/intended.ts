import { cached } from '../../../base/cached.ts';
import { fieldOf, type MarkdownFile } from '../../../claude/frontmatter.ts';
import { declaredValues, type FileKind, misspeltKeys } from '../../../claude/keys.ts';
import type { Agent } from '../../../claude/types.ts';
import { lineAt } from '../../../text/lines.ts';
import type { Values } from '../../../text/yaml.ts';

// Rules judge frontmatter as it was meant. How a client misreads it has rules of its own, so one slip is one finding.

export const valuesOfAgent: (agent: Agent) => Values = cached((agent) => declaredValues(agent, 'agent'));

export function asDeclared(agent: Agent): Agent {
  const values = agent.frontmatter.range && valuesOfAgent(agent);
  return { ...agent, frontmatter: { ...agent.frontmatter, read: { oldest: values, newest: values }, faults: {} } };
}

/** The line of a key, however it is spelt, or else the first line. */
export function declaredLine(file: MarkdownFile, kind: FileKind, key: string): number {
  const field = fieldOf(file, key) ?? misspeltKeys(file, kind).find((misspelt) => misspelt.key === key)?.field;
  return lineAt(file.text, field?.start ?? 0);
}
