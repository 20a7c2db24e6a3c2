import { createRequire } from 'node:module';
import { packagePath } from '../base/package.ts';

/** Loading remark takes a fifth of a small run, so it is a bundle of its own, which is loaded on first use. */
export function loadMarkdown(): typeof import('./markdown.ts') {
  return createRequire(import.meta.url)(packagePath('dist/markdown.cjs'));
}
