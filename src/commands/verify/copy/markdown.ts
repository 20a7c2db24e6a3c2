import { isDeepStrictEqual } from 'node:util';
import { readFrontmatter } from '../../../claude/frontmatter.ts';
import { clientRange } from '../../../claude/frontmatter-parsers.ts';
import { findFrontmatter } from '../../../claude/frontmatter-range.ts';
import { keyWithStrayHooks } from '../../../claude/hooks.ts';
import { POLICY_PREFIX, parsePolicy } from '../../../runtime/core/policy.ts';
import { eolAt } from '../../../text/lines.ts';
import { isRecord, type Values } from '../../../text/yaml.ts';
import { defusedFrontmatter } from './defuse.ts';
import type { Inert, Omission } from './omission.ts';
import { inertJsonText, inertValue } from './values.ts';

/** Gives the configuration of the stand-in for an MCP server of this name. */
export type StandIn = (server: string) => Values;

/** The file with harmless frontmatter, and a body that holds nothing but `marker`. */
export function inertMarkdown(text: string, marker: string, standIn: StandIn): Inert {
  const hasFrontmatter = findFrontmatter(text) !== undefined || clientRange(text) !== undefined;
  const defused = hasFrontmatter ? withPolicyOf(text, defusedFrontmatter(text)) : '';
  // Where there is no description the first line stands in for it, and the marker must not be seen there.
  const copy = `${defused}\nAn inert copy.\n\n${marker}\n`;
  const omissions: Omission[] = [];
  // With nothing defused there is nothing to put back, and no need to parse.
  const fields = text.startsWith(defused) ? {} : standInFields(text, standIn, omissions);
  if (Object.keys(fields).length === 0) return { text: copy, omissions };
  const edited = withFields(copy, fields);
  const values = valuesOf(edited);
  const isReadBack = Object.entries(fields).every(([key, value]) => isDeepStrictEqual(values[key], value));
  return isReadBack ? { text: edited, omissions } : { text: copy, omissions: [{ kind: 'frontmatter', at: [] }] };
}

function valuesOf(text: string): Values {
  const { newest, oldest } = readFrontmatter(text).read;
  return newest ?? oldest ?? {};
}

/** Harmless values for the keys that defusing has disabled. */
function standInFields(text: string, standIn: StandIn, omissions: Omission[]): Values {
  const values = valuesOf(text);
  const fields: Values = {};
  if (values.hooks !== undefined) fields.hooks = inertValue(values.hooks, ['hooks'], omissions);
  if (values.mcpServers !== undefined) fields.mcpServers = standInServers(values.mcpServers, standIn);
  // Hooks under a wrong key keep an agent from loading, and so do hooks that are not a map.
  if (!('allowed-tools' in values) && keyWithStrayHooks(values)) fields.hooks = 'malformed';
  return fields;
}

/** The key takes a list of names and of `{ name: configuration }`. Anything else stays as wrong as it is. */
function standInServers(servers: unknown, standIn: StandIn): unknown {
  const replace = (entry: unknown): unknown =>
    isRecord(entry)
      ? Object.fromEntries(Object.keys(entry).map((name) => [name, standIn(name)]))
      : inertValue(entry, ['name'], []);
  return Array.isArray(servers) ? servers.map(replace) : replace(servers);
}

/** The keys are quoted, so that a client which repairs loose frontmatter leaves these lines alone. */
function withFields(text: string, fields: Values): string {
  const at = readFrontmatter(text).fields[0]?.start ?? text.length;
  const [indent = ''] = /^ */.exec(text.slice(at)) ?? [];
  const lines = Object.entries(fields).map(
    ([key, value]) => `${indent}"${key}": ${inertJsonText(value)}${eolAt(text)}`,
  );
  return text.slice(0, at) + lines.join('') + text.slice(at);
}

/** An agent's policy is a comment in its frontmatter, whose rules defusing may have changed. */
function withPolicyOf(original: string, defused: string): string {
  const policy = parsePolicy(original);
  if (!policy) return defused;
  return defused.replace(new RegExp(`^${POLICY_PREFIX}.*`, 'm'), () => POLICY_PREFIX + inertJsonText(policy));
}
