import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { PLACEHOLDER_WORD } from './placeholders.ts';
import { INTERPRETERS, NEED_NO_RULE, WITH_SUBCOMMANDS } from './programs.ts';

/** Where one more word is needed to say what is done, as in `gh pr view` and `npm run build`. */
const GROUP =
  /^(?:(?:gh|glab|aws|az|gcloud) (?!api$)\S+|\S+ (?:run|exec|dlx|compose)|git (?:stash|worktree|remote|submodule))$/;
const SUBCOMMAND = /^[a-z@][\w:@/.-]*$/;
/** A program or script whose name is known before the command runs. */
const FIXED_NAME = /^(?:\$\{CLAUDE_\w+\}|\{baseDir\})?[\w.~/@+-]+$/;

/** A rule for each program that a command runs, such as `Bash(gh pr diff:*)`, or `Bash` if no scope can name it. */
export function commandRules(sample: string): string[] {
  const programs = programsIn(parse(sample));
  const needing = programs.filter(([name = '']) => !NEED_NO_RULE.has(name));
  const rules = (needing.length > 0 ? needing : programs).map(ruleFor);
  return rules.includes('Bash') ? ['Bash'] : [...new Set(rules)];
}

/** The words of each simple command, those in substitutions too. */
export function programsIn(node: SyntaxNode): string[][] {
  const found: string[][] = [];
  if (node.type === 'Command' && node.name) {
    found.push([node.name, ...node.args].map(({ text }) => text.replace(/["']/g, '')));
  }
  forEachChild(node, (child) => void found.push(...programsIn(child)));
  return found;
}

/** The rule for one simple command. */
export function ruleFor([name = '', ...args]: string[]): string {
  if (!isFixed(name)) return 'Bash';
  const prefix = [name, ...(INTERPRETERS.has(name) ? scriptOf(args) : subcommandsOf(name, args))];
  return `Bash(${prefix.join(' ').replace('{baseDir}', '${CLAUDE_SKILL_DIR}')}:*)`;
}

function scriptOf([first = '', second = '']: string[]): string[] {
  if (first === '-m') return isFixed(second) ? [first, second] : [];
  return isFixed(first) && !first.startsWith('-') ? [first] : [];
}

function subcommandsOf(name: string, [first = '', second = '']: string[]): string[] {
  const isSubcommand = (word: string): boolean => SUBCOMMAND.test(word) && isFixed(word);
  if (!WITH_SUBCOMMANDS.has(name) || !isSubcommand(first)) return [];
  return GROUP.test(`${name} ${first}`) && isSubcommand(second) ? [first, second] : [first];
}

function isFixed(word: string): boolean {
  return FIXED_NAME.test(word) && !word.includes(PLACEHOLDER_WORD);
}
