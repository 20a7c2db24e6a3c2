/** What one sandboxed skill may do. It is stored as a comment line in the frontmatter of the skill's agent. */
export interface Policy {
  format: typeof POLICY_FORMAT;
  /** The skill's `allowed-tools`, with current tool names and one scope to a rule. */
  allow: string[];
  /** The skill's folder, relative to the folder that holds `agents` and `hooks`, with forward slashes. */
  skillDir?: string;
}

export const POLICY_FORMAT = 1;
export const POLICY_PREFIX = '# skill-migrate guard: ';

/** Returns nothing unless the frontmatter holds exactly one policy, in a format that this version knows. */
export function parsePolicy(agentText: string): Policy | undefined {
  const [line, ...others] = frontmatterLines(agentText).filter((text) => text.startsWith(POLICY_PREFIX));
  if (line === undefined || others.length > 0) return undefined;
  try {
    const { format, allow, skillDir } = JSON.parse(line.slice(POLICY_PREFIX.length));
    if (format !== POLICY_FORMAT || !Array.isArray(allow) || allow.some((rule) => typeof rule !== 'string')) {
      return undefined;
    }
    if (skillDir === undefined) return { format, allow };
    return typeof skillDir === 'string' ? { format, allow, skillDir } : undefined;
  } catch {
    return undefined;
  }
}

function frontmatterLines(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  const isFence = (line = '') => line.trimEnd() === '---';
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  return isFence(lines[0]) && end > 0 ? lines.slice(1, end) : [];
}
