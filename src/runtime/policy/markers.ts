/** One of these ends each prompt and refusal, for programs. They do not change between releases. */
export const MARKERS = {
  /** The call is outside the list. */
  outside: '[skill-migrate:outside]',
  /** The guard could not check the call: no Node, a broken policy, a crash, a client that is too old. */
  failed: '[skill-migrate:failed]',
  /** The model starts a skill that will bind the session. */
  start: '[skill-migrate:start]',
  /** A confined skill has a `!` line or a hook that the user has not accepted. */
  unaccepted: '[skill-migrate:unaccepted]',
} as const;

export type Marker = keyof typeof MARKERS;

export function markerIn(text: string): Marker | undefined {
  return (Object.keys(MARKERS) as Marker[]).find((marker) => text.includes(MARKERS[marker]));
}

/** The user's message that ends every restriction of the session. */
export const RELEASE = 'release skill';
