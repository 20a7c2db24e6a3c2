import { isRefused } from '../../claude/frontmatter.ts';
import type { Claim } from './claim.ts';
import type { Stage } from './copy/stage.ts';
import type { Remark } from './remarks.ts';

/** The name is typed after a slash, where anything else could be read as an argument or a file to attach. */
const TYPABLE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_.-]*$/u;

/** Why no client is started for the skill, if there is a reason. */
export function obstacleTo({ skill, agentName, isAgentElsewhere }: Claim, { isFaithful }: Stage): Remark | undefined {
  const { plugin } = skill.place;
  const untested = (message: string): Remark => ({ rule: 'not-tested', message });
  if (isRefused(skill)) return untested(skill.frontmatter.faults.newest?.cause ?? 'it cannot be read');
  if (skill.neverLoaded) return untested(`Claude Code never loads it: ${skill.neverLoaded}`);
  if (skill.shadowedBy) return untested(`${skill.shadowedBy} has the same name, and runs in its place`);
  if (isAgentElsewhere) return untested(`its agent "${agentName}" is declared external and is not here`);
  if (plugin?.manifest.problem) {
    return { rule: 'did-not-run', message: `its plugin's manifest does not load: ${plugin.manifest.problem}` };
  }
  if (plugin && !TYPABLE_NAME.test(plugin.name)) return untested("its plugin's name is not safe to type after a slash");
  return isFaithful ? undefined : untested("its agent's frontmatter is at fault in a way that cannot be copied safely");
}
