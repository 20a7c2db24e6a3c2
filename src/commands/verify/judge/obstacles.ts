import { isRefused } from '../../../claude/frontmatter.ts';
import type { Claim } from '../trial/claim.ts';
import { TYPABLE_NAME } from '../trial/invoke.ts';
import type { Remark } from './remarks.ts';

/** Why no client is started for the skill, if there is a reason. */
export function obstacleTo({ skill, analysis, agentName, isAgentElsewhere }: Claim): Remark | undefined {
  const { plugin } = skill.place;
  const untested = (message: string): Remark => ({ rule: 'not-tested', message });
  if (analysis.declared.choice.skip && !analysis.declared.choice.confineTo)
    return { rule: 'skipped', message: 'the config skips it' };
  if (isRefused(skill)) return untested(skill.frontmatter.faults.newest?.cause ?? 'it cannot be read');
  if (skill.path.endsWith('.json')) return untested("its text stands in its plugin's manifest, and is not copied");
  if (skill.neverLoaded) return untested(`Claude Code never loads it: ${skill.neverLoaded}`);
  if (skill.shadowedBy) return untested(`${skill.shadowedBy} has the same name, and runs in its place`);
  if (isAgentElsewhere) return untested(`its agent "${agentName}" is declared external and is not here`);
  if (plugin?.manifest.problem) {
    return { rule: 'did-not-run', message: `its plugin's manifest does not load: ${plugin.manifest.problem}` };
  }
  if (plugin && !TYPABLE_NAME.test(plugin.name)) return untested("its plugin's name is not safe to type after a slash");
  return undefined;
}
