import path from 'node:path';
import { ProtectedRefusal } from '../files/access.ts';
import { pathWithin } from '../files/resolve.ts';
import type { Argument } from './argument.ts';
import type { Shell } from './shell.ts';

/** A rule for `rm` or `cp` covers any operand, so this stops the plain attempt to end the restriction with one. */
export function checkProtectedOperands([first, ...args]: Argument[], { restriction, folders = [] }: Shell): void {
  const { removed = [], written = [] } = changesOf(path.posix.basename(first?.text ?? ''), args);
  for (const operand of [...removed, ...written]) {
    const changes = (file: string, guarded: string) =>
      pathWithin(guarded, file) !== undefined || (removed.includes(operand) && pathWithin(file, guarded) !== undefined);

    for (const file of folders.map((folder) => path.resolve(folder, operand.text))) {
      if (restriction.protectedPaths.some((guarded) => changes(file, guarded)))
        throw new ProtectedRefusal(operand.text);
    }
  }
}

function changesOf(program: string, args: Argument[]): { removed?: Argument[]; written?: Argument[] } {
  const operands = args.filter(({ text }) => /^[^-]/.test(text));
  switch (program) {
    case 'rm':
    case 'unlink':
      return { removed: operands };
    case 'mv':
      return { removed: operands.slice(0, -1), written: operands.slice(-1) };
    case 'cp':
    case 'ln':
      return { written: operands.slice(-1) };
    case 'chmod':
    case 'tee':
    case 'truncate':
      return { written: operands };
    case 'sed':
      return args.some(({ text }) => /^(-[a-zA-Z]*i|--in-place)/.test(text)) ? { written: operands } : {};
    default:
      return {};
  }
}
