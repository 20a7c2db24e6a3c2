// The guard as a hook. `main.ts` gives it Node's files, and prints what it returns.
import { type Fields, isRecord, Refusal, refuse } from '../policy/call.ts';
import { MARKERS } from '../policy/formats.ts';
import { pathSyntax } from '../policy/path-syntax.ts';
import { hasTrait } from '../policy/tools.ts';
import { gistOf, reasonOf } from './answers.ts';
import { eventOf, sessionOf, type Wiring } from './context.ts';
import type { Answer } from './events.ts';
import { forShell, type Machine, runEvent, sessionFolder, tidy, writableFolder } from './store.ts';

export interface HookProcess extends Omit<Machine, 'path'> {
  isWindows: boolean;
  cwd: string;
  /** The folder that holds `hooks`, by the script's own path. */
  base: string;
  args: string[];
  readInput(): string;
}

export interface Exit {
  code: number;
  stdout?: string;
  stderr?: string;
}

const EXIT_BLOCK = 2;

function causeOf(error: unknown): string {
  return error instanceof Error || error instanceof Refusal ? error.message : String(error);
}

export function answerHook(process: HookProcess): Promise<Exit> {
  const path = pathSyntax(process.isWindows ? 'windows' : 'posix', process.cwd);
  const machine = { ...process, path };
  const run = async (wiring: Omit<Wiring, 'folder'>, given?: string, spare?: string): Promise<[Fields, Answer]> => {
    const parsed: unknown = JSON.parse(process.readInput());
    const input: Fields = isRecord(parsed) ? parsed : refuse('the input is not a JSON object');
    // The shell names the folder, so that the two cannot look in different homes.
    const usual = given ? path.resolve(given) : sessionFolder(machine, sessionOf(input));
    const folder = await writableFolder(machine, usual, path.resolve(spare ?? usual));
    const subject = wiring.subject?.trim() || (wiring.wire === 'agent' ? (input.agent_type as string) : undefined);
    const answer = await runEvent(machine, { ...wiring, subject, folder }, input);
    if (eventOf(input) === 'SessionEnd') await tidy(machine, folder);
    return [input, answer];
  };
  const [first, wire, base = '', subject, folder, spare] = process.args;
  return first === '--hook'
    ? run({ wire: wire as Wiring['wire'], base, subject }, folder, spare).then(toShell, failToShell)
    : run({ wire: 'agent', base: process.base, subject: first }).then(toReleasedHook, failToReleasedHook);
}

function toShell([input, { objection, notice }]: [Fields, Answer]): Exit {
  const print = (value: object) => ({ code: 0, stdout: JSON.stringify(value) });
  if (!objection) return print({ systemMessage: notice });
  const [event, reason] = [eventOf(input), reasonOf(objection)];
  if (event !== 'PreToolUse') return print({ decision: 'block', reason });
  const permissionDecision = objection.action === 'ask' ? 'ask' : 'deny';
  const isUnshown = permissionDecision === 'ask' && hasTrait(String(input.tool_name), 'writes');
  return print({
    systemMessage: isUnshown ? gistOf(objection) : undefined,
    hookSpecificOutput: { hookEventName: event, permissionDecision, permissionDecisionReason: reason },
  });
}

/** The shell file puts the cause into JSON of its own. */
function failToShell(error: unknown): Exit {
  return { code: 1, stdout: `!${forShell(causeOf(error).slice(0, 300))}` };
}

/** The hooks of release 0.1.0 refuse unless the script prints `pass`. */
function toReleasedHook([, { objection }]: [Fields, Answer]): Exit {
  return objection ? { code: EXIT_BLOCK, stderr: `${reasonOf(objection)}\n` } : { code: 0, stdout: 'pass' };
}

function failToReleasedHook(error: unknown): Exit {
  const text = `The skill's guard cannot check this call: ${causeOf(error)}. Stop and tell the user.`;
  return { code: EXIT_BLOCK, stderr: `${text} ${MARKERS.failed}\n` };
}
