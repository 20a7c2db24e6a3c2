/** One file before and after. A side on which the file does not exist is absent. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
  /** For a file that is created. Others keep the mode they have. */
  mode?: number;
}

export function changeKind({ before, after }: Change): 'create' | 'modify' | 'delete' {
  if (before === undefined) return 'create';
  return after === undefined ? 'delete' : 'modify';
}

/** The change, as a list that is empty if the two sides are the same. */
export function changeOf(path: string, before: string | undefined, after: string | undefined): Change[] {
  return before === after ? [] : [{ path, before, after }];
}

/** What two sets of changes come to, when the second was planned on the result of the first. */
export function inSequence(first: readonly Change[], second: readonly Change[]): Change[] {
  const changes = new Map(first.map((change) => [change.path, change]));
  for (const change of second)
    changes.set(change.path, { ...(changes.get(change.path) ?? change), after: change.after });
  return [...changes.values()].filter(({ before, after }) => before !== after);
}
