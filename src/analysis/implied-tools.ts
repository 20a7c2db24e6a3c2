import type { Rule } from '../claude/permissions.ts';

/** Each tool that a scope on another brings with it. The guard keeps it to that purpose. */
const IMPLIED_BY_SCOPE = new Map([
  // Claude Code saves long output to a file, and the guard passes only that and the skill's own files.
  ['Bash', 'Read'],
  // `Edit(docs/**)` also approves Write within `docs`.
  ['Edit', 'Write'],
]);

/** The unlisted tools that a guarded agent needs in order to do all that `rules` allow. `had` is what it has so far. */
export function impliedTools(rules: readonly Rule[], had: readonly string[] = []): string[] {
  return [...IMPLIED_BY_SCOPE].flatMap(([tool, implied]) => {
    const isScoped = rules.some((rule) => rule.tool === tool && rule.scope !== undefined);
    // An agent that was generated without it is not loosened unasked.
    const wasWithheld = had.includes(tool) && !had.includes(implied);
    return isScoped && !wasWithheld && !rules.some((rule) => rule.tool === implied) ? implied : [];
  });
}
