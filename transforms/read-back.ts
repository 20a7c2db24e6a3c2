import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { grantedTools, whyNotLoaded } from '../src/claude/agents.ts';
import { bodyStartOf, type Frontmatter, lineOf } from '../src/claude/frontmatter.ts';
import { clientRange, readAsClients } from '../src/claude/frontmatter-parsers.ts';
import { clientEntries } from '../src/claude/permissions.ts';
import { agentsInReach, loadedAgents, routingOf } from '../src/claude/routing.ts';
import { toolsBeyond } from '../src/claude/tools.ts';
import type { Agent } from '../src/claude/types.ts';
import { CLIENTS, firstToRead } from '../src/claude/versions.ts';
import { denyListKey } from '../src/enforcement/deny-list/entries.ts';
import { applySplices } from '../src/text/splice.ts';
import { listed } from '../src/text/words.ts';
import type { Values } from '../src/text/yaml.ts';
import { backstopOf } from './add-backstop.ts';
import { type Context, type Draft, isRewritten, note, withNotes } from './draft.ts';
import { routeOf } from './route-skill.ts';

/** Reads the result as Claude Code will. A skill that would fail open, or lose a value, is not written. */
export function readBack(draft: Draft, context: Context): Draft {
  if (draft.edits.length === 0 && !isRewritten(draft)) return draft;
  const { skill, edits } = draft;
  const head = skill.text.slice(0, Math.max(bodyStartOf(skill), (clientRange(skill.text)?.end ?? 0) + '---'.length));
  const frontmatter = edits.length > 0 ? clientsOnly(applySplices(head, edits)) : skill.frontmatter;
  const problem = frontmatterProblem(draft, frontmatter.read.newest) ?? agentProblem(draft, frontmatter, context);
  if (problem) {
    const fault = skill.frontmatter.faults.newest;
    const reason = `It would not hold: ${problem}${fault ? `, as ${fault.cause}` : ''}.`;
    const line = fault?.line ?? lineOf(skill, 'agent');
    return {
      ...draft,
      decision: { outcome: 'failed', reason, line, isFrozen: true },
      agent: undefined,
      edits: [],
      notes: [],
    };
  }
  const fault = skill.frontmatter.faults.oldest;
  if (!fault || draft.decision.outcome !== 'forked' || frontmatter.read.oldest?.agent === routeOf(draft).agent)
    return draft;
  const minVersion = firstToRead(fault.kind);
  const message = `It needs Claude Code ${minVersion}. On ${CLIENTS.oldest} it gets every tool, as ${fault.cause}.`;
  return withNotes({ ...draft, minVersion }, note('older-clients', fault.line, message));
}

/** Positions and faults are of no use here, and take most of the time. */
function clientsOnly(text: string): Frontmatter {
  return { fields: [], read: readAsClients(text), faults: {} };
}

function frontmatterProblem(draft: Draft, after: Values | undefined): string | undefined {
  if (!after) return 'Claude Code would drop the new frontmatter';
  const { skill, choice } = draft;
  const denyKey = denyListKey(skill);
  const ours = ['context', 'agent', 'background', denyKey, ...(choice.confineTo ? ['allowed-tools'] : [])];
  const before = Object.entries(skill.frontmatter.read.newest ?? {});
  const altered = before.find(([key, value]) => !ours.includes(key) && !isDeepStrictEqual(after[key], value));
  if (altered) return `the edit would change "${altered[0]}"`;
  const undenied = toolsBeyond(clientEntries(after[denyKey]), backstopOf(draft));
  return undenied.length > 0 ? `Claude Code would not see "${denyKey}"` : undefined;
}

function agentProblem(draft: Draft, frontmatter: Frontmatter, { agents }: Context): string | undefined {
  const { agent: name } = routeOf(draft);
  if (draft.decision.outcome !== 'forked' || name === undefined) return undefined;
  const skill = { ...draft.skill, frontmatter };
  const planned = plannedAgent(draft);
  const others = agentsInReach(skill, name, agents).filter((agent) => agent.path !== planned?.path);
  const index = new Map([[name, planned ? [planned, ...others] : others]]);
  const routing = routingOf(skill, index, 'newest');
  const unloaded = planned && whyNotLoaded(planned, 'newest');
  if (unloaded) return `Claude Code would not load ${path.basename(planned.path)} (${unloaded.cause})`;
  if (routing.kind !== 'agent' || routing.name !== name) return `Claude Code would not run it in "${name}"`;
  const rivals = loadedAgents(skill, name, index, 'newest').filter(
    ({ kind, path: file }) => kind === planned?.kind && file !== planned.path,
  );
  if (rivals.length > 0) return `${listed(rivals.map((rival) => path.basename(rival.path)))} is also named "${name}"`;
  return grantedTools(routing.agent.frontmatter.read.newest) === 'all'
    ? `its agent "${name}" grants every tool`
    : undefined;
}

function plannedAgent({ agent, skill }: Draft): Agent | undefined {
  if (agent?.text === undefined) return undefined;
  const { kind, base, agentsDir, plugin } = skill.place;
  const folder = kind === 'collection' ? agentsDir : path.join(base, 'agents');
  const loadedAt = path.join(folder, path.basename(agent.path));
  // The plan adds the agent to a manifest's list.
  const owner = plugin?.agentList ? { ...plugin, agentList: { ...plugin.agentList, paths: [loadedAt] } } : plugin;
  return {
    path: agent.path,
    text: agent.text,
    frontmatter: clientsOnly(agent.text),
    loadedAt,
    folder,
    kind,
    plugin: owner,
  };
}
