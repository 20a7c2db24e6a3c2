import { cached } from '../../../base/cached.ts';
import { fieldOf, isRefused } from '../../../claude/frontmatter.ts';
import { misplacedKeys } from '../../../claude/keys.ts';
import { denyListKey } from '../../../enforcement/deny-list/entries.ts';
import type { Sandbox } from './sandbox.ts';

/** Whether the skill's author meant to restrict it, or to run it in an agent. */
export const claimsSandbox: (sandbox: Sandbox) => boolean = cached((sandbox) => {
  const { skill, values, list, forks, agent, agentName } = sandbox;
  if (list || values[denyListKey(skill)] !== undefined) return true;
  // Other tools' command files have an `agent` too, and their agents have no `name`.
  const isOurAgent = forks || skill.place.kind !== 'collection' || (agent && fieldOf(agent, 'name'));
  if (agentName && isOurAgent) return true;
  return misplacedKeys(skill).length > 0;
});

/** A file in a bare collection may be meant for another tool, unless it has keys that only Claude Code knows. */
export function isForClaude(sandbox: Sandbox): boolean {
  const { skill, forks, allowsAll } = sandbox;
  return skill.place.kind !== 'collection' || isRefused(skill) || forks || allowsAll || claimsSandbox(sandbox);
}
