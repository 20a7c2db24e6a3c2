import { type AndOr, forEachChild, parse, type SyntaxNode } from 'unbash';
import { quote, refuse } from '../core/refusal.ts';
import { checkCommand, wordsOf } from './command.ts';
import { isPlain } from './plain.ts';
import { checkRedirect } from './redirects.ts';
import { eitherOf, foldersAfterCd, type Shell } from './shell.ts';
import { checkSyntax } from './syntax.ts';
import { checkVariable, checkVariableUse } from './variables.ts';

/** Checks every command that a script could run, whichever way its conditions fall. */
export function checkScript(source: string, shell: Shell): void {
  if (/[^\P{Cc}\t\n]/u.test(source)) refuse('the command holds a control character');
  // Bash joins such lines before it reads them, so the halves could form `$(` unseen.
  const splitWord = /\S\\\n\S/.exec(source)?.[0];
  if (splitWord) refuse(`put a space before the backslash in ${quote(splitWord)}`);
  const script = parse(source);
  visit(script, { ...shell, isPlain: isPlain(script, shell) });
}

function visit(node: SyntaxNode, shell: Shell): void {
  checkSyntax(node);
  switch (node.type) {
    case 'AndOr':
      visitChain(node, shell);
      return;
    case 'Subshell':
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      visitChildren(node, { ...shell });
      return;
    case 'For':
      checkVariable(node.name.text, shell);
      visitLoop(node, shell);
      return;
    case 'While':
      visitLoop(node, shell);
      return;
    case 'Redirected':
      // The files are opened before the commands inside can change the folder.
      for (const child of [...node.redirects, node.command]) visit(child, shell);
      return;
    case 'Command':
      visitChildren(node, shell);
      checkCommand(node, shell);
      return;
    case 'SimpleExpansion':
    case 'ParameterExpansion':
      checkVariableUse(node.text, shell);
      break;
    case 'Redirect':
      checkRedirect(node, shell);
      break;
  }
  visitChildren(node, shell);
}

function visitChildren(node: SyntaxNode, shell: Shell): void {
  forEachChild(node, (child) => visit(child, shell));
}

/** In `cd docs && …` the rest runs only in `docs`; after the chain, or after `||`, the `cd` may have failed. */
function visitChain({ commands, operators }: AndOr, shell: Shell): void {
  let reached = shell.folders;
  for (const [index, command] of commands.entries()) {
    const before = { ...shell };
    visit(command, shell);
    reached = eitherOf(reached, shell.folders);

    const [name, ...args] = command.type === 'Command' ? wordsOf(command, before) : [];
    const nextNeedsThis = operators[index] === '&&' && operators[index - 1] !== '||';
    if (!nextNeedsThis) shell.folders = reached;
    else if (name?.source === 'cd') shell.folders = foldersAfterCd(args, before);
  }
}

/** A loop that changes the folder may start its next round anywhere. */
function visitLoop(loop: SyntaxNode, shell: Shell): void {
  const before = shell.folders;
  visitChildren(loop, shell);
  if (shell.folders?.length === before?.length) return;
  shell.folders = undefined;
  visitChildren(loop, shell);
}
