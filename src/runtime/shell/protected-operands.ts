import path from 'node:path';
import { ProtectedRefusal } from '../files/access.ts';
import { contains } from '../files/resolve.ts';
import type { Argument } from './argument.ts';
import type { Shell } from './shell.ts';

/** A rule for `rm` or `cp` covers any operand, so this stops the plain attempt to end the restriction with one. */
export function checkProtectedOperands([first, ...args]: Argument[], { restriction, folders = [] }: Shell): void {
  const { removed = [], written = [] } = changesOf(path.posix.basename(first?.text ?? ''), args);
  const filesOf = ({ text, kind }: Argument) => {
    if (kind !== 'literal') return [];
    return path.isAbsolute(text) ? [path.resolve(text)] : folders.map((folder) => path.resolve(folder, text));
  };

  for (const operand of [...removed, ...written]) {
    const isChanged = (guarded: string) =>
      filesOf(operand).some(
        (file) => contains(guarded, file) || (removed.includes(operand) && contains(file, guarded)),
      );
    if (restriction.protectedPaths.some(isChanged)) throw new ProtectedRefusal(operand.text);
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
