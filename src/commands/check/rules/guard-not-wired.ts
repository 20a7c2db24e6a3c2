import { isDeepStrictEqual } from 'node:util';
import { cached } from '../../../base/cached.ts';
import { firesFor, type HookGroup } from '../../../claude/hooks.ts';
import { parseRules, toolsOf } from '../../../claude/permissions.ts';
import { declaredName } from '../../../claude/routing.ts';
import { isGuardable } from '../../../claude/scopes.ts';
import type { Place } from '../../../claude/types.ts';
import { agentHook, GUARD_PATH, sharedHook } from '../../../enforcement/guard/hooks.ts';
import { hookSettingsProblem } from '../../../enforcement/guard/wiring.ts';
import { affected, inAgent } from '../support/agent-in-use.ts';
import { type RuleContext, shown } from '../support/context.ts';
import { SCOPED_SKILL } from '../support/example.ts';
import { guardingOf, hooksOfPlace } from '../support/guarding.ts';
import type { CheckRule, Problem } from '../support/rule.ts';

export const guardNotWired: CheckRule = {
  id: 'guard-not-wired',
  summary: 'No hook calls the guard',
  details: `A guarded agent needs the hook in its own frontmatter, and the one in \`.claude/settings.json\` for untrusted folders
such as CI. In a plugin it needs the one in \`hooks/hooks.json\`. It is a warning if only the agent's own hook is gone or
edited, or if the settings never could take a hook. \`--fix\` restores the hook in the settings.`,
  severity: 'error',
  example: { files: SCOPED_SKILL, afterMigration: { '.claude/settings.json': null } },
  *agent(subject, survey) {
    const { agent, generated } = subject;
    const guarding = guardingOf(agent, survey);
    const { place, policy, policyLine: line } = guarding;
    if (!place || !policy || !line) return;
    const tools = toolsOf(parseRules(policy.allow).filter(isGuardable));
    const fires = (group: HookGroup | undefined): boolean => tools.every((tool) => group && firesFor(group, tool));
    const [hasOwn, hasShared] = [fires(guarding.ownHook), fires(guarding.sharedHook) && isIntact(place)];
    const open = `the scopes of ${affected(subject)} are open`;
    const regenerate = 'Restore the hook, or delete the agent and run "skill-migrate".';

    if (place.hookSettings && !hasShared)
      yield { file: agent, line, ...withoutSharedHook(place, hasOwn, open, survey) };
    if (place.plugin) return;
    if (!hasOwn) {
      const when = hasShared ? " when Claude Code starts below the project's root" : '';
      const message = `No hook in this frontmatter calls the guard, so ${open}${when}.`;
      yield { ...inAgent(agent, 'hooks'), severity: hasShared ? 'warning' : 'error', message, help: regenerate };
    } else if (generated?.isEdited && !isDeepStrictEqual(guarding.ownHook, agentHook(declaredName(agent)))) {
      const message = 'The hook that calls the guard is not as this release writes it, so it may let calls through.';
      yield { ...inAgent(agent, 'hooks'), severity: 'warning', message, help: regenerate };
    }
  },
};

/** Whether the hook in the settings is as this release writes it for the agents that it names. */
const isIntact = cached((place: Place): boolean => {
  const { ours, names } = hooksOfPlace(place);
  return isDeepStrictEqual(ours?.hooks, sharedHook(place.plugin ? 'plugin' : 'project', [...names]).hooks);
});

function withoutSharedHook(
  place: Place,
  hasOwn: boolean,
  open: string,
  survey: RuleContext,
): Omit<Problem, 'file' | 'line'> {
  const settings = place.hookSettings ?? place.guard;
  const name = shown(survey, settings);
  const obstacle = hookSettingsProblem(settings);
  const wasInstalled = settings.text?.includes(GUARD_PATH);
  const cause = obstacle
    ? `Claude Code ignores ${name} (${obstacle})`
    : `${name} lacks the guard's hook for this agent`;
  return {
    severity: obstacle && hasOwn && !wasInstalled ? 'warning' : 'error',
    message: `${cause}, so ${open}${hasOwn ? ' in an untrusted folder, as in CI' : ''}.`,
    help: `${obstacle ? 'Mend the file, then add' : 'Add'} the hook with "skill-migrate check --fix", and commit it.`,
    fix: obstacle ? undefined : { place },
  };
}
