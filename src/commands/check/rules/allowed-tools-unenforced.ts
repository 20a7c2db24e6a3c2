import { SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, leaksOf, verdictOnList } from '../support/exposure.ts';
import type { CheckRule } from '../support/rule.ts';
import { at } from '../support/sandbox.ts';

export const allowedToolsUnenforced: CheckRule = {
  id: 'allowed-tools-unenforced',
  summary: 'Nothing enforces `allowed-tools`',
  details: `\`allowed-tools\` approves tools in advance and restricts nothing. It is a warning if the migration would hold
the skill, or if a deny list already takes away Bash, Edit and Write where they are not listed. If you use the key only
to pre-approve, [switch the rule off](#configuration).`,
  severity: 'error',
  example: { files: { [SKILL]: skillWith('allowed-tools: Read, Grep') } },
  *skill(sandbox) {
    if (!sandbox.list || sandbox.forks || sandbox.agentName || leaksOf(sandbox).length === 0) return;
    yield {
      ...at(sandbox, 'allowed-tools'),
      ...verdictOnList(sandbox),
      message: `"allowed-tools" only pre-approves, so this skill ${consequenceFor(sandbox)}.`,
    };
  },
};
