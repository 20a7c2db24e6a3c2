import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';

/** The package finds itself by name, as this module lies at one depth in `src` and at another in `dist`. */
const ROOT = path.dirname(createRequire(import.meta.url).resolve('skill-migrate/package.json'));

export function packagePath(relativePath: string): string {
  return path.join(ROOT, relativePath);
}

export function readPackageFile(relativePath: string): string {
  return readFileSync(packagePath(relativePath), 'utf8');
}

export function packageVersion(): string {
  return JSON.parse(readPackageFile('package.json')).version;
}
