import { whyLeftAlone } from '../../../../transforms/choose-outcome.ts';
import { cached } from '../../../base/cached.ts';
import { fieldOf } from '../../../claude/frontmatter.ts';
import { clientEntries, clientToolName, toolsOf } from '../../../claude/permissions.ts';
import { ACTING_TOOLS, isMcpTool, toolsBeyond } from '../../../claude/tools.ts';
import { denyListFor } from '../../../enforcement/deny-list/entries.ts';
import type { Severity } from '../../../plan/plan.ts';
import { listed } from '../../../text/words.ts';
import { valuesOfAgent } from './intended.ts';
import type { Sandbox } from './sandbox.ts';

// What a skill can do when no agent's list holds it.

/** A deny list that leaves one of these open is no restriction to speak of. */
const GRAVEST = ['Bash', 'Edit', 'Write'];

export function acts(tool: string): boolean {
  return ACTING_TOOLS.includes(tool) || isMcpTool(tool);
}

/** The tools that act, and that the skill neither lists nor denies. The gravest come first. */
export const leaksOf = cached(({ list = [], denied, forks, agent }: Sandbox): readonly string[] => {
  const byAgent = forks && agent ? clientEntries(valuesOfAgent(agent).disallowedTools).map(clientToolName) : [];
  const leaks = toolsBeyond([...denied, ...byAgent], denyListFor(toolsOf(list)));
  return leaks.sort((a, b) => Number(GRAVEST.includes(b)) - Number(GRAVEST.includes(a)));
});

/** Whether a deny list keeps the skill to its list, as the migration leaves a skill that it cannot fork. */
export function isDenyListed(sandbox: Sandbox): boolean {
  return sandbox.list !== undefined && leaksOf(sandbox).length === 0;
}

/** What happens to the skill without its agent, to follow "so it". */
export function consequenceFor(sandbox: Sandbox): string {
  const leaks = leaksOf(sandbox);
  if (leaks.length === 0) return 'is held by its deny list alone';
  if (deniesNothing(sandbox)) return `runs with every tool${leaks.includes('Bash') ? ', Bash included' : ''}`;
  return `can still use ${listed(leaks.length > 4 ? [...leaks.slice(0, 3), `${leaks.length - 3} more`] : leaks)}`;
}

/** An error, unless a deny list stands in for the agent. A migrated skill that is down to its backstop is broken. */
export function severityOfExposure(sandbox: Sandbox): Severity {
  const gravest = sandbox.list ? GRAVEST : ['Bash'];
  const isOpen = deniesNothing(sandbox) || leaksOf(sandbox).some((tool) => gravest.includes(tool));
  return isOpen || sandbox.isMigrated ? 'error' : 'warning';
}

/** The severity and the help for a list that nothing enforces, going by what the migration can do about it. */
export function verdictOnList(sandbox: Sandbox): { severity: Severity; help: string } {
  if (!fieldOf(sandbox.skill, 'allowed-tools') && !sandbox.draft.choice.confineTo) {
    return { severity: severityOfExposure(sandbox), help: 'Name the key "allowed-tools", then run "skill-migrate".' };
  }
  const { outcome, reason } = whyLeftAlone(sandbox.draft) ?? {};
  if (outcome === 'held') return { severity: 'warning', help: `skill-migrate holds this skill. ${reason}` };
  const help = outcome === 'failed' ? `skill-migrate cannot rewrite it yet. ${reason}` : 'Run "skill-migrate".';
  return { severity: severityOfExposure(sandbox), help };
}

function deniesNothing(sandbox: Sandbox): boolean {
  return leaksOf(sandbox).length === denyListFor(toolsOf(sandbox.list ?? [])).length;
}
