import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { isHarmlessSetting } from '../../runtime/shell/variables.ts';
import { isFixed, prefixOf } from './command-prefix.ts';
import { PLACEHOLDER_WORD } from './placeholders.ts';
import { NEED_NO_RULE } from './programs.ts';

const ASSIGNMENT = /^\w+=/;
/** With any arguments these programs run anything, so a command of theirs that is spelt out gets an exact rule. */
const WORTH_AN_EXACT_RULE = /^(?:(?:sed|awk) [^\n*(),$`\\]{1,80}|make|yarn|[\w.-]+ (?:--version|-v|-V))$/;

/** A rule for each program that a command runs, such as `Bash(gh pr diff:*)`, or `Bash` if no scope can name it. */
export function commandRules(sample: string): string[] {
  const programs = programsIn(parse(sample));
  const needing = programs.filter(([name = '']) => !NEED_NO_RULE.has(name));
  const rules = (needing.length > 0 ? needing : programs).map(ruleFor);
  return rules.includes('Bash') ? ['Bash'] : [...new Set(rules)];
}

/** The words of each simple command as written, those in substitutions too, after any variables that a rule must name. */
export function programsIn(node: SyntaxNode): string[][] {
  const found: string[][] = [];
  if (node.type === 'Command' && node.name) {
    const settings = node.prefix.filter((part) => part.type === 'Assignment');
    const named = settings.every(({ name }) => isHarmlessSetting(name)) ? [] : settings;
    found.push([...named, node.name, ...node.args].map(({ text }) => text));
  }
  forEachChild(node, (child) => void found.push(...programsIn(child)));
  return found;
}

/** The rule for one simple command. It keeps the quotes, since Claude Code compares them too. */
export function ruleFor(written: string[]): string {
  const start = written.findIndex((word) => !ASSIGNMENT.test(word));
  const settings = written.slice(0, start).map(settingIn);
  const words = written.slice(start);
  const { length } = prefixOf(words.map(unquoted));
  if (length === 0) return 'Bash';
  if (words[0] === 'export' && words.length === 2) return `Bash(export ${settingIn(words[1] ?? '')})`;
  const line = words.join(' ');
  const isExact = length === 1 && WORTH_AN_EXACT_RULE.test(line) && !line.includes(PLACEHOLDER_WORD);
  const scope = isExact ? line : `${words.slice(0, length).join(' ')}:*`;
  return `Bash(${[...settings, scope].join(' ').replace('{baseDir}', '${CLAUDE_SKILL_DIR}')})`;
}

/** A value may differ from run to run, or be a secret. A search path is spelt out, as any path would load any code. */
function settingIn(assignment: string): string {
  return /^\w*PATH=/.test(assignment) && isFixed(assignment) ? assignment : assignment.replace(/=.*/s, '=*');
}

export function unquoted(word: string): string {
  return word.replace(/["']/g, '');
}
