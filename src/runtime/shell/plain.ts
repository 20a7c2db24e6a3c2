import { forEachChild, type SyntaxNode } from 'unbash';

const COMPOUND = /^(Subshell|BraceGroup|Case|ProcessSubstitution|BraceExpansion|ParameterExpansion|Time)$/;
const QUOTED_TEXT = /^\$\(cat <<-?\s*['"]/;

/**
 * Whether every word of a script can be read off its text. Claude Code runs its read-only programs without a rule only
 * in such a script: commands joined by operators or conditions, with no variable, group or background job.
 */
export function isPlain(node: SyntaxNode, parent?: SyntaxNode): boolean {
  if (COMPOUND.test(node.type) || ('background' in node && node.background)) return false;
  if (node.type === 'SimpleExpansion') return node.text === '$HOME';
  if (node.type === 'CommandExpansion') {
    // Beside other text in quotes, as in "Branch: $(…)", the output can become neither a flag nor a whole path.
    const isInText = parent?.type === 'DoubleQuoted' && parent.parts.some(({ type }) => type === 'Literal');
    if (!isInText && !QUOTED_TEXT.test(node.text)) return false;
  }

  let areChildrenPlain = true;
  forEachChild(node, (child) => {
    areChildrenPlain &&= isPlain(child, node);
  });
  return areChildrenPlain;
}
