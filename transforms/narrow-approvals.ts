import { declaredValue } from '../src/claude/frontmatter.ts';
import { setField, yamlText } from '../src/claude/frontmatter-edits.ts';
import { formatRule, parseRules, type Rule } from '../src/claude/permissions.ts';
import { coversTool } from '../src/claude/tools.ts';
import { setConfinementNotice } from '../src/enforcement/fork/confinement.ts';
import { type Draft, withEdits } from './draft.ts';

/** Leaves a confined skill's `allowed-tools` only what its sandbox grants too. Nothing new is pre-approved. */
export function narrowApprovals(draft: Draft): Draft {
  const { skill, choice, grants, decision } = draft;
  if (!choice.confineTo || decision.isFrozen) return draft;
  const listed = parseRules(declaredValue(skill, 'allowed-tools'));
  const common = listed.flatMap((rule) => grants.flatMap((grant) => narrower(rule, grant)));
  const [before, after] = [listed, common].map((rules) => [...new Set(rules.map(formatRule))].join(', '));
  const narrowing = before === after ? [] : setField(skill, 'allowed-tools', after ? yamlText(after) : '[]');
  return withEdits(draft, [...narrowing, ...setConfinementNotice(skill, choice.useAgent !== undefined)]);
}

function narrower(a: Rule, b: Rule): Rule[] {
  if (covers(b, a)) return [a];
  return covers(a, b) ? [b] : [];
}

function covers(outer: Rule, inner: Rule): boolean {
  return coversTool(outer.tool, inner.tool) && (outer.scope === undefined || outer.scope === inner.scope);
}
