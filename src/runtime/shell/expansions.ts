import type { ParameterExpansionPart, TestBinaryExpression } from 'unbash';
import { quote, refuse } from '../core/refusal.ts';
import { NUMBER_VARIABLE } from './argument.ts';

// Bash evaluates the *value* of a variable in arithmetic, in a subscript and in `${!x}` or `${x@P}`.
// A value such as `a[$(…)]` then runs a command that stands nowhere in the script's syntax.

export function checkArithmetic(text: string): void {
  if (!/^\$?[\d\s()+*/%<>=!&|-]*$/.test(text)) refuse(`arithmetic may hold only numbers, unlike ${quote(text)}`);
}

export function checkComparison({ operator, left, right }: TestBinaryExpression): void {
  if (!/^-(eq|ne|lt|le|gt|ge)$/.test(operator)) return;
  const isNumber = (text: string) => /^-?\d+$/.test(text) || NUMBER_VARIABLE.test(text);
  if (!isNumber(left.text) || !isNumber(right.text)) refuse(`compare with \`[ "$a" ${operator} "$b" ]\`, not \`[[\``);
}

export function checkParameter(part: ParameterExpansionPart): void {
  const { text, parameter, prefix, index } = part;
  const isPlain =
    /^(\w+|[@*#?])$/.test(parameter) &&
    prefix !== '!' &&
    /^(\d+|[@*])?$/.test(index?.text ?? '') &&
    // Quoting inside the braces differs from shell to shell, so nothing that could run may stand there.
    !/[`('{]|\$\[/.test(text.slice(2)) &&
    isPlainOperation(part);
  if (!isPlain) refuse(`cannot tell what ${quote(text)} expands to`);
}

/** Catches an expansion that the parser took for plain text, as it does with zsh's `$~x` and `$=x`. */
export function checkPlainText(text: string): void {
  if (/`|\$[\w({[=~^+]/.test(text.replace(/\\./gs, '_'))) refuse(`cannot tell what ${quote(text)} expands to`);
}

function isPlainOperation({ operation }: ParameterExpansionPart): boolean {
  switch (operation?.type) {
    case undefined:
    case 'Remove':
    case 'Replace':
    case 'CaseModification':
      return true;
    case 'Default':
      return !operation.operator.includes('=');
    case 'Slice':
      return /^[\d\s-]*$/.test(operation.offset.text + (operation.length?.text ?? ''));
    default:
      return false;
  }
}
