import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { folder, put } from '../support/trees.js';

/** A program named `claude` that gives a version as Claude Code does, and otherwise runs `code`. */
export function fakeClient(code, directory = folder()) {
  const program = join(put(directory, { claude: script(code) }), 'claude');
  chmodSync(program, 0o755);
  return program;
}

const script = (code) => `#!${process.execPath}
const fs = require('node:fs');
if (process.argv.includes('--version')) console.log('9.9.9 (Claude Code)');
else { ${code} }
`;
