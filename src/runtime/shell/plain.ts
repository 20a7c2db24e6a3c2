import { type Command, forEachChild, type SyntaxNode } from 'unbash';
import { isCovered, wordsOf } from './command.ts';
import type { Shell } from './shell.ts';

const COMPOUND = /^(Subshell|BraceGroup|Case|ProcessSubstitution|BraceExpansion|ParameterExpansion|Time)$/;
const QUOTED_TEXT = /^\$\(cat <<-?\s*['"]/;
/** Claude Code takes these for expansions even in quotes. */
const LOOKS_EXPANDED = /\$|\{.*(,|\.\.)/;

/**
 * Whether a script has a form in which Claude Code runs its read-only programs without a rule: commands joined by
 * operators or conditions, with no variable, group or background job. It asks about any other, and so does the guard.
 */
export function isPlain(node: SyntaxNode, shell: Shell, parent?: SyntaxNode): boolean {
  let result = isPlainNode(node, shell, parent);
  forEachChild(node, (child) => {
    result &&= isPlain(child, shell, node);
  });
  return result;
}

function isPlainNode(node: SyntaxNode, shell: Shell, parent?: SyntaxNode): boolean {
  switch (node.type) {
    case 'Statement':
      return !node.background;
    case 'Command':
      return isPlainCommand(node, shell);
    case 'SimpleExpansion':
      return node.text === '$HOME' || (/^\$(PWD|USER)$/.test(node.text) && isSentence(parent));
    case 'CommandExpansion':
      return QUOTED_TEXT.test(node.text) || (isSentence(parent) && !node.text.includes('|'));
    default:
      return !COMPOUND.test(node.type);
  }
}

function isPlainCommand(command: Command, shell: Shell): boolean {
  const words = wordsOf(command, shell);
  const name = words[0]?.text ?? '';
  const isDoubtful =
    /^(exit|read|set|tee)$/.test(name) ||
    (name === 'command' && /^-[vV]$/.test(words[1]?.text ?? '')) ||
    (/^(git|grep|rg|sed)$/.test(name) && words.some(({ text }) => LOOKS_EXPANDED.test(text)));
  return !isDoubtful || isCovered(words, shell);
}

/** Among other words in quotes, as in "Branch: $(…)", a value is taken for neither a flag nor a path. */
function isSentence(node?: SyntaxNode): boolean {
  return node?.type === 'DoubleQuoted' && node.parts.some(({ type, text }) => type === 'Literal' && /\s/.test(text));
}
