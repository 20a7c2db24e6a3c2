import { forEachChild, parse, type SyntaxNode } from 'unbash';
import { type Call, requiredText } from '../core/hook-input.ts';
import { quote, refuse } from '../core/refusal.ts';
import { grantsWhole, type Restriction, scopesOf } from '../core/restriction.ts';
import { checkUnprotected } from '../files/access.ts';
import { literal, toArgument } from './argument.ts';
import { isCovered, wordsOf } from './command.ts';
import { checkProtectedOperands } from './protected-operands.ts';
import { prepareScopes } from './scopes.ts';
import { checkScript } from './script.ts';
import type { Shell } from './shell.ts';

/** Words that mean the same to PowerShell as to bash: nothing in them is expanded, called or redirected. */
const PLAIN_WORD = /[\w./:=+-]+|'[\w ./:=+,-]+'|"[\w ./:=+,-]+"/g;

/** Checks Bash, and Monitor, which runs its command in the same shell. */
export function checkBash(call: Call, restriction: Restriction): void {
  const shell = openShell(call, restriction);
  if (isUnrestricted(call.tool, restriction)) {
    const { command } = call.input;
    if (typeof command === 'string') checkPlainChanges(parse(command), shell);
    return;
  }
  // Claude Code has no Grep and Glob where it has Bash, so a list without Bash still searches and reads through it.
  if (shell.scopes.length === 0 && call.tool !== 'Bash') refuse(`no rule grants ${call.tool}`);
  const command = requiredText(call.input, 'command');
  // A rule may spell out a whole line, pipes and all.
  const isSpelledOut = shell.scopes.some(({ written }) => written === command.trim() && !/[*$]/.test(written));
  if (isSpelledOut) checkPlainChanges(parse(command), shell);
  else checkScript(command, shell);
}

export function checkPowerShell(call: Call, restriction: Restriction): void {
  if (isUnrestricted(call.tool, restriction)) return;
  const command = requiredText(call.input, 'command').trim();
  const words = command.match(PLAIN_WORD) ?? [];
  if (words.join(' ') !== command) refuse('PowerShell may run only a single command made of plain words');

  const args = words.map((word) => literal(word.replace(/['"]/g, '')));
  if (!isCovered(args, openShell(call, restriction))) refuse(`no rule covers ${quote(command)}`);
}

/** A bare Monitor or PowerShell is still bound by the scopes on Bash, or it would be a way round them. */
function isUnrestricted(tool: string, restriction: Restriction): boolean {
  return (
    grantsWhole(restriction, tool) && (grantsWhole(restriction, 'Bash') || scopesOf(restriction, 'Bash').length === 0)
  );
}

function openShell({ tool, cwd }: Call, restriction: Restriction): Shell {
  const scopes = prepareScopes(scopesOf(restriction, 'Bash', tool), restriction);
  return { restriction, scopes, folders: [cwd], isPlain: false };
}

/** All of Bash can change any file, so this stops only the plain attempt to overwrite the sandbox. */
function checkPlainChanges(node: SyntaxNode, shell: Shell): void {
  const { restriction } = shell;
  if (node.type === 'Command') {
    checkProtectedOperands(wordsOf(node, shell), shell);
    // Folders are not followed here, and `cd copy && rm -r .claude` must not be taken for the project's.
    if (node.name?.text === 'cd') shell.folders = undefined;
  }
  if (node.type === 'Redirect' && node.operator.includes('>') && node.target) {
    const { text, kind } = toArgument(node.target, restriction.locations.home);
    const isOrdinary = process.platform === 'win32' ? !/^\/[^/]{2}/.test(text) : !/^\/(dev|proc)\//.test(text);
    if (kind === 'literal' && isOrdinary) checkUnprotected(text, restriction.locations.cwd, restriction);
  }
  forEachChild(node, (child) => checkPlainChanges(child, shell));
}
