import { grantedTools } from '../claude/agents.ts';
import { valuesOfAgent } from '../claude/keys.ts';
import { parseRules, toolsOf } from '../claude/permissions.ts';
import { coversTool } from '../claude/tools.ts';
import { type Denials, readDenyList } from '../enforcement/deny-list/authorship.ts';
import { hasConfinementNotice } from '../enforcement/fork/confinement.ts';
import type { Declaration } from './declared.ts';

/** Tells our entries in a skill's deny list from its author's, by all that earlier runs have left. */
export function denialsOf({ skill, values, grants, choice, earlier, agent, isMigrated }: Declaration): Denials {
  const agents = [earlier?.agent, isMigrated ? agent : undefined].flatMap((file) => file ?? []);
  const lists = [
    ...[grants, parseRules(values['allowed-tools']), parseRules(earlier?.stamp.confinedTo)].map(toolsOf),
    ...agents.map((file) => grantedTools(valuesOfAgent(file))).filter((tools) => tools !== 'all'),
  ];
  // No release gave a deny list to a skill that starts agents, unless it was confined.
  const wasConfined = earlier?.stamp.confinedTo !== undefined || hasConfinementNotice(skill);
  const denials = readDenyList(
    skill,
    lists.filter((tools) => tools.length > 0 && (wasConfined || !tools.includes('Agent'))),
  );
  const { own, lookalike } = denials;
  if (!choice.adoptsDenyList || lookalike.length === 0) return denials;
  return { own: own.filter((entry) => !lookalike.includes(entry)), ours: lookalike, lookalike: [] };
}

/** The tools that the skill lists and that these entries of its deny list take away again. */
export function listedYetDenied({ grants }: Declaration, entries: readonly string[]): string[] {
  return toolsOf(grants).filter((tool) => entries.some((entry) => coversTool(entry, tool)));
}
