import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { encode } from '../../../text/bytes.ts';
import { isWithin } from '../../../text/paths.ts';

export function writeFiles(root: string, files: Record<string, string | undefined>): void {
  for (const [name, text] of Object.entries(files)) {
    const file = path.join(root, name);
    // A manifest can list an agent that lies outside its plugin.
    if (text === undefined || !isWithin(root, file)) continue;
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, encode(text));
  }
}
