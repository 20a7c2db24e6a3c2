import { formatRule, parseRules, type Rule } from '../../claude/permissions.ts';
import { covers } from '../../claude/scopes.ts';
import { limitProblem } from '../../workspace/config/tool-list.ts';
import type { Passage, RuleEvidence, Usage } from './types.ts';

export function fromText(rules: readonly string[], { line, quote }: Passage): RuleEvidence[] {
  return rules.map((rule) => ({ rule, source: 'text', line, quote }));
}

export function fromHistory(usage: Usage | undefined): RuleEvidence[] {
  return [...(usage?.rules ?? [])].map(([rule, calls]) => ({ rule, source: 'history', calls }));
}

export function rulesIn(evidence: readonly RuleEvidence[]): string[] {
  return [...new Set(evidence.map(({ rule }) => rule))];
}

/**
 * The first piece of evidence from each source for each rule that is worth having: one that a list can hold, and that
 * lies neither within `granted` nor within another of them.
 */
export function leastOf(evidence: readonly RuleEvidence[], granted: readonly Rule[]): RuleEvidence[] {
  const candidates = rulesIn(evidence).flatMap(asRule);
  const isWithin = (rule: Rule) => (other: Rule) => other !== rule && covers(other, rule);
  const kept = candidates.filter((rule) => ![...granted, ...candidates].some(isWithin(rule)));
  return kept.flatMap(({ written }) =>
    (['text', 'history', 'default'] as const).flatMap(
      (source) => evidence.find((piece) => piece.rule === written && piece.source === source) ?? [],
    ),
  );
}

/** Nothing unless a list reads the text back as this one rule, so that a skill's words cannot add a second. */
function asRule(text: string): Rule[] {
  const rules = parseRules(text);
  return rules.map(formatRule).join('\n') === text && !limitProblem(text) ? rules : [];
}
