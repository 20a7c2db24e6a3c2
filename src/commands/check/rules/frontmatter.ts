import { BUILT_IN_AGENTS, grantedTools, hasOwnPowers } from '../../../claude/agents.ts';
import { declaredValue, type FrontmatterFault, fieldOf, type MarkdownFile } from '../../../claude/frontmatter.ts';
import { repairFrontmatter, setField } from '../../../claude/frontmatter-edits.ts';
import {
  denyListKey,
  type MisspeltKey,
  misplacedKeys,
  misspeltKeys,
  saysFork,
  valuesOfAgent,
} from '../../../claude/keys.ts';
import type { Agent, Skill } from '../../../claude/types.ts';
import { gapsOfKind } from '../../../model/analyse.ts';
import type { Declaration } from '../../../model/declaration.ts';
import { outcomeFor, whyLeftAlone } from '../../../model/outcome.ts';
import { clientEntries, listEntries } from '../../../policy/rules.ts';
import { CLIENTS, type ClientVersion, SINCE } from '../../../policy/versions.ts';
import { lineAt } from '../../../text/edits.ts';
import { isRecord } from '../../../text/yaml.ts';
import { claimsSandbox, type Exposure, exposureOf } from './exposure.ts';
import { affected, type CheckRule, editing, type Fix, type Problem, routingTo, rule, type Wording } from './rule.ts';

