import { readFileSync, writeSync } from 'node:fs';
import { agentOf, parseCall, parseHookInput } from './core/hook-input.ts';
import { findPlaces } from './core/locations.ts';
import { parsePolicy } from './core/policy.ts';
import { refuse } from './core/refusal.ts';
import { decide, type Verdict } from './decide.ts';

// Plain descriptors: `process.stdout` would load Node's streams, which costs more than the whole decision.
const STDIN = 0;
const STDOUT = 1;
const STDERR = 2;
const EXIT_BLOCK = 2;

function judge(guard: string, agentArgument: string | undefined): Verdict {
  const input = parseHookInput(readFileSync(STDIN, 'utf8'));
  const agent = agentOf(input, agentArgument);
  if (agent === undefined) return { pass: true };

  const call = parseCall(input);
  const places = findPlaces(guard, agent, call.cwd, process.env);
  const policy = parsePolicy(readFileSync(places.agent, 'utf8'));
  return decide(call, policy ?? refuse(`${places.agent} holds no policy that this guard can read`), places);
}

function failClosed(error: unknown): Verdict {
  const cause = error instanceof Error ? error.message : String(error);
  return { pass: false, reason: `The skill's guard cannot check this call: ${cause}. Stop and tell the user.` };
}

function main([, guard = '', agentArgument]: string[]): void {
  let verdict: Verdict;
  try {
    verdict = judge(guard, agentArgument);
  } catch (error) {
    verdict = failClosed(error);
  }

  if (verdict.pass) {
    writeSync(STDOUT, 'pass');
  } else {
    process.exitCode = EXIT_BLOCK;
    writeSync(STDERR, `${verdict.reason}\n`);
  }
}

main(process.argv);
