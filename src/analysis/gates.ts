import { isDeepStrictEqual } from 'node:util';
import { firingHooks } from '../claude/agents.ts';
import { firesFor, type HookGroup, hookGroups } from '../claude/hooks.ts';
import { saysFork } from '../claude/keys.ts';
import { toolsOf } from '../claude/permissions.ts';
import { KNOWN_TOOLS } from '../claude/tools.ts';
import { carriedHook, worksInAgent } from '../enforcement/fork/carried-hooks.ts';
import { mentionsGuard } from '../enforcement/guard/commands.ts';
import type { Values } from '../text/yaml.ts';
import { canUse } from './access.ts';
import type { Facts } from './find-gaps.ts';

/** An author's PreToolUse hook that can refuse a skill's calls. */
interface Gate {
  group: HookGroup;
  hook: Values;
  /** An untrusted folder skips the hooks of a project's agent. */
  needsTrust: boolean;
}

/** A gate that a change takes away, or leaves only in trusted folders. */
export interface LostGate {
  hook: Values;
  holdsWhenTrusted: boolean;
}

export function lostGates(before: Facts, after: Facts): LostGate[] {
  const { skill } = after.declared;
  const remaining = gatesOf(after);
  const tools = after.access.allowed === 'all' ? [...KNOWN_TOOLS, 'mcp__any__tool'] : toolsOf(after.access.allowed);
  return gatesOf(before).flatMap(({ group, hook, needsTrust }) => {
    const isForMcp = group.matcher?.includes('mcp__') && tools.some((tool) => tool.startsWith('mcp__'));
    if (!isForMcp && !tools.some((tool) => firesFor(group, tool) && canUse(after.access, tool))) return [];
    const forms = (original: Values): Values[] => [original, carriedHook(original, skill)];
    const heirs = remaining.filter(
      (heir) =>
        heir.group.matcher === group.matcher &&
        forms(hook).some((form) => forms(heir.hook).some((other) => isDeepStrictEqual(form, other))),
    );
    return heirs.some((heir) => needsTrust || !heir.needsTrust) ? [] : { hook, holdsWhenTrusted: heirs.length > 0 };
  });
}

function gatesOf({ declared: { skill }, fork }: Facts): Gate[] {
  const gates = (groups: HookGroup[], needsTrust: boolean): Gate[] =>
    groups
      .filter((group) => !mentionsGuard(group))
      .flatMap((group) => group.hooks.map((hook) => ({ group, hook, needsTrust })));
  if (fork) return gates(firingHooks(fork.agent), fork.agent.kind !== 'user').filter(({ hook }) => worksInAgent(hook));
  const { context, hooks } = skill.frontmatter.read.newest ?? {};
  const fires = !saysFork(context) && !(skill.place.plugin && skill.kind === 'command');
  return fires ? gates(hookGroups(hooks, 'PreToolUse'), false) : [];
}
