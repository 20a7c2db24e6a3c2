import { SKILL, skillWith } from '../support/example.ts';
import { consequenceFor, verdictOnList } from '../support/exposure.ts';
import { at, type CheckRule } from '../support/rule.ts';

export const allowedToolsUnenforced: CheckRule = {
  id: 'allowed-tools-unenforced',
  summary: 'Nothing enforces `allowed-tools`',
  details: `\`allowed-tools\` approves tools in advance and restricts nothing. It is a warning if the migration would leave
the skill alone, or if a deny list already takes away Bash, Edit and Write where they are not listed. It is advice
if the deny list leaves only minor tools, such as TaskStop. If you use the key only
to pre-approve, [switch the rule off](#configuration).`,
  severity: 'error',
  example: { files: { [SKILL]: skillWith('allowed-tools: Read, Grep') }, passing: 'migrated' },
  gaps: {
    *'unlisted-tools'(_, { declared }) {
      // A fork, an agent or a guard that fails has a rule of its own.
      if (declared.stored || declared.forks || declared.agentName) return;
      yield {
        ...at(declared, 'allowed-tools'),
        ...verdictOnList(declared),
        message: `"allowed-tools" only pre-approves, so this skill ${consequenceFor(declared)}.`,
      };
    },
  },
};
