import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** This module lies one folder below the package's root, in `src` and when bundled in `dist`. */
export function packagePath(relativePath: string): string {
  return fileURLToPath(new URL(`../${relativePath}`, import.meta.url));
}

export function readPackageFile(relativePath: string): string {
  return readFileSync(packagePath(relativePath), 'utf8');
}

export function packageVersion(): string {
  return JSON.parse(readPackageFile('package.json')).version;
}
