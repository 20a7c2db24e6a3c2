import { fieldOf, type MarkdownFile } from '../../../claude/frontmatter.ts';
import type { HeaderFault } from '../../../claude/frontmatter-faults.ts';
import { repairHeader } from '../../../claude/frontmatter-repairs.ts';
import { clientEntries, listEntries } from '../../../claude/permissions.ts';
import type { Client } from '../../../claude/versions.ts';
import { denyListKey } from '../../../enforcement/deny-list/entries.ts';
import { isValues } from '../../../text/yaml.ts';
import type { AgentInUse } from './agent-in-use.ts';
import { claimsSandbox } from './claims.ts';
import { editing, type Problem } from './rule.ts';
import type { Sandbox } from './sandbox.ts';

const HELP: Record<HeaderFault['kind'], string> = {
  limit: 'Make it a plain UTF-8 file within the limits.',
  'not-first': 'Make "---" the whole of the first line.',
  bom: 'Save the file as UTF-8 without a byte order mark.',
  unclosed: 'End the header with a line of "---".',
  cut: 'Take the "---" out of the header. Quotes do not protect it.',
  syntax: 'Put the value in double quotes on one line, and indent with spaces.',
  duplicate: 'Keep one of the two.',
  misread: 'Put the values that are not strict YAML in double quotes.',
};

export function atFault(file: MarkdownFile, { line, kind }: HeaderFault): Omit<Problem, 'message'> {
  const repair = repairHeader(file);
  return { file, line, help: HELP[kind], fix: repair && editing(file, [repair]) };
}

/** Whether the client misses a key that confines the skill. A backstop is not one while the fork holds. */
export function losesSandbox(sandbox: Sandbox, client: Client): boolean {
  const { skill, tools, denied } = sandbox;
  if (!skill.header.read[client]) return sandbox.forks || claimsSandbox(sandbox);
  const keys = [
    ...(sandbox.agentName ? ['context', 'agent'] : []),
    ...(tools || !denied.length ? [] : [denyListKey(skill)]),
  ];
  return keys.some((key) => isLost(skill, key, client));
}

/** Whether the client misses a key without which the agent is not found, or grants more. */
export function losesAgent({ agent }: AgentInUse, client: Client): boolean {
  const values = agent.header.read[client];
  if (!values || (!agent.plugin && fieldOf(agent, 'description') && !values.description)) return true;
  return ['name', 'tools', 'disallowedTools', 'hooks'].some((key) => isLost(agent, key, client));
}

function isLost(file: MarkdownFile, key: string, client: Client): boolean {
  const meant = fieldOf(file, key)?.value;
  const read = file.header.read[client]?.[key];
  if (meant === undefined || JSON.stringify(meant) === JSON.stringify(read)) return false;
  return isValues(meant) || clientEntries(read).join() !== listEntries(meant).join() || read === undefined;
}
