import type { SyntaxNode } from 'unbash';
import { quote, refuse } from '../core/refusal.ts';
import { checkBraces } from './argument.ts';
import { checkArithmetic, checkComparison, checkParameter, checkPlainText } from './expansions.ts';
import { checkHereDocument } from './redirects.ts';

const UNSUPPORTED: Partial<Record<SyntaxNode['type'], string>> = {
  ArithmeticFor: '`for ((…))`',
  Coproc: '`coproc`',
  ExtendedGlob: 'an extended glob',
  FileDescriptorVariable: 'a named descriptor',
  Function: 'a function',
  LocaleString: 'a translated string',
  Select: '`select`',
};

/** Refuses, whatever the rules, the syntax that could run a command which the parsed script does not show. */
export function checkSyntax(node: SyntaxNode): void {
  const unsupported = UNSUPPORTED[node.type];
  if (unsupported) refuse(`${unsupported} cannot be checked; write out the commands`);

  switch (node.type) {
    case 'Script':
      if (node.errors?.[0]) refuse(`the command is not valid bash (${node.errors[0].message})`);
      break;
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      // `${ …; }` runs in the current shell, and shells differ on the escapes between backticks.
      if (!node.script || /^\$\{|^`.*\\/s.test(node.text)) refuse(`write ${quote(node.text)} as a plain \`$(…)\``);
      break;
    case 'Word':
      checkBraces(node);
      if (!node.parts) checkPlainText(node.text);
      break;
    case 'Literal':
      checkPlainText(node.text);
      break;
    case 'ParameterExpansion':
      checkParameter(node);
      break;
    case 'ArithmeticExpansion':
      checkArithmetic(node.text);
      break;
    case 'ArithmeticCommand':
      checkArithmetic(node.body);
      break;
    case 'TestBinary':
      checkComparison(node);
      break;
    case 'TestUnary':
      if (node.operator === '-v' || node.operator === '-R') refuse('test a variable with `-n`');
      break;
    case 'Assignment':
      if (node.index) checkArithmetic(node.index.text);
      break;
    case 'ArrayValue':
      if (node.elements.some(({ text }) => text.startsWith('['))) refuse('an array may not be given subscripts');
      break;
    case 'HereDoc':
      checkHereDocument(node);
      break;
  }
}
