import ignore, { type Ignore } from 'ignore';
import { BOM } from './bytes.ts';

/** One line of a `.gitignore`. */
export interface IgnoreRule {
  line: number;
  /** As written, with any `!`. */
  pattern: string;
  isNegated: boolean;
}

interface CompiledRule extends IgnoreRule {
  glob: string;
  isForFolders: boolean;
  /** Text that every match holds. Of thousands of rules, this rules out all but a few for any path. */
  fragment: string;
  matcher?: Ignore;
}

/** The rules of one `.gitignore`, asked about one path at a time. What they say of its folders is not inherited. */
export class Gitignore {
  readonly #rules: CompiledRule[];

  constructor(text: string) {
    this.#rules = text.replace(BOM, '').split(/\r?\n/).flatMap(parseLine);
  }

  /** The rule that decides about a path, which has forward slashes and counts from the file's folder. */
  ruleFor(relative: string, isFolder: boolean): IgnoreRule | undefined {
    return this.#rules.findLast(
      (rule) => relative.includes(rule.fragment) && (isFolder || !rule.isForFolders) && matches(rule, relative),
    );
  }
}

function parseLine(written: string, index: number): CompiledRule[] {
  const pattern = written.replace(/(?<![\\ ]) +$/, '');
  const isNegated = pattern.startsWith('!');
  const glob = pattern.slice(Number(isNegated)).replace(/\/$/, '');
  if (glob === '' || pattern.startsWith('#')) return [];
  const literals = glob.split(/\[.*\]|[\\/*?[]/);
  const fragment = literals.reduce((longest, literal) => (literal.length > longest.length ? literal : longest));
  return [{ line: index + 1, pattern, isNegated, glob, isForFolders: pattern.endsWith('/'), fragment }];
}

function matches(rule: CompiledRule, relative: string): boolean {
  // With `!*/`, the library does not hand a folder's verdict down to what it holds.
  rule.matcher ??= ignore({ ignorecase: false, allowRelativePaths: true }).add([
    rule.glob.replace(/^[!#]/, '\\$&'),
    '!*/',
  ]);
  return rule.matcher.ignores(relative);
}
