import { formatRule, type Rule } from '../claude/permissions.ts';

/** A rule that no call can match. */
export interface DeadRule {
  rule: Rule;
  /** A clause. */
  cause: string;
  /** What its author meant. */
  mended: string;
}

/** What authors write for the skill's folder, and Claude Code leaves as it is. */
const FOLDER_PLACEHOLDER = /(?:\$?\{\{?|<)(?:base|skill)[_ -]?(?:dir|path|root)(?:\}\}?|>)|\$(?:CLAUDE_)?SKILL_DIR\b/gi;

const SLIPS: { tools: RegExp; pattern: RegExp; replacement: string; cause(found: string): string }[] = [
  {
    tools: /^Bash$/,
    pattern: FOLDER_PLACEHOLDER,
    replacement: '$${CLAUDE_SKILL_DIR}',
    cause: (found) => `Claude Code does not expand ${found}`,
  },
  {
    tools: /^Bash$/,
    pattern: /:\*(?= \S)/g,
    replacement: ' *',
    cause: () => '":*" stands for any arguments only at the end',
  },
  {
    tools: /^WebFetch$/,
    pattern: /^(?!domain:)(?:https?:\/\/)?([\w*.-]+\.[a-z]+)(?:\/\**)?$/gi,
    replacement: 'domain:$1',
    cause: () => 'a WebFetch rule takes only "domain:" and a host',
  },
];

export function deadRulesOf(rules: readonly Rule[]): DeadRule[] {
  return rules.flatMap((rule) => {
    const { tool, scope = '' } = rule;
    const slips = SLIPS.filter(({ tools, pattern }) => tools.test(tool) && scope.search(pattern) !== -1);
    if (!slips[0]) return [];
    const mended = slips.reduce((text, { pattern, replacement }) => text.replace(pattern, replacement), scope);
    const cause = slips[0].cause(scope.match(slips[0].pattern)?.[0] ?? '');
    return { rule, cause, mended: formatRule({ ...rule, scope: mended }) };
  });
}

export function describeDeadRule({ rule, cause }: DeadRule): string {
  return `${formatRule(rule)} can never match, as ${cause}.`;
}
