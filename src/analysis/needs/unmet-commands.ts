import { type CommandRuling, checkCommandLine } from '../../runtime/shell/query.ts';
import { ruleFor } from './command-rules.ts';
import { fullPath } from './files.ts';
import { PLACEHOLDER_WORD } from './placeholders.ts';
import { INTERPRETERS, NEED_NO_RULE } from './programs.ts';
import type { CommandNeed, FileNeed } from './types.ts';

/** The rules that a need still lacks, and whether that is sure. */
export interface Shortfall {
  rules: string[];
  certain: boolean;
}

const MOST_RULES = 6;
const SCRIPT_NAME = /[\w-]+\.(?:py|sh|[cm]?js|ts|rb|ps1)\b/;

/** Asks the guard itself, so that a need counts as met exactly when the guard would pass it. */
export function shortfallOfCommand(need: CommandNeed, rules: string[]): Shortfall | undefined {
  const { sample, alternatives = [], source } = need;
  if ([sample, ...alternatives].some((command) => askGuard(command, rules).pass)) return undefined;
  if (source === 'prose') {
    // Our command is only one way to do it, and a rule for the same subcommand shows which the author meant.
    const isMeant = [sample, ...alternatives].some((command) => hasRuleLike(command, rules));
    return { rules: need.rules, certain: !isMeant && !rules.some((written) => written.startsWith('mcp__')) };
  }

  const missing: string[] = [];
  let ruling = askGuard(sample, rules);
  let certain = false;
  while (!ruling.pass && ruling.uncovered && missing.length < MOST_RULES) {
    const next = ruleFor(ruling.uncovered);
    if (missing.includes(next)) break;
    certain ||= isPlainlyUncovered(ruling.uncovered, rules);
    missing.push(next);
    ruling = askGuard(sample, [...rules, ...missing]);
  }
  if (ruling.pass) return { rules: missing.includes('Bash') ? ['Bash'] : missing, certain };
  if (askGuard(sample, [...rules, ...missing, 'Write']).pass)
    return { rules: [...missing, 'Write'], certain: certain || missing.length === 0 };
  // The guard cannot follow the syntax, and the model may well write the command another way.
  return { rules: missing.length > 0 ? missing : ['Bash'], certain };
}

export function shortfallOfScript(need: FileNeed, rules: string[]): Shortfall | undefined {
  const starts = ['', ...[...INTERPRETERS].map((program) => `${program} `)];
  const commands = [fullPath(need.path), need.path].flatMap((script) => starts.map((start) => start + script));
  return commands.some((command) => askGuard(command, rules).pass) ? undefined : { rules: need.rules, certain: true };
}

function askGuard(command: string, rules: string[]): CommandRuling {
  return checkCommandLine(command, rules, { readsFreely: true });
}

/** Not so if what fills a placeholder, or the model's spelling of a script's path, may yet match a rule. */
function isPlainlyUncovered(words: string[], rules: string[]): boolean {
  if (NEED_NO_RULE.has(words[0] ?? '') || words[0] === 'export') return false;
  const line = words.join(' ');
  const script = SCRIPT_NAME.exec(words.slice(0, 3).join(' '))?.[0];
  if (script && rules.some((written) => written.includes(script) && !written.includes('{baseDir}'))) return false;
  const fixed = line.split(new RegExp(`${PLACEHOLDER_WORD}|\\$(?!\\{CLAUDE_)`))[0] ?? '';
  return fixed === line || (fixed !== '' && !rules.some((written) => written.startsWith(`Bash(${fixed}`)));
}

function hasRuleLike(command: string, rules: string[]): boolean {
  const opening = ruleFor(command.split(' ')).replace(/:\*\)$/, ' ');
  return rules.some((written) => written.startsWith(opening));
}
