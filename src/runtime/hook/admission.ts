import { quote } from '../core/refusal.ts';
import { readText } from '../policy/disk.ts';
import type { Found } from '../policy/lookup.ts';
import { RELEASE } from '../policy/markers.ts';
import { listUnguardedCode } from '../policy/unguarded.ts';
import type { Binding } from '../session/state.ts';
import type { Objection } from './answers.ts';
import type { Context } from './context.ts';

/** The first release of Claude Code that tells a hook which turn a call belongs to. */
export const OLDEST_CLIENT = '2.1.196';

/** Why a skill may not start at all. */
export function whyNotStart({ turn }: Context, found: Found, args: string): Objection | undefined {
  const name = found.plugin ? `${found.plugin}:${found.name}` : found.name;
  const refusal = (marker: Objection['marker'], cause: string): Objection => ({
    action: 'refuse',
    marker,
    text: `The skill "${name}" was not started: ${cause}.`,
  });
  if (!turn) return refusal('failed', `its guard needs Claude Code ${OLDEST_CLIENT} or later`);
  if (!found.terms.confined) return undefined;
  if (found.failure) return refusal('failed', found.failure);

  const texts = [...found.files.flatMap((file) => readText(file) ?? []), ...(found.contents ?? [])];
  if (texts.length === 0) return refusal('failed', 'the guard cannot find its file, to see what it would run');
  // Arguments are put into the text before its commands are run.
  if (/!`|```!/.test(args))
    return refusal('unaccepted', 'its arguments hold a command that would run outside the guard');
  const accepted = new Map(Object.entries(found.terms.accepted ?? {})).get(found.name) ?? [];
  const code = texts.flatMap(listUnguardedCode).find(({ fingerprint }) => !accepted.includes(fingerprint));
  const review = `skill-migrate sandbox ${name}${found.pluginRoot ? ' --user' : ''}`;
  return (
    code &&
    refusal(
      'unaccepted',
      `line ${code.line} would run ${quote(code.text)} outside the guard. To accept that, run "${review}"`,
    )
  );
}

/** For a skill that the model starts. A fork binds only itself. */
export function askBeforeSession({ name, lasts, forksTo }: Binding): Objection | undefined {
  if (lasts !== 'session' || forksTo) return undefined;
  const text = `Claude is starting the skill "${name}", whose list will bind this session until you send "${RELEASE}".`;
  return { action: 'ask', marker: 'start', text };
}
