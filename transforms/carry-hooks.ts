import { declaredValue, lineOf } from '../src/claude/frontmatter.ts';
import { areAgentHooksLoadable, hasHooks } from '../src/claude/hooks.ts';
import { isRecord } from '../src/text/yaml.ts';
import { type Draft, note, withNotes } from './draft.ts';

/** A skill's own hooks stop firing once it is forked, so its agent gets them. */
export function carryHooks(draft: Draft): Draft {
  const { skill, agent, decision } = draft;
  const hooks = declaredValue(skill, 'hooks');
  if (decision.outcome !== 'forked' || !hasHooks(hooks)) return draft;
  const line = lineOf(skill, 'hooks');
  if (!agent || skill.place.plugin || !isRecord(hooks) || !areAgentHooksLoadable(hooks)) {
    return withNotes(
      draft,
      note('hooks-carried', line, 'Its hooks do not fire in a fork, and its agent cannot take them.'),
    );
  }
  return withNotes(
    { ...draft, agent: { ...agent, hooks } },
    note('hook-command', line, 'Its hooks run their commands outside the sandbox.'),
    skill.place.kind !== 'user' &&
      note(
        'hooks-carried',
        line,
        'Its hooks are carried to the agent, where an untrusted folder, as in CI, skips them.',
      ),
  );
}
