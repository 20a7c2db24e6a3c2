import path from 'node:path';
import type { Note } from '../src/analysis/notes.ts';
import { whyNotLoaded } from '../src/claude/agents.ts';
import { lineOf } from '../src/claude/frontmatter.ts';
import { inlineCommands } from '../src/claude/inline-commands.ts';
import { approvesNothing, formatRule, toolsOf } from '../src/claude/permissions.ts';
import { agentsInReach, routingOf } from '../src/claude/routing.ts';
import { canRunAnything } from '../src/claude/scopes.ts';
import { isMcpTool, toolsBeyond } from '../src/claude/tools.ts';
import { clipped, count, listed } from '../src/text/words.ts';
import { type Context, type Draft, isRewritten, note, withNotes } from './draft.ts';

/** Says what the rewrite leaves open. */
export function noteGaps(draft: Draft, context: Context): Draft {
  if (draft.decision.isFrozen) return draft;
  if (!isRewritten(draft)) return withNotes(draft, authoredAgentGap(draft, context));
  const { skill, grants, agent, decision } = draft;
  const line = lineOf(skill, 'allowed-tools');
  const tools = toolsOf(grants);
  const commands = inlineCommands(skill.text, true);
  const [command] = commands;
  const broad = agent?.policy ? grants.filter(canRunAnything).map(formatRule) : [];
  const unapproved = [...new Set(grants.filter(approvesNothing).map((rule) => rule.written))];
  const [otherPlace] = decision.outcome === 'forked' ? skill.otherPlaces : [];
  return withNotes(
    draft,
    authoredAgentGap(draft, context),
    tools.includes('Agent') &&
      note('children-unrestricted', line, 'It grants Agent, and a child agent is not held to its list.'),
    decision.outcome === 'deny-listed' &&
      tools.some(isMcpTool) &&
      note('mcp-open', line, 'It lists an MCP tool, so its deny list must leave every MCP tool on.'),
    tools.includes('Skill') &&
      note('calls-skills', line, 'It may call other skills, whose `!` lines run outside its sandbox.'),
    command &&
      note(
        'inline-command',
        command.line,
        `${count(commands.length, '`!` line')}, beginning with: ${clipped(command.command, 80)}`,
      ),
    broad.length > 0 && note('scope-runs-anything', line, `${listed(broad)} can run any program.`),
    unapproved.length > 0 &&
      note('not-pre-approved', line, `${listed(unapproved)}: read as meant, but not pre-approved.`),
    otherPlace &&
      note(
        'loads-twice',
        1,
        `Loaded as a ${otherPlace.kind} skill, it does not find its agent and has only the backstop.`,
      ),
  );
}

/** An agent that the author named stays in charge, for better or worse. */
function authoredAgentGap({ skill, grants, authored, decision, wasForked }: Draft, { agents }: Context): Note | false {
  if (decision.outcome === 'forked' || !authored.agent || wasForked) return false;
  const line = lineOf(skill, 'agent');
  const routing = routingOf(skill, agents, 'newest');
  if (routing.kind === 'inline')
    return note('agent-unused', line, `"agent: ${authored.agent}" does nothing without "context: fork".`);
  if (routing.kind === 'not-found') {
    const [unloaded] = agentsInReach(skill, routing.name, agents);
    const cause = unloaded && whyNotLoaded(unloaded, 'newest')?.cause;
    const hint = cause ? ` Claude Code does not load ${path.basename(unloaded.path)}: ${cause}.` : '';
    return note('agent-unused', line, `No agent answers to "${routing.name}" here.${hint}`);
  }
  const tools = routing.kind === 'agent' ? routing.tools : 'all';
  const extra = tools === 'all' ? ['tools that the list lacks, Bash among them'] : toolsBeyond(toolsOf(grants), tools);
  return (
    extra.length > 0 && note('agent-grants-more', line, `The agent "${authored.agent}" also grants ${listed(extra)}.`)
  );
}
