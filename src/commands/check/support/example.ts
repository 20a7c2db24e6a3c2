/** A small repository in which a rule fires, and one like it in which it does not. */
export interface Example {
  /** By path. What is not text is JSON. */
  files: Record<string, string | object>;
  /** If present, the files are migrated and then changed: `null` deletes, a pair replaces text. */
  afterMigration?: Record<string, null | [from: string, to: string]>;
  /** The files of the passing repository, or `migrated` if migrating the failing one mends it. */
  passing: Example['files'] | 'migrated';
}

export const SKILL = '.claude/skills/audit/SKILL.md';
export const AGENT = '.claude/agents/reader.md';
export const GENERATED_AGENT = '.claude/agents/audit-sandbox.md';
export const MANIFEST = '.claude-plugin/plugin.json';

export function skillWith(...lines: string[]): string {
  return ['---', 'description: Audit the code', ...lines, '---', 'Audit $ARGUMENTS.', ''].join('\n');
}

export function agentWith(...lines: string[]): string {
  return ['---', 'name: reader', 'description: Reads files', ...lines, '---', ''].join('\n');
}

/** A skill that forks to the agent `reader`, each with further lines in its frontmatter. */
export function forked(agentLines: string[], skillLines: string[] = []): Example['files'] {
  return { [SKILL]: skillWith(...skillLines, 'context: fork', 'agent: reader'), [AGENT]: agentWith(...agentLines) };
}

/** A plugin `kit` with an agent `reader`, and a skill that forks to `agent`. */
export function pluginForkedTo(agent: string, manifest: object = {}): Example['files'] {
  return {
    [MANIFEST]: { name: 'kit', ...manifest },
    'skills/audit/SKILL.md': skillWith('context: fork', `agent: ${agent}`),
    'agents/reader.md': agentWith('tools: Read'),
  };
}

export const SCOPED_SKILL = { [SKILL]: skillWith('allowed-tools: Read, Bash(git diff:*)') };