/** The skill's keys do not add up to a sandbox, or Claude Code does not read them as they were meant. */
export const FRONTMATTER_RULES: CheckRule[] = [
  rule('allowed-tools-unenforced', 'error', 'Nothing enforces `allowed-tools`', {
    *skill(analysis) {
      const { declared } = analysis;
      // A fork, an agent or a guard that fails has a rule of its own.
      if (declared.stored || declared.forks || declared.agentName || !gapsOfKind(analysis, 'unlisted-tools')[0]) return;
      const exposure = exposureOf(declared);
      const message = `"allowed-tools" only pre-approves, so this skill ${exposure.consequence}.`;
      yield { key: 'allowed-tools', message, ...verdictOnList(declared, exposure) };
    },
  }),
  rule('agent-without-fork', 'error', '`agent` does nothing without `context: fork`', {
    *skill({ declared }) {
      const { skill, agentName, forks, allowsAll, stored } = declared;
      if (!agentName || forks) return;
      const exposure = exposureOf(declared);
      const message = `"agent" does nothing without "context: fork", so this skill ${exposure.consequence}.`;
      const help = 'Set "context: fork", or remove "agent" if the skill needs the conversation.';
      const severity = stored ? 'info' : allowsAll ? 'warning' : exposure.severity;
      yield { key: 'agent', severity, message, help, fix: suitsItsAgent(declared) ? forking(skill) : undefined };
    },
  }),
  rule('fork-without-agent', 'error', 'A fork with no agent, or a built-in one, is no sandbox', {
    *skill({ declared }) {
      const { forks, agent, agentName, list, values, allowsAll, isMigrated } = declared;
      if (!forks || agent || allowsAll || (agentName && !BUILT_IN_AGENTS.includes(agentName))) return;
      const exposure = exposureOf(declared);
      if (exposure.leaks.length === 0 && !isMigrated) return;
      const message = agentName
        ? `The built-in agent "${agentName}" is no sandbox, so this skill ${exposure.consequence.replace('every tool', 'all its tools')}.`
        : `The fork names no agent, so this skill ${exposure.consequence}.`;
      const help = 'To confine it, name an agent that has "tools", or run "skill-migrate sandbox".';
      const key = 'agent' in values ? 'agent' : 'context';
      if (list) yield { key, message, ...verdictOnList(declared, exposure) };
      else yield { key, message, help, severity: key === 'agent' && !agentName ? 'error' : 'info' };
    },
  }),
  rule('misspelt-key', 'error', 'Claude Code ignores a key that the sandbox depends on', {
    *skill({ declared: { skill, list, tools, forks, agentName } }) {
      for (const misspelt of misspeltKeys(skill, 'skill')) {
        const { key } = misspelt;
        if ((key === 'agent' && !forks) || (key === 'allowed-tools' && !list)) continue;
        const matters = { context: agentName !== undefined, agent: true, 'disallowed-tools': !tools }[key];
        const problem = ignoredKey(skill, misspelt, matters ? 'nothing confines this skill' : 'it has no effect');
        yield { ...problem, severity: matters ? 'error' : 'warning' };
      }
    },
    *agent({ agent, users }) {
      for (const misspelt of misspeltKeys(agent, 'agent')) {
        const { key } = misspelt;
        if (agent.plugin && (key === 'name' || key === 'description')) continue;
        const loss = { tools: `${affected(users)} runs with every tool`, disallowedTools: 'nothing is denied' }[key];
        yield ignoredKey(agent, misspelt, loss ?? 'the agent is not found');
      }
    },
  }),
  rule('misplaced-key', 'error', 'A sandbox key is indented, or stands outside the frontmatter', {
    *skill({ declared: { skill, tools } }) {
      const [first] = misplacedKeys(skill);
      if (!first) return;
      const message = `"${first.key}" ${first.isInFrontmatter ? 'is indented under another key' : 'stands outside the frontmatter'}, so it confines nothing.`;
      const help = first.isInFrontmatter
        ? 'Begin the key in the first column.'
        : 'The frontmatter runs from a "---" on the first line to the next "---". Move the keys into it.';
      yield { line: lineAt(skill.text, first.offset), severity: tools ? 'warning' : 'error', message, help };
    },
  }),
  rule('misspelt-context', 'error', '`context` is nearly `fork`', {
    *skill({ declared }) {
      const { skill, forks, values, agentName, stored } = declared;
      if (!forks || saysFork(values.context) || fieldOf(skill, 'context')?.isLoose) return;
      const message = `Only "fork" forks, so this skill stays in the conversation and ${exposureOf({ ...declared, forks: false }).consequence}.`;
      const severity = agentName && !stored ? 'error' : 'warning';
      const fix = fieldOf(skill, 'context') && forking(skill);
      yield { key: 'context', severity, message, help: 'Write "context: fork".', fix };
    },
  }),
  rule('header-misread', 'error', 'Claude Code does not read the frontmatter as it was meant', {
    skill: ({ declared }) =>
      misread(declared.skill, () => losesSandbox(declared, 'newest'), ' Nothing confines this skill.'),
    agent({ agent, users }) {
      const consequence = users.length > 0 ? ` So ${affected(users)} runs without this agent's limits.` : '';
      return misread(agent, () => losesAgent(agent, 'newest'), consequence);
    },
  }),
  rule('older-clients', 'warning', 'Older Claude Code releases drop the frontmatter', {
    *skill({ declared }) {
      const { skill, values, agent, forks } = declared;
      yield* misreadByOldest(skill, () => losesSandbox(declared, 'oldest'), 'nothing confines this skill');
      if (!forks || !agent || !Array.isArray(values.agent)) return;
      const message = `Claude Code ${CLIENTS.oldest} takes no list for "agent", so there this skill runs with every tool.`;
      const fix = values.agent.length === 1 ? routingTo(skill, agent) : undefined;
      yield { key: 'agent', message, help: 'Write the name alone.', fix };
    },
    agent({ agent, users }) {
      const isOpen = (): boolean => users.length > 0 && losesAgent(agent, 'oldest');
      return misreadByOldest(agent, isOpen, `${affected(users)} runs with every tool`);
    },
  }),
];

/** The severity and the help for a list that nothing enforces, going by what the migration can do about it. */
function verdictOnList(declared: Declaration, { severity, isDenyListed }: Exposure): Omit<Wording, 'message'> {
  const { skill, choice, isMigrated } = declared;
  if (!fieldOf(skill, 'allowed-tools') && !choice.confineTo && !choice.tools)
    return { severity, help: 'Name the key "allowed-tools", then run "skill-migrate".' };
  const { outcome, reason } = whyLeftAlone(declared) ?? {};
  if (outcome === 'held') return { severity: 'warning', help: `skill-migrate leaves this skill alone. ${reason}` };
  if (isDenyListed && !isMigrated) return { severity: 'info', help: 'Run "skill-migrate" to deny these too.' };
  return { severity, help: outcome ? `skill-migrate cannot rewrite it yet. ${reason}` : 'Run "skill-migrate".' };
}

function forking(skill: Skill): Fix {
  return editing(skill, setField(skill, 'context', 'fork'));
}

