// The guard is the only code of a repository that runs in the copy, and only where it is known to be ours.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { agentHook, GUARDABLE_NAME, guardedNames, sharedHook } from '../../../enforcement/guard/hooks.ts';
import { guardState, shippedGuard } from '../../../enforcement/guard/script.ts';
import { GUARD_PATH } from '../../../runtime/core/guard-path.ts';
import { withEol } from '../../../text/lines.ts';

/** The SHA-256 of each earlier release's script. The checksum in its first line is no proof, as anyone can write it. */
const RELEASED_SCRIPTS = ['ed4c2750c7df1f5fed8f229aea2adc3a6ab3289423341b222981e39d1399002b'];

export const GUARD_FILE = path.basename(GUARD_PATH);

/** The script to run for a guard with this text, or nothing if no release wrote it. */
export function knownGuardScript(text: string): string | undefined {
  if (guardState(text) === 'current') return shippedGuard();
  const script = withEol(text, '\n');
  return RELEASED_SCRIPTS.includes(createHash('sha256').update(script).digest('hex')) ? script : undefined;
}

export function mentionsGuardScript(command: string): boolean {
  return command.includes(GUARD_FILE);
}

export function isKnownGuardCommand(command: string): boolean {
  const names = guardedNames({ hooks: [{ command }] });
  const agent = /agents\/(\S+?)\.md"/.exec(command)?.[1] ?? '';
  const groups = [
    sharedHook('project', names),
    sharedHook('plugin', names),
    ...(GUARDABLE_NAME.test(agent) ? [agentHook(agent)] : []),
  ];
  return groups.some(({ hooks }) => hooks[0]?.command === command);
}
