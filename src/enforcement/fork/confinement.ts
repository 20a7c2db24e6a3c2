import { grantedTools } from '../../claude/agents.ts';
import type { MarkdownFile } from '../../claude/frontmatter.ts';
import { addField } from '../../claude/frontmatter-edits.ts';
import { parseRules, toolsOf } from '../../claude/permissions.ts';
import type { Agent } from '../../claude/types.ts';
import { agentPolicyIn } from '../../runtime/policy/agent.ts';
import { startOfLine, startOfNextLine } from '../../text/lines.ts';
import type { Splice } from '../../text/splice.ts';

/** A generated agent remembers a confinement in its stamp. With a shared agent, the skill's frontmatter must. */
const NOTICE = '# Confined by skill-migrate to the tools of its agent.';

function noticeAt({ text, frontmatter }: MarkdownFile): number {
  return text.slice(0, frontmatter.range?.end ?? 0).indexOf(NOTICE);
}

export function hasConfinementNotice(skill: MarkdownFile): boolean {
  return noticeAt(skill) !== -1;
}

export function setConfinementNotice(skill: MarkdownFile, isWanted: boolean): Splice[] {
  const at = noticeAt(skill);
  if (isWanted) return at === -1 ? [addField(skill, NOTICE)] : [];
  const start = startOfLine(skill.text, at);
  const isOwnLine = at !== -1 && skill.text.slice(start, at).trim() === '';
  return isOwnLine ? [{ start, end: startOfNextLine(skill.text, at), text: '' }] : [];
}

/** What an agent lets its skills do, with the scopes of its guard. Nothing if it grants every tool. */
export function rulesOfAgent(agent: Agent): string[] | undefined {
  const tools = grantedTools(agent.frontmatter.read.newest);
  if (tools === 'all') return undefined;
  const policy = agentPolicyIn(agent.text)?.allow ?? [];
  return tools.flatMap((tool) => {
    const rules = policy.filter((rule) => toolsOf(parseRules(rule)).includes(tool));
    return rules.length > 0 ? rules : tool;
  });
}