/** Whether the skill's agent is a plain list of tools, and the migration would fork the skill without a doubt. */
function suitsItsAgent(declared: Declaration): boolean {
  const { agent, values } = declared;
  const ofAgent = agent && valuesOfAgent(agent);
  const tools = grantedTools(ofAgent);
  if (tools === 'all' || hasOwnPowers(ofAgent) || values.context || values.hooks || declared.stored) return false;
  const grants = [...declared.grants, ...tools.map((tool) => ({ tool, written: tool }))];
  const { outcome, doubt } = outcomeFor({ ...declared, grants, authored: {} });
  return outcome === 'forked' && !doubt;
}

function ignoredKey(file: MarkdownFile, { field, key }: MisspeltKey, consequence: string): Problem {
  const start = file.text.indexOf(field.key, field.start);
  // On a skill, "allowed-tools" would begin to approve tools.
  const isRenamed = start !== -1 && start < field.valueStart && key !== 'allowed-tools';
  const fix = isRenamed ? editing(file, [{ start, end: start + field.key.length, text: key }]) : undefined;
  const message = `Claude Code ignores "${field.key}" here, so ${consequence}.`;
  return { line: lineAt(file.text, field.start), message, help: `Rename it to "${key}".`, fix };
}

const HELP: Record<FrontmatterFault['kind'], string> = {
  limit: 'Make it a plain UTF-8 file within the limits.',
  'not-first': 'Make "---" the whole of the first line.',
  bom: 'Save the file as UTF-8 without a byte order mark.',
  unclosed: 'End the frontmatter with a line of "---".',
  cut: 'Take the "---" out of the frontmatter. Quotes do not protect it.',
  syntax: 'Put the value in double quotes on one line, and indent with spaces.',
  duplicate: 'Merge the two. Newer releases ignore the first.',
  conflict: 'Resolve it, or delete the file if it is generated. Then run "skill-migrate".',
  'newer-syntax': 'Write the key out, with its plain value.',
  misread: 'Put the values that are not strict YAML in double quotes.',
};

function atFault(file: MarkdownFile, { line, kind }: FrontmatterFault, message: string): Problem {
  const repair = repairFrontmatter(file);
  return { line, message, help: HELP[kind], fix: repair && editing(file, [repair]) };
}

function misread(file: MarkdownFile, isOpen: () => boolean, consequence: string): Problem[] {
  const { faults, read } = file.frontmatter;
  if (!faults.newest || faults.newest.kind === 'limit') return [];
  const message = `Claude Code ${read.newest ? 'misreads the' : 'drops the whole'} frontmatter: ${faults.newest.cause}.`;
  const problem = atFault(file, faults.newest, message);
  return [isOpen() ? { ...problem, message: message + consequence } : { ...problem, severity: 'warning' }];
}

function misreadByOldest(file: MarkdownFile, isOpen: () => boolean, consequence: string): Problem[] {
  const { oldest, newest } = file.frontmatter.faults;
  if (!oldest || !file.frontmatter.read.newest || oldest.cause === newest?.cause || !isOpen()) return [];
  const releases = oldest.kind === 'bom' ? `before ${SINCE.bom}` : CLIENTS.oldest;
  const message = `Claude Code ${releases} does not read this frontmatter: ${oldest.cause}. There ${consequence}.`;
  return [atFault(file, oldest, message)];
}

/** Whether the client misses a key that confines the skill. A deny list is not one while the fork holds. */
function losesSandbox(declared: Declaration, client: ClientVersion): boolean {
  const { skill, tools, denied, forks, agentName } = declared;
  if (!skill.frontmatter.read[client]) return forks || claimsSandbox(declared);
  const keys = [...(agentName ? ['context', 'agent'] : []), ...(tools || !denied.length ? [] : [denyListKey(skill)])];
  return keys.some((key) => isLost(skill, key, client));
}

/** Whether the client misses a key without which the agent is not found, or grants more. */
function losesAgent(agent: Agent, client: ClientVersion): boolean {
  const values = agent.frontmatter.read[client];
  if (!values || (!agent.plugin && fieldOf(agent, 'description') && !values.description)) return true;
  return ['name', 'tools', 'disallowedTools', 'hooks'].some((key) => isLost(agent, key, client));
}

function isLost(file: MarkdownFile, key: string, client: ClientVersion): boolean {
  const fault = file.frontmatter.faults[client];
  if (fault?.kind === 'newer-syntax' && fault.key === key) return true;
  const [meant, read] = [declaredValue(file, key), file.frontmatter.read[client]?.[key]];
  if (meant === undefined || JSON.stringify(meant) === JSON.stringify(read)) return false;
  return isRecord(meant) || clientEntries(read).join() !== listEntries(meant).join() || read === undefined;
}
