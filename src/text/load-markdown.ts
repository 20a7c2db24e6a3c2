import { createRequire } from 'node:module';
import { packagePath } from '../base/package.ts';

/** Loading remark takes about 15 ms, which `check` can mostly save, so it is a bundle of its own. */
export function loadMarkdown(): typeof import('./markdown.ts') {
  return createRequire(import.meta.url)(packagePath('dist/markdown.cjs'));
}
