import { packageVersion, readPackageFile } from '../../base/package.ts';
import { FORMAT } from '../../runtime/policy/format.ts';
import { SCRIPT_PATH, SHELL_PATH } from '../../runtime/policy/paths.ts';
import { checksum } from '../../text/checksum.ts';

/** The guard is these two files, which are installed and removed together. */
export const GUARD_FILES = [SCRIPT_PATH, SHELL_PATH] as const;

export type GuardFile = (typeof GUARD_FILES)[number];

const FIRST_LINE = /^(?:\/\/|#) skill-migrate guard, format (\d+), release \S+, checksum ([0-9a-f]{8})\n/;

const shipped = new Map<GuardFile, string>();

/** The file as this release installs it. */
export function shippedFile(file: GuardFile): string {
  const known = shipped.get(file);
  if (known) return known;
  const [comment, source] = file === SHELL_PATH ? ['#', 'dist/guard.sh'] : ['//', 'dist/guard.cjs'];
  const code = readPackageFile(source);
  const text = `${comment} skill-migrate guard, format ${FORMAT}, release ${packageVersion()}, checksum ${checksum(code)}\n${code}`;
  shipped.set(file, text);
  return text;
}

/** `stale` is the file as another release wrote it. `edited` covers all that must not be replaced unasked. */
export function guardFileState(
  file: GuardFile,
  stored: string | undefined,
): 'missing' | 'current' | 'stale' | 'edited' {
  if (stored === undefined) return 'missing';
  const text = `${stored.replaceAll('\r\n', '\n').trim()}\n`;
  if (text === shippedFile(file)) return 'current';
  const [line = '', format, sum] = FIRST_LINE.exec(text) ?? [];
  return Number(format) <= FORMAT && checksum(text.slice(line.length)) === sum ? 'stale' : 'edited';
}
