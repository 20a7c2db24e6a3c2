import { type Draft, isRewritten, note } from '../../../transforms/draft.ts';
import type { Note } from '../../../transforms/notes.ts';
import { forkTools } from '../../claude/agents.ts';
import { bodyStartOf, lineOf } from '../../claude/frontmatter.ts';
import { hasHooks } from '../../claude/hooks.ts';
import { approvesNothing, isKnownTool, toolsOf } from '../../claude/permissions.ts';
import { ACTING_TOOLS, isMcpTool, KNOWN_TOOLS, RETIRED_TOOLS, toolsBeyond } from '../../claude/tools.ts';
import type { Skill } from '../../claude/types.ts';
import { carriedHooks } from '../../enforcement/fork.ts';
import { authorsHooks } from '../../enforcement/guard/skill-hook.ts';
import { lineAt } from '../../text/lines.ts';
import { didYouMean } from '../../text/nearest.ts';
import { listed } from '../../text/words.ts';

// "Read", "Write" and their like are also verbs, so they count only when they are written as a tool.
const TOOL_IN_BODY =
  /\b(?:(Bash|Read|Write|Edit|Grep|Glob|Agent|Task|Skill)(?:`? tool\b|\()|(WebFetch|WebSearch|NotebookEdit|mcp__\w[\w-]*__\w[\w-]*))|^[ \t]*```(bash|sh|shell)\b/gm;
const BUNDLED_FILE =
  /(?:\]\((?:\.\/)?|\$\{CLAUDE_SKILL_DIR\}\/|[\s`](?:\.\/)?(?=(?:references?|scripts|assets|templates)\/))([\w./-]{1,200}\.(md|txt|json|ya?ml|(py|sh|[cm]?js|ts|ps1)))\b/g;

/** Says what worked while the list only pre-approved, and may stop working now that it binds. */
export function breakageOf(draft: Draft): Note[] {
  if (!isRewritten(draft)) return [];
  const { skill, grants, decision } = draft;
  const line = lineOf(skill, 'allowed-tools');
  const tools = toolsOf(grants);
  const isForked = decision.outcome === 'forked';
  const unknown = tools.filter((tool) => !isKnownTool(tool));
  const lost = isForked ? tools.filter((tool) => isKnownTool(tool) && !forkTools(grants).includes(tool)) : [];
  const unapproved = [...new Set(grants.filter(approvesNothing).map((rule) => rule.written))];
  const renamed = grants
    .filter(({ tool, written }) => !written.startsWith(tool))
    .map(({ tool, written }) => `${written} is ${tool}`);
  return [
    isForked && skippedHooks(draft),
    unapproved.length > 0 &&
      note('not-pre-approved', line, `${listed(unapproved)}: read as meant, but not pre-approved.`),
    ...unknown.map((tool) => note('tool-unknown', line, describeUnknown(tool))),
    lost.length > 0 && note('tool-lost', line, `No agent can be given ${listed(lost)}.`),
    isForked && renamed.length > 0 && note('tool-renamed', line, `${listed(renamed)}.`),
    isForked &&
      tools.includes('Edit') &&
      !tools.includes('Read') &&
      note('edit-without-read', line, 'Edit fails without Read.'),
    unlistedTools(skill, tools, isForked),
    unreachableFile(skill, tools, isForked),
  ].filter((found) => found !== false);
}

function skippedHooks({ skill, planned }: Draft): Note | false {
  if (!hasHooks(authorsHooks(skill))) return false;
  const line = lineOf(skill, 'hooks');
  if (!planned || !carriedHooks(skill))
    return note('hooks-carried', line, 'Its hooks do not fire in a fork, and its agent cannot take them.');
  const message = 'Its hooks are carried to the agent, where an untrusted folder, as in CI, skips them.';
  return skill.place.kind !== 'user' && note('hooks-carried', line, message);
}

function describeUnknown(tool: string): string {
  if (RETIRED_TOOLS.has(tool)) return `${tool} is no longer a tool.`;
  return `"${tool}" is no known tool.${didYouMean(tool, KNOWN_TOOLS)}`;
}

/** A deny list takes only the tools that act; a fork takes all that are not listed. */
function unlistedTools(skill: Skill, tools: string[], isForked: boolean): Note | false {
  const start = bodyStartOf(skill);
  const firstUse = new Map<string, number>();
  for (const match of skill.text.slice(start).matchAll(TOOL_IN_BODY)) {
    const name = match[1] ?? match[2] ?? 'Bash';
    const tool = name === 'Task' ? 'Agent' : name;
    if (!firstUse.has(tool)) firstUse.set(tool, start + match.index);
  }
  const isTaken = (tool: string): boolean =>
    isForked || ACTING_TOOLS.includes(tool) || (isMcpTool(tool) && !tools.some(isMcpTool));
  const reachable = tools.includes('Bash') ? [...tools, 'Grep', 'Glob'] : tools;
  const unlisted = toolsBeyond(reachable, [...firstUse.keys()]).filter(isTaken);
  const offset = firstUse.get(unlisted[0] ?? '');
  return (
    offset !== undefined &&
    note('tool-unlisted', lineAt(skill.text, offset), `The body uses ${listed(unlisted)}, which it will not have.`)
  );
}

function unreachableFile(skill: Skill, tools: string[], isForked: boolean): Note | false {
  if (tools.includes('Bash')) return false;
  const start = bodyStartOf(skill);
  const canRead = !isForked || tools.includes('Read');
  for (const match of skill.text.slice(start).matchAll(BUNDLED_FILE)) {
    const [, file, , isScript] = match;
    if (canRead && !isScript) continue;
    const message = `${isScript ? 'Running' : 'Reading'} ${file} takes ${isScript ? 'Bash' : 'Read'}.`;
    return note('file-unreachable', lineAt(skill.text, start + match.index + 1), message);
  }
  return false;
}
