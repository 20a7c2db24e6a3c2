/** `found`: a skill failed, `check` found an error, or `verify` a breach. `usage` also covers a run that could not be done. */
export const EXIT = { done: 0, found: 1, usage: 2, cancelled: 130 } as const;
