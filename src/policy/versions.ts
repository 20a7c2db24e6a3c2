/** The two releases of Claude Code that the project's model of it is measured against. */
export const CLIENTS = { oldest: '2.1.0', newest: '2.1.358' } as const;

export type ClientVersion = keyof typeof CLIENTS;

/** Who reads a file: a client, or its author, who sees past slips in the frontmatter that a client stumbles on. */
export type Reader = ClientVersion | 'author';

/** The first release with each feature, mostly from Claude Code's changelog. */
export const SINCE = {
  fork: '2.1.0',
  agentTypeInHooks: '2.1.69',
  pluginFork: '2.1.101',
  disallowedTools: '2.1.152',
  /** Hooks are told which of the user's messages a call belongs to, which the guard needs for a skill that is not forked. */
  guard: '2.1.196',
  /** A hook's "ask" is known to be heeded in every fork, and in auto mode. */
  asksInForks: '2.1.211',
  background: '2.1.218',
  bom: '2.1.239',
  /** Measured. Mods came with 2.1.287, but until this release they lack events and calls that the guard's uses. */
  guardMod: '2.1.333',
} as const;

export function compareVersions(a: string, b: string): number {
  const others = b.split('.').map(Number);
  return a.split('.').reduce((order, part, index) => order || Number(part) - (others[index] ?? 0), 0);
}

/** The first release known to read frontmatter that the oldest does not, given the kind of its fault there. */
export function firstToRead(faultKind: string): string {
  return faultKind === 'bom' ? SINCE.bom : CLIENTS.newest;
}
