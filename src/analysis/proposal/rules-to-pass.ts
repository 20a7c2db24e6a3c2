import { parse } from 'unbash';
import { parseRules } from '../../claude/permissions.ts';
import { canRunAnything } from '../../claude/scopes.ts';
import { type CommandRuling, checkCommandLine } from '../../runtime/shell/query.ts';
import { programsIn, ruleFor } from '../needs/command-rules.ts';
import { NEED_NO_RULE } from '../needs/programs.ts';

export interface Passing {
  /** What has to be added. With an obstacle, only as far as that. */
  rules: string[];
  /** A rule that would be all of Bash, or none if the guard refuses the command whatever the scopes. */
  obstacle?: { rule?: string };
}

interface Options {
  isConfined?: boolean;
  /** Sees the words of each simple command before a rule is made of them. */
  censor?(words: string[]): string[];
}

/** Adds one rule after another to `granted` until the guard itself passes the command. */
export function rulesToPass(command: string, granted: readonly string[], options: Options = {}): Passing {
  const { isConfined, censor = (words: string[]) => words } = options;
  const rules: string[] = [];
  const ask = (...more: string[]) => checkCommandLine(command, [...granted, ...rules, ...more], { isConfined });
  for (let ruling = ask(); !ruling.pass; ruling = ask()) {
    const { reason, uncovered } = ruling;
    const candidates = (uncovered ? [uncovered] : programsOf(command)).map((words) => ruleFor(censor(words)));
    const helps = (next: CommandRuling): boolean => next.pass || next.reason !== reason;
    // Bare Bash would help with any refusal, so it says something only about a command that lacks a rule.
    const ordered = uncovered ? candidates : ['Write', ...candidates.filter((rule) => rule !== 'Bash')];
    const rule = ordered.find((candidate) => !rules.includes(candidate) && helps(ask(candidate)));
    if (rule === undefined || isAllOfBash(rule)) return { rules, obstacle: { rule } };
    rules.push(rule);
  }
  return { rules };
}

export function isAllOfBash(rule: string): boolean {
  return rule === 'Bash' || parseRules(rule).some(canRunAnything);
}

function programsOf(command: string): string[][] {
  return programsIn(parse(command)).filter(([name = '']) => !NEED_NO_RULE.has(name));
}
