import path from 'node:path';
import { lineOf } from '../src/claude/frontmatter.ts';
import { formatRule } from '../src/claude/permissions.ts';
import { isGuardable } from '../src/claude/scopes.ts';
import { withGuard } from '../src/enforcement/fork/agent-file.ts';
import { guardGap, whyNoGuard } from '../src/enforcement/guard/readiness.ts';
import { relativePath } from '../src/text/paths.ts';
import { type Draft, isRewritten, note, withNotes } from './draft.ts';

/** An agent's `tools` throws scopes away, so the guard enforces them. Any that stay open are reported. */
export function addGuard(draft: Draft): Draft {
  const { skill, agent, grants, choice } = draft;
  const scoped = grants.filter((rule) => rule.scope !== undefined);
  if (scoped.length === 0 || !isRewritten(draft) || draft.hasTightAgent) return draft;
  const line = lineOf(skill, 'allowed-tools');
  const open = (rules: typeof scoped, cause: string) =>
    rules.length > 0 && note('scope-open', line, `${rules.map(formatRule).join(', ')}: open, as ${cause}.`);

  const gap = guardGap(skill.place);
  if (choice.useAgent) return withNotes(draft, gap && note('guard-gap', line, gap));
  if (!agent) return withNotes(draft, open(scoped, 'a deny list knows no scopes'));
  const obstacle = choice.guard === false ? 'the guard is turned off' : whyNoGuard(skill.place);
  if (obstacle) return withNotes(draft, open(scoped, obstacle));

  const unknown = open(
    scoped.filter((rule) => !isGuardable(rule)),
    'the guard knows no scopes for this tool',
  );
  if (!scoped.some(isGuardable)) return withNotes(draft, unknown);
  const skillDir = relativePath(skill.place.base, path.dirname(skill.loadedAt));
  return withNotes(
    { ...draft, agent: withGuard(agent, grants, skill.place, skillDir) },
    unknown,
    gap && note('guard-gap', line, gap),
  );
}
