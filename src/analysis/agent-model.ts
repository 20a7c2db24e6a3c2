import { declaredString } from '../claude/frontmatter.ts';
import type { Declaration } from './declared.ts';

/** The `model` for a skill's generated agent. The skill's own beats it, even `inherit`, so then none is added. */
export function agentModelOf({ skill, choice, earlier }: Declaration): string | undefined {
  const present = earlier && declaredString(earlier.agent, 'model');
  const wanted = choice.model ?? present;
  return wanted === present || !declaredString(skill, 'model') ? wanted : undefined;
}
