import { cached } from '../../../base/cached.ts';
import { fieldOf, type MarkdownFile } from '../../../claude/frontmatter.ts';
import { type FileKind, intendedValues, misspeltKeys } from '../../../claude/keys.ts';
import type { Agent } from '../../../claude/types.ts';
import { lineAt } from '../../../text/lines.ts';
import type { Values } from '../../../text/yaml.ts';

// Rules judge a header as it was meant. How a client misreads it has rules of its own, so one slip is one finding.

export const valuesOfAgent: (agent: Agent) => Values = cached((agent) => intendedValues(agent, 'agent'));

export function asIntended(agent: Agent): Agent {
  const values = agent.header.range && valuesOfAgent(agent);
  return { ...agent, header: { ...agent.header, read: { oldest: values, newest: values }, faults: {} } };
}

/** The line of a key, however it is spelt, or else the first line. */
export function intendedLine(file: MarkdownFile, kind: FileKind, key: string): number {
  const field = fieldOf(file, key) ?? misspeltKeys(file, kind).find((misspelt) => misspelt.key === key)?.field;
  return lineAt(file.text, field?.start ?? 0);
}
