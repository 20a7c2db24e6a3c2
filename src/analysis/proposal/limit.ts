import { parseRules, type Rule } from '../../claude/permissions.ts';
import type { Skill } from '../../claude/types.ts';
import { needsOf } from '../needs/index.ts';
import { unmetUnder } from '../needs/unmet.ts';
import { fromHistory, fromText, leastOf } from './evidence.ts';
import { type Scoping, scopeCommands } from './scopes.ts';
import type { Circumstances, RuleEvidence } from './types.ts';

/** Nearly every skill looks at the project, and the guard lets it unless a list says otherwise. */
export const READING: Rule[] = parseRules('Read, Grep, Glob');

/**
 * A whole list for a skill, whatever it lists now. It never has bare Bash: `openWork` says if that is needed too.
 * What the text only perhaps needs is included, since a limit approves nothing.
 */
export function limitFor(skill: Skill, circumstances: Circumstances): Scoping {
  const reading = READING.map(({ tool }): RuleEvidence => ({ rule: tool, source: 'default' }));
  const tools = needsOf(skill).flatMap((need) => {
    const unmet = 'tool' in need && need.tool !== 'Bash' && unmetUnder(READING, need);
    return unmet ? fromText(unmet.rules, need) : [];
  });
  const { evidence, openWork } = scopeCommands(skill, READING, circumstances);
  const changes = openWork?.kind === 'free-form' ? fromText(['Edit', 'Write'], openWork) : [];
  return {
    evidence: leastOf([...reading, ...tools, ...changes, ...evidence, ...fromHistory(circumstances.usage)], []),
    openWork: openWork?.kind === 'no-commands' ? undefined : openWork,
  };
}
