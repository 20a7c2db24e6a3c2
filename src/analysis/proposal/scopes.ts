import { formatRule, parseRules, type Rule } from '../../claude/permissions.ts';
import type { Skill } from '../../claude/types.ts';
import { checkCommandLine } from '../../runtime/shell/query.ts';
import { commandRules } from '../needs/command-rules.ts';
import { stepsElsewhere } from '../needs/elsewhere.ts';
import { type GrantableNeed, needsOf } from '../needs/index.ts';
import { unmetUnder } from '../needs/unmet.ts';
import { type Command, commandsOf } from './commands.ts';
import { fromHistory, fromText, leastOf, rulesIn } from './evidence.ts';
import { freeFormWork } from './free-form.ts';
import { isAllOfBash, rulesToPass } from './rules-to-pass.ts';
import type { Circumstances, OpenWork, RuleEvidence } from './types.ts';

export interface Scoping {
  /** The scopes, and `Write` if a command sends its output to a file. */
  evidence: RuleEvidence[];
  /** Why the scopes are not all that the skill needs of Bash. */
  openWork?: OpenWork;
}

/** A longer list is no longer one that a person checks. */
const MOST_SCOPES = 15;
const MOST_PAGES = 4;
/** A script that the model has just written can hold anything. */
const SCRATCH_SCRIPT = /[( "']\/(?:var\/)?tmp\//;

/** The scopes under which the guard passes a skill's commands, given `granted`, which has no bare Bash. */
export function scopeCommands(skill: Skill, granted: readonly Rule[], circumstances: Circumstances): Scoping {
  const { usage, isConfined } = circumstances;
  const base = granted.map(formatRule);
  const commands = commandsOf(skill, circumstances);
  const scoped = commands.map((command) => scopeCommand(command, base, isConfined));
  const spelt = [...scoped.flatMap(({ evidence }) => evidence), ...fromHistory(usage).filter(isForBash)];
  const unmet = unspeltNeeds(skill, [...granted, ...parseRules(rulesIn(spelt))]);
  const needed = [...spelt, ...unmet.flatMap((need) => fromText(need.rules, need)).filter(isLimited)];
  const evidence = leastOf(needed.some(isForBash) ? needed : [...needed, ...commands.flatMap(ownRules)], granted);

  const rules = [...base, ...rulesIn(evidence)];
  const scopes = evidence.filter(isForBash).length;
  const openWork =
    scoped.find((scoping) => scoping.openWork)?.openWork ??
    at('free-form', freeFormWork(skill)) ??
    (usage ? undefined : unknownCommands(skill, unmet)) ??
    (usage?.unnamedCommands ? { kind: 'unnamed-in-history', calls: usage.unnamedCommands } : undefined) ??
    (scopes > MOST_SCOPES ? { kind: 'too-many', scopes } : undefined) ??
    at(
      'unchecked',
      commands.find(({ sample, isOptional }) => !isOptional && !checkCommandLine(sample, rules, { isConfined }).pass),
    ) ??
    (rules.some((rule) => rule.startsWith('Bash(')) ? undefined : { kind: 'no-commands' });
  return { evidence, openWork };
}

function scopeCommand(command: Command, base: string[], isConfined?: boolean): Scoping {
  const { rules, obstacle } = rulesToPass(command.sample, base, { isConfined });
  const rule = obstacle?.rule ?? rules.find((candidate) => SCRATCH_SCRIPT.test(candidate));
  if (!obstacle && !rule) return { evidence: fromText(rules, command) };
  if (command.isOptional) return { evidence: [] };
  const { line, quote } = command;
  return { evidence: [], openWork: rule ? { kind: 'runs-anything', rule, line, quote } : at('unchecked', command) };
}

/** What the prose asks of Bash without a command: "commit the changes", "run the tests". */
function unspeltNeeds(skill: Skill, rules: readonly Rule[]): GrantableNeed[] {
  return needsOf(skill).flatMap((need) => {
    const isProse = need.kind === 'command' && need.source === 'prose';
    const isTool = need.kind === 'tool' && need.tool === 'Bash';
    return ((isProse || isTool) && unmetUnder(rules, need)) || [];
  });
}

/** Commands that the text does not show. A run in the history does. */
function unknownCommands(skill: Skill, unmet: GrantableNeed[]): OpenWork | undefined {
  const unnamed = unmet.find(({ certain, rules }) => certain && rules.includes('Bash'));
  return at('unnamed', unnamed) ?? at('steps-elsewhere', stepsElsewhere(skill) ?? manyPages(skill));
}

/** A skill that points to this many pages of its own keeps much of its work in them. */
function manyPages(skill: Skill): GrantableNeed | undefined {
  const pages = needsOf(skill).flatMap((need) => (need.kind === 'file' && need.path.endsWith('.md') ? need : []));
  return new Set(pages.map(({ path }) => path)).size > MOST_PAGES ? pages[0] : undefined;
}

/** Commands that only read need no rule, but without any rule the skill would have no Bash to run them in. */
function ownRules(command: Command): RuleEvidence[] {
  return command.isOptional ? [] : fromText(commandRules(command.sample), command).filter(isLimited);
}

function at(
  kind: 'free-form' | 'unnamed' | 'steps-elsewhere' | 'unchecked',
  passage: Pick<Command, 'line' | 'quote'> | undefined,
): OpenWork | undefined {
  return passage && { kind, line: passage.line, quote: passage.quote };
}

export function isForBash({ rule }: RuleEvidence): boolean {
  return rule.startsWith('Bash(');
}

function isLimited({ rule }: RuleEvidence): boolean {
  return !isAllOfBash(rule);
}
