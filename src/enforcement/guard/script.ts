import { packageVersion, readPackageFile } from '../../base/package.ts';
import { checksum } from '../../text/checksum.ts';
import { withEol } from '../../text/lines.ts';

const GUARD_FORMAT = 1;
const FIRST_LINE = /^\/\/ skill-migrate guard, format (\d+), release \S+, checksum ([0-9a-f]{8})\r?\n/;

let shipped: string | undefined;

/** The guard as this release installs it. */
export function shippedGuard(): string {
  if (shipped === undefined) {
    const code = readPackageFile('dist/guard.cjs');
    shipped = `// skill-migrate guard, format ${GUARD_FORMAT}, release ${packageVersion()}, checksum ${checksum(code)}\n${code}`;
  }
  return shipped;
}

/** `stale` is a guard as another release wrote it. `edited` covers all that must not be replaced unasked. */
export function guardState(text: string | undefined): 'missing' | 'current' | 'stale' | 'edited' {
  if (text === undefined) return 'missing';
  if (withEol(text, '\n') === shippedGuard()) return 'current';
  const [line = '', format, sum] = FIRST_LINE.exec(text) ?? [];
  return Number(format) <= GUARD_FORMAT && checksum(text.slice(line.length)) === sum ? 'stale' : 'edited';
}
