import { isRefused } from '../../claude/header.ts';
import { misplacedKeys } from '../../claude/keys.ts';
import { denyListKey } from '../../sandbox/backstop.ts';
import type { Sandbox } from './sandbox.ts';
import { cached } from './survey.ts';

/** Whether the skill's author meant to restrict it, or to run it in an agent. */
export const claimsSandbox: (sandbox: Sandbox) => boolean = cached((sandbox) => {
  const { skill, values, list, forks, agent, agentName } = sandbox;
  if (list || values[denyListKey(skill)] !== undefined || agent || (forks && agentName)) return true;
  // Other tools' command files have an `agent` or `tools` too, which means something else.
  if (skill.place.kind !== 'collection' && (agentName || (values['allowed-tools'] && !sandbox.allowsAll))) return true;
  return misplacedKeys(skill).length > 0;
});

/** A file in a bare collection may be meant for another tool, unless it has keys that only Claude Code knows. */
export function isForClaude(sandbox: Sandbox): boolean {
  const { skill, forks } = sandbox;
  const hasAllowedTools = skill.header.fields.some(({ key }) => /^(dis)?allowed/i.test(key));
  return skill.place.kind !== 'collection' || isRefused(skill) || forks || hasAllowedTools || claimsSandbox(sandbox);
}
