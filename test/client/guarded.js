import { join } from 'node:path';
import { OLDEST_CLIENT } from '../../src/runtime/hook/admission.ts';
import { installGuard } from '../guard/wiring.js';
import { onEachClient, tree } from './harness.js';

export * from './harness.js';

/** Declares a test for each client that can restrict an unforked skill. */
export const onGuardClients = (test, name, body) => onEachClient(test, name, body, { since: OLDEST_CLIENT });

export function guardedProject(skills, options) {
  const root = tree({});
  installGuard(join(root, '.claude'), 'project', { skills, ...options });
  return root;
}
