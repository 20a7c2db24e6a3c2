import { guardOfAgent, policyFileOf } from '../../../enforcement/guard.ts';
import { GUARD_PATH } from '../../../runtime/core/guard-path.ts';
import { affected, inAgent } from '../support/agent-in-use.ts';
import { SCOPED_SKILL } from '../support/example.ts';
import { type CheckRule, shown } from '../support/rule.ts';

export const guardBroken: CheckRule = {
  id: 'guard-broken',
  summary: 'The guard, or its policy, is missing, stale or edited',
  details: `Without its script, or a policy that it can find and read, the guard refuses every call, so the skill cannot
work. A script from another release or an edited one is a warning. \`--fix\` installs this release's script, unless the
present one was edited.`,
  severity: 'error',
  example: { files: SCOPED_SKILL, afterMigration: { [`.claude/${GUARD_PATH}`]: null }, passing: 'migrated' },
  *agent(subject, workspace) {
    const { agent } = subject;
    const binding = guardOfAgent(agent, workspace);
    if (!binding) return;
    const { place, policy, policyLine, flaws } = binding;
    const here = policyLine ? { file: agent, line: policyLine } : inAgent(agent, 'hooks');
    const refusal = `so every guarded call of ${affected(subject)} is refused`;
    if (flaws.includes('policy-unreadable')) {
      const help = 'Restore the line, or delete the agent and run "skill-migrate".';
      yield { ...here, message: `The guard finds no policy that it can read in this frontmatter, ${refusal}.`, help };
    } else if (flaws.includes('policy-misplaced')) {
      const help = `Move the file to ${shown(workspace, { path: policyFileOf(agent, place) })}.`;
      yield { ...here, message: `The guard looks for this policy in a file named after the agent, ${refusal}.`, help };
    }

    const fix = policy && !place.guard.problem ? { place } : undefined;
    const help = 'Install this release\'s guard with "skill-migrate check --fix", and commit it.';
    const inScript = { file: place.guard, line: 1, severity: 'warning' } as const;
    if (flaws.includes('script-missing'))
      yield { ...here, message: `${shown(workspace, place.guard)} is missing, ${refusal}.`, help, fix };
    if (flaws.includes('script-stale'))
      yield { ...inScript, message: 'This guard is from another release, and may lack its repairs.', help, fix };
    if (flaws.includes('script-edited')) {
      const message = 'This guard was edited or is from a later release, so what it enforces is unknown.';
      yield { ...inScript, message, help: `Delete it. ${help}` };
    }
  },
};
