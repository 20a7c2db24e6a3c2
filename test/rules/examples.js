import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { edit } from '../support/trees.js';
import { migrated, repository } from './support.js';

/** Builds the repository of a rule's example. */
export function build({ files, afterMigration }) {
  const root = repository(files);
  if (afterMigration) migrated(root);
  for (const [path, change] of Object.entries(afterMigration ?? {})) {
    if (change) edit(root, path, ...change);
    else rmSync(join(root, path));
  }
  return root;
}

export function buildPassing(example) {
  return example.passing === 'migrated' ? migrated(build(example)) : repository(example.passing);
}
