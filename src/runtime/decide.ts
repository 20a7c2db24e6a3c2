import type { Call } from './core/hook-input.ts';
import type { Locations } from './core/locations.ts';
import type { Policy } from './core/policy.ts';
import { Refusal } from './core/refusal.ts';
import { createRestriction, FOLDER_VARIABLE, folderOf, type Restriction } from './core/restriction.ts';
import { checkFileChange, checkGlob, checkGrep, checkRead } from './files/tools.ts';
import { checkAgent, checkSkill, checkWebFetch } from './named-targets.ts';
import { checkBash, checkPowerShell } from './shell/tools.ts';

export type Ruling = { pass: true } | { pass: false; reason: string };

/** Each check returns if the call is within the rules, and throws a `Refusal` if it is not. */
const CHECKS = new Map<string, (call: Call, restriction: Restriction) => void>([
  ['Bash', checkBash],
  ['Monitor', checkBash],
  ['PowerShell', checkPowerShell],
  ['Read', checkRead],
  ['Grep', checkGrep],
  ['Glob', checkGlob],
  ['Edit', checkFileChange],
  ['MultiEdit', checkFileChange],
  ['Write', checkFileChange],
  ['NotebookEdit', checkFileChange],
  ['WebFetch', checkWebFetch],
  ['Skill', checkSkill],
  ['Agent', checkAgent],
  ['Task', checkAgent],
]);

const SHELL_HINT = ' Also cd, echo and filters such as head; and cat, grep, ls and find where it may read.';

/** Tools that take no scope pass: the agent's `tools:` line has already decided on them. */
export function decide(call: Call, policy: Policy, locations: Locations): Ruling {
  const restriction = createRestriction(policy, locations);
  try {
    CHECKS.get(call.tool)?.(call, restriction);
    return { pass: true };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const allowed = `This skill may use: ${listRules(policy, restriction)}.${call.tool === 'Bash' ? SHELL_HINT : ''}`;
    return { pass: false, reason: `Refused: ${error.message}.\n${allowed}` };
  }
}

function listRules({ allow }: Policy, restriction: Restriction): string {
  const list = allow.join(', ').replace(FOLDER_VARIABLE, (text, variable) => folderOf(restriction, variable) ?? text);
  return list || 'no tools';
}
