import { isDeepStrictEqual } from 'node:util';
import { whyNotLoaded } from '../../../claude/agents.ts';
import { declaredString, type MarkdownFile, readFrontmatter } from '../../../claude/frontmatter.ts';
import { yamlBlock } from '../../../claude/frontmatter-edits.ts';
import { hookGroups } from '../../../claude/hooks.ts';
import type { Agent } from '../../../claude/types.ts';
import { agentHook, GUARDABLE_NAME } from '../../../enforcement/guard/hooks.ts';
import { eolAt, withEol } from '../../../text/lines.ts';
import type { Values } from '../../../text/yaml.ts';
import { defusedFrontmatter } from './defuse.ts';

/** The file with harmless frontmatter, and a body that holds nothing but `marker`. */
export function inertCopy({ text }: MarkdownFile, marker: string): string {
  // Where there is no description the first line stands in for it, and the marker must not be seen there.
  return `${defusedFrontmatter(text)}\nAn inert copy.\n\n${marker}\n`;
}

/**
 * As `inertCopy`, with two things put back that went with the agent's hooks: the guard's hook if `keepsGuard`, and
 * their being malformed. Returns nothing if the copy would load where the agent does not.
 */
export function inertAgent(agent: Agent, marker: string, keepsGuard: boolean): string | undefined {
  const copy = inertCopy(agent, marker);
  const loads = (text: string): boolean =>
    !whyNotLoaded({ ...agent, text, frontmatter: readFrontmatter(text) }, 'newest');
  if (whyNotLoaded(agent, 'newest')) return [copy, withHooks(copy, 'malformed')].find((text) => !loads(text));
  const guard = keepsGuard ? guardHooksOf(agent) : undefined;
  return guard ? withHooks(copy, guard) : copy;
}

/** The guard's hook, if the agent has it exactly as it is generated. */
function guardHooksOf(agent: Agent): Values | undefined {
  const name = declaredString(agent, 'name') ?? '';
  if (!GUARDABLE_NAME.test(name)) return undefined;
  const hook = agentHook(name);
  const groups = hookGroups(agent.frontmatter.read.newest?.hooks, 'PreToolUse');
  return groups.some((group) => isDeepStrictEqual(group, hook)) ? { PreToolUse: [hook] } : undefined;
}

function withHooks(text: string, hooks: unknown): string {
  const at = readFrontmatter(text).fields[0]?.start ?? text.length;
  const [indent = ''] = /^ */.exec(text.slice(at)) ?? [];
  const block = `${yamlBlock('hooks', hooks).replace(/^/gm, indent)}\n`;
  const edited = text.slice(0, at) + withEol(block, eolAt(text)) + text.slice(at);
  // Frontmatter written as one `{ … }` takes no new lines.
  return readFrontmatter(edited).read.newest ? edited : text;
}
