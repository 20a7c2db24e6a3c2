import { forked, SKILL, skillWith } from '../support/example.ts';
import type { CheckRule } from '../support/rule.ts';

export const skipped: CheckRule = {
  id: 'skipped',
  summary: 'The config skips the skill',
  details:
    'With `skip: true` a team accepts a skill as it is. No other rule looks at it, or at an agent that only such skills use.',
  severity: 'info',
  example: {
    files: {
      [SKILL]: skillWith('allowed-tools: Read'),
      '.claude/skill-migrate.yaml': 'skills:\n  audit: { skip: true }\n',
    },
    passing: forked(['tools: Read']),
  },
  *skill({ skill, choice }) {
    const message = 'The config skips this skill, so it is not checked, and nothing may restrict it.';
    if (choice.skip) yield { file: skill, line: 1, message, help: 'Remove "skip" to have it checked.' };
  },
};
