import { approvesNothing, clientEntries, parseRules, type Rule } from '../claude/permissions.ts';
import { commonRules } from '../claude/scopes.ts';
import type { Skill } from '../claude/types.ts';
import { type Access, canUse } from './access.ts';

/** The calls that Claude Code lets the skill make without asking, as far as what binds the skill leaves them possible. */
export function approvalsOf({ frontmatter, approvedByManifest }: Skill, access: Access): Rule[] {
  const entries = approvedByManifest ?? clientEntries(frontmatter.read.newest?.['allowed-tools']);
  const rules = parseRules(entries).filter((rule) => !approvesNothing(rule));
  if (access.allowed === 'all') return rules.filter(({ tool }) => canUse(access, tool));
  // In doubt an approval counts, since two scopes may overlap though neither covers the other.
  const limits = access.allowed;
  return rules.flatMap((rule) => {
    const common = commonRules([rule], limits);
    return common.length > 0 || !canUse(access, rule.tool) ? common : rule;
  });
}
