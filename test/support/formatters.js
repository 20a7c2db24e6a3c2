// The real formatters, each as a function from Markdown to Markdown.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { format } from 'prettier';
import { folder } from './trees.js';

const BIOME = createRequire(import.meta.url).resolve('@biomejs/biome/bin/biome');

const prettier = (options) => (text) => format(text, { parser: 'markdown', ...options });
const biome = (config) => (input) =>
  execFileSync(process.execPath, [BIOME, 'format', '--stdin-file-path=a.md'], {
    cwd: folder({ 'biome.json': config }),
    input,
    encoding: 'utf8',
  });

/** Those that know frontmatter when they see it. */
export const READ_FRONTMATTER = {
  Prettier: prettier({}),
  'Prettier with singleQuote and proseWrap': prettier({ singleQuote: true, proseWrap: 'always', printWidth: 40 }),
  'Prettier that never wraps, with CRLF': prettier({ proseWrap: 'never', tabWidth: 4, endOfLine: 'crlf' }),
  'Biome that reads frontmatter': biome({ markdown: { parser: { frontmatter: true } } }),
};
export const FORMATTERS = { ...READ_FRONTMATTER, Biome: biome({}) };
