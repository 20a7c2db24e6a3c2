// Runs every *.test.js but those that need a real Claude Code. Arguments pick files: `npm test -- undo`.
import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { runTestFiles } from './support/runner.js';

const files = readdirSync(import.meta.dirname, { recursive: true })
  .filter((file) => file.endsWith('.test.js') && !file.startsWith(`client${sep}`))
  .map((file) => join(import.meta.dirname, file));
await runTestFiles(files);
