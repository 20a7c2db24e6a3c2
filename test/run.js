// Runs the tests that need neither Claude Code nor the network. Arguments pick files: `npm test -- undo`.
import { readdirSync } from 'node:fs';
import { join, sep } from 'node:path';
import { runTestFiles } from './support/runner.js';

const files = readdirSync(import.meta.dirname, { recursive: true })
  .filter((file) => file.endsWith('.test.js') && !['client', 'package'].includes(file.split(sep)[0]))
  .map((file) => join(import.meta.dirname, file));
await runTestFiles(files);
