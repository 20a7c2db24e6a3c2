import { grantedTools } from '../claude/agents.ts';
import { valuesOfAgent } from '../claude/keys.ts';
import { parseRules, toolsOf } from '../claude/permissions.ts';
import { coversTool } from '../claude/tools.ts';
import { type Denials, readDenyList } from '../enforcement/deny-list/authorship.ts';
import type { Declaration } from './declared.ts';

/** Tells our entries in a skill's deny list from its author's, by all that earlier runs have left. */
export function denialsOf({ skill, values, grants, choice, earlier, agent, isMigrated }: Declaration): Denials {
  // No release gave a deny list to a skill that starts agents, unless it was confined, which its agent shows.
  const listed = [grants, parseRules(values['allowed-tools'])].map(toolsOf).filter((tools) => !tools.includes('Agent'));
  const agents = [earlier?.agent, isMigrated ? agent : undefined].flatMap((file) => file ?? []);
  const granted = agents.map((file) => grantedTools(valuesOfAgent(file))).filter((tools) => tools !== 'all');
  const confined = toolsOf(parseRules(earlier?.stamp.confinedTo));
  const denials = readDenyList(skill, [...listed, ...granted, ...(confined.length > 0 ? [confined] : [])]);
  const { own, lookalike } = denials;
  if (!choice.adoptsDenyList || lookalike.length === 0) return denials;
  return { own: own.filter((entry) => !lookalike.includes(entry)), ours: lookalike, lookalike: [] };
}

/** The tools that the skill lists and that these entries of its deny list take away again. */
export function listedYetDenied({ grants }: Declaration, entries: readonly string[]): string[] {
  return toolsOf(grants).filter((tool) => entries.some((entry) => coversTool(entry, tool)));
}
