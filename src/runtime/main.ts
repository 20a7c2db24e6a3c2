import { readFileSync, writeSync } from 'node:fs';
import { agentOf, parseCall, parseHookInput } from './core/hook-input.ts';
import { findLocations } from './core/locations.ts';
import { parsePolicy } from './core/policy.ts';
import { refuse } from './core/refusal.ts';
import { decide, type Ruling } from './decide.ts';

// Plain descriptors: `process.stdout` would load Node's streams, which costs more than the whole decision.
const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;
const EXIT_BLOCK = 2;

function judge(guard: string, agentArgument: string | undefined): Ruling {
  const input = parseHookInput(readFileSync(STDIN, 'utf8'));
  const agent = agentOf(input, agentArgument);
  if (agent === undefined) return { pass: true };

  const call = parseCall(input);
  const locations = findLocations(guard, agent, call.cwd, process.env);
  const policy = parsePolicy(readFileSync(locations.agent, 'utf8'));
  return decide(call, policy ?? refuse(`${locations.agent} holds no policy that this guard can read`), locations);
}

function failClosed(error: unknown): Ruling {
  const cause = error instanceof Error ? error.message : String(error);
  return { pass: false, reason: `The skill's guard cannot check this call: ${cause}. Stop and tell the user.` };
}

function main([, guard = '', agentArgument]: string[]): void {
  let ruling: Ruling;
  try {
    ruling = judge(guard, agentArgument);
  } catch (error) {
    ruling = failClosed(error);
  }

  if (ruling.pass) {
    writeSync(STDOUT, 'pass');
  } else {
    process.exitCode = EXIT_BLOCK;
    writeSync(STDERR, `${ruling.reason}\n`);
  }
}

main(process.argv);
