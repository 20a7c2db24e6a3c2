import path from 'node:path';
import { cached, groupBy } from '../../../base/collections.ts';
import { BUILT_IN_AGENTS, hasOwnPowers, type LoadFault, whyNotLoaded } from '../../../claude/agents.ts';
import { setField, yamlText } from '../../../claude/frontmatter-edits.ts';
import { valuesOfAgent } from '../../../claude/keys.ts';
import { agentsInReach, declaredName, isInReach, withoutPrefix } from '../../../claude/routing.ts';
import { reservedForPlugins } from '../../../claude/settings.ts';
import type { Agent, Skill } from '../../../claude/types.ts';
import { gapsOfKind } from '../../../model/analyse.ts';
import type { Declaration } from '../../../model/declaration.ts';
import { describeGap, type GapKind } from '../../../model/gaps.ts';
import { rulesOfAgent } from '../../../model/mechanisms/fork.ts';
import { describeAgent } from '../../../model/mechanisms/generated-agent.ts';
import { whyNotEdited } from '../../../model/obstacles.ts';
import type { Severity } from '../../../plan/plan.ts';
import { rulesBeyond } from '../../../policy/covers.ts';
import { parseRules } from '../../../policy/rules.ts';
import { isWithin, relativePath } from '../../../text/paths.ts';
import { didYouMean, listed, nearest } from '../../../text/words.ts';
import { agentIndexOf, isDeclaredExternal, placeOf, type Workspace } from '../../../workspace/workspace.ts';
import { type Exposure, exposureOf } from './exposure.ts';
import {
  type AgentInUse,
  affected,
  type CheckRule,
  editing,
  type Problem,
  routingTo,
  rule,
  shown,
  type Wording,
} from './rule.ts';

const LEFT_BEHIND: Partial<Record<GapKind, Omit<Wording, 'message'>>> = {
  'linked-from-home': { help: 'Guard it in the Claude home as well, or remove the link.' },
  'not-linked': { severity: 'info', help: 'Keep those with your skills, and link them too.' },
  'left-by-installer': { severity: 'info', help: 'Say so in the README, or offer a plugin, which takes them along.' },
};

/** The skill forks, and does not always arrive in the agent that was meant. */
export const ROUTING_RULES: CheckRule[] = [
  rule('agent-not-found', 'error', 'No agent answers to the name', {
    *skill({ declared }, workspace) {
      const { skill, forks, agent, agentName: name, stored, wasForked, choice } = declared;
      if (!forks || agent || !name || BUILT_IN_AGENTS.includes(name)) return;
      // The guard has taken the place of an agent that stayed behind, in a file that we cannot mend.
      if (stored && wasForked && whyNotEdited(skill, choice)) return;
      if (isDeclaredExternal(workspace, skill, name) || pluginNamesakesOf(skill, name, workspace).length > 0) return;
      const message = `No agent is named "${name}", so this skill ${name.includes(':') ? 'does not run, or ' : ''}${exposureOf(declared).consequence}.`;
      yield { key: 'agent', message, ...remedyForName(declared, name, workspace) };
    },
  }),
  rule('plugin-agent-name', 'error', "A plugin's agent is named without its prefix", {
    *skill({ declared }, workspace) {
      const { skill, forks, agent, agentName: name, stored } = declared;
      if (!forks || !name || agent?.plugin || isDeclaredExternal(workspace, skill, name)) return;
      const namesakes = pluginNamesakesOf(skill, name, workspace);
      if (!namesakes[0]) return;
      const message = `"${name}" does not reach the plugin's agent, so this skill ${name.includes(':') ? 'does not run' : exposureOf(declared).consequence}.`;
      const names = namesakes.map((each) => `"${declaredName(each)}"`);
      const severity = stored && !name.includes(':') ? 'warning' : 'error';
      const fix = namesakes.length === 1 ? routingTo(skill, namesakes[0]) : undefined;
      yield { key: 'agent', severity, message, help: `Write ${listed(names, 'or')}.`, fix };
    },
  }),
  rule('agent-not-listed', 'error', "A plugin's manifest leaves the agent out", {
    *agent({ agent, users }, workspace) {
      const { plugin, text } = agent;
      if (!plugin?.agentList || plugin.agentList.file.problem || !users[0] || !whyNotLoaded(agent, 'newest')) return;
      const message = `The plugin's "agents" list leaves this agent out, so ${affected(users)} does not run.`;
      const help = `Add "./${relativePath(plugin.root, agent.loadedAt)}" to "agents" in ${shown(workspace, plugin.agentList.file)}.`;
      const place = placeOf(agent, workspace);
      const fix = { place, agent: { path: agent.path, before: text, after: text } };
      yield { key: 'name', message, help, fix: path.dirname(agent.path) === place?.agentsDir ? fix : undefined };
    },
  }),
  rule('agent-not-loaded', 'error', 'Claude Code passes over the agent', {
    *agent(subject) {
      const { agent, users } = subject;
      const fault = !agent.plugin && !agent.frontmatter.faults.newest && whyNotLoaded(asDeclared(agent), 'newest');
      if (!fault) return;
      const consequence = users[0] ? ` So ${affected(users)} ${withoutAgent(users[0]).consequence}.` : '';
      const message = `Claude Code does not load this agent: ${fault.cause}.${consequence}`;
      yield { key: fault.key ?? 'name', message, ...remedyForAgent(subject, fault) };
    },
  }),
  rule('agent-duplicate', 'error', 'Two agents have one name', {
    *agent({ agent, users }, workspace) {
      const name = declaredName(agent);
      const rivals = (agentIndexOf(workspace).get(name) ?? []).filter(
        (other) => other.path !== agent.path && declaredName(other) === name && !whyNotLoaded(other, 'newest'),
      );
      const inFolder = rivals.filter((other) => other.folder === agent.folder);
      const otherInFolder = inFolder.find((other) => differ(agent, other));
      const nested = users[0] && rivals.find((other) => areNested(agent, other) && differ(agent, other));
      const personal = users[0] && agent.kind === 'project' && rivals.find(({ kind }) => kind === 'user');
      const clash = (rival: Agent, severity: Severity, stake: string): Problem => {
        const message = `${shown(workspace, rival)} is also named "${name}"${stake}.`;
        return { key: 'name', severity, message, help: 'Rename or delete one of them.' };
      };
      if (otherInFolder) yield clash(otherInFolder, 'error', ' and grants other tools. Either may win');
      else if (inFolder[0]) yield clash(inFolder[0], 'warning', ' and can drift apart from this one. Either may win');
      else if (nested)
        yield clash(nested, 'warning', `, so the tools of ${affected(users)} depend on where Claude Code starts`);
      else if (personal) yield clash(personal, 'info', ', and takes over if this one is ever lost');
    },
  }),
  rule('agent-out-of-reach', 'error', 'The agent is found only in some set-ups', {
    *skill(analysis, workspace) {
      const { skill, agent, agentName = '', forks, isMigrated, choice } = analysis.declared;
      if (!forks || !agent || isDeclaredExternal(workspace, skill, agentName)) return;
      const { place, otherPlaces } = skill;
      const { leaks, consequence } = withoutAgent(analysis.declared);
      const key = 'agent';
      const policy = !agent.plugin && reservedForPlugins(place.settings, 'agents');
      const unserved =
        otherPlaces[0] && [place, ...otherPlaces].find(({ plugin }) => plugin?.name !== agent.plugin?.name);
      if (policy) {
        const message = `"${policy.key}" in ${policy.file.path} lets only plugins have agents, so this skill ${consequence}.`;
        yield { key, message, help: 'Move the skill and its agent into a plugin, or ask your administrator.' };
      } else if (unserved) {
        const message = `Loaded as a ${unserved.kind} skill, it does not find "${agentName}" and ${consequence}.`;
        const help = 'Load it in one way only, or give it a deny list and set "loads-as" in the config.';
        yield { key, severity: choice.loadsAs || isMigrated || !leaks[0] ? 'warning' : 'error', message, help };
      } else if (agent.kind === 'user' && place.kind !== 'user') {
        const message = `"${agentName}" is a personal agent. For anyone who lacks it, this skill ${consequence}.`;
        const help = 'Commit the agent beside the skill, or list it under "external-agents" in the config.';
        yield { key, severity: 'warning', message, help };
      } else if (agent.kind === 'project' && path.dirname(agent.folder) !== place.base) {
        const message = `Started at the root, Claude Code loads this skill but not its agent, so it ${consequence}.`;
        const help = `Move ${shown(workspace, agent)} to ${shown(workspace, { path: place.agentsDir })}, where it is found from both.`;
        yield { key, severity: 'warning', message, help };
      }
      if (!gapsOfKind(analysis, 'agent-in-other-plugin')[0]) return;
      const message = `Without the plugin ${agent.plugin?.name}, there is no "${agentName}", so this skill does not run, or ${consequence}.`;
      const help = 'Copy the agent into this plugin, or list it under "external-agents" in the config.';
      if (analysis.fork) yield { key, severity: 'warning', message, help };
      else yield { key, message, help: 'Run "skill-migrate", which moves the agent to this plugin.' };
    },
  }),
  rule('ignored-by-git', 'warning', 'Git ignores a file that restricts a shared skill', {
    *skill(analysis, workspace) {
      for (const exclusion of gapsOfKind(analysis, 'agent-apart').flatMap(({ exclusions }) => exclusions)) {
        const { file, line, lineToAdd } = exclusion;
        const message = `Git ignores ${shown(workspace, exclusion)}, so a clone has skills without what restricts them.`;
        yield { file, line, message, help: `Add this line at the end: ${lineToAdd}` };
      }
    },
  }),
  rule('restriction-left-behind', 'warning', 'A link or an installer takes the skill without what restricts it', {
    *skill({ declared: { skill }, gaps }) {
      for (const gap of gaps) {
        const wording = LEFT_BEHIND[gap.kind];
        if (wording) yield { line: 1, message: describeGap(gap, skill), ...wording };
      }
    },
  }),
];

function withoutAgent(declared: Declaration): Exposure {
  return exposureOf({ ...declared, agent: undefined });
}

function remedyForName(declared: Declaration, name: string, workspace: Workspace): Omit<Wording, 'message'> {
  const { skill, earlier, wasForked } = declared;
  const namesakes = namesakesOf(name, workspace);
  const reachable = namesakes.filter((agent) => isInReach(agent, skill.place, skill.loadedAt));
  const [elsewhere] = namesakes;
  const lookalike =
    reachable[0] ?? earlier?.agent ?? (wasForked || elsewhere ? undefined : nearestAgent(skill, name, workspace));
  if (lookalike) {
    // Another plugin's agent, or another prefix, may be meant.
    const isCertain = reachable.length === 1 && lookalike.plugin === skill.place.plugin && lookalike.kind !== 'user';
    const hasItsPrefix =
      !name.includes(':') || name.toLowerCase().startsWith(`${lookalike.plugin?.name}:`.toLowerCase());
    const help = `Did you mean "${declaredName(lookalike)}" (${shown(workspace, lookalike)})?`;
    return { help, fix: isCertain && hasItsPrefix ? routingTo(skill, lookalike) : undefined };
  }
  if (elsewhere)
    return { help: `This skill does not load agents from where ${shown(workspace, elsewhere)} lies. Move it.` };
  if (wasForked) return { help: 'Restore the generated agent, or run "skill-migrate" to make it again.' };
  const help = 'Create the agent or, if it lives elsewhere, list it under "external-agents" in the config.';
  return { help: help + didYouMean(name, BUILT_IN_AGENTS) };
}

function remedyForAgent({ agent, values, users: [user] }: AgentInUse, fault: LoadFault): Omit<Wording, 'message'> {
  const { kind, key = 'name' } = fault;
  if (kind === 'extension') return { help: 'Rename the file so that it ends in ".md".' };
  if (kind === 'size') return { help: 'Move part of its prompt to a file that it reads.' };
  if (kind === 'hooks')
    return { help: 'Under "hooks", an event lists { matcher, hooks: [{ type, command }] }. Keep hooks nowhere else.' };
  const value = user && (key === 'name' ? user.agentName : describeAgent(user.skill.id));
  const canBeAdded = value && agent.frontmatter.range && (values[key] ?? '') === '' && !hasOwnPowers(values);
  const help = 'Give it frontmatter with a "name" that is text without a colon, and a "description".';
  return { help, fix: canBeAdded ? editing(agent, setField(agent, key, yamlText(value))) : undefined };
}

/** The agent as its author reads it, so that a misspelt key is not also reported as a missing one. */
function asDeclared(agent: Agent): Agent {
  const values = agent.frontmatter.range && valuesOfAgent(agent);
  return { ...agent, frontmatter: { ...agent.frontmatter, read: { oldest: values, newest: values }, faults: {} } };
}

function differ(a: Agent, b: Agent): boolean {
  const [ofA = [], ofB = []] = [a, b].map((agent) => parseRules(rulesOfAgent(agent) ?? '*'));
  return rulesBeyond(ofA, ofB).length + rulesBeyond(ofB, ofA).length > 0;
}

function areNested(a: Agent, b: Agent): boolean {
  const [ofA = '', ofB = ''] = [a, b].map(({ folder }) => path.dirname(path.dirname(folder)));
  return a.kind === 'project' && b.kind === 'project' && (isWithin(ofA, ofB) || isWithin(ofB, ofA));
}

/** A search compares the name with every agent's, so a tree that has lost thousands gets hints for the first few. */
const MAX_SEARCHES = 50;

const loosely = (name: string): string => withoutPrefix(name).trim().replace(/\.md$/, '').toLowerCase();

const registerOf = cached(({ agents }: Workspace) => {
  const named = agents.flatMap((agent) =>
    [declaredName(agent), path.basename(agent.loadedAt, '.md')].map((name) => ({ name, agent })),
  );
  return { byLooseName: groupBy(named, ({ name }) => loosely(name)), searches: 0 };
});

/** The agents that `name` would reach but for its letter case or prefix, or that have a file of that name. */
function namesakesOf(name: string, workspace: Workspace): Agent[] {
  const named = registerOf(workspace).byLooseName.get(loosely(name));
  return [...new Set(named?.map(({ agent }) => agent))];
}

/** The agents of the skill's own plugin that `name` stands for without the right prefix. */
function pluginNamesakesOf({ place: { plugin } }: Skill, name: string, workspace: Workspace): Agent[] {
  if (!plugin || (name.includes(':') && !name.startsWith(`${plugin.name}:`))) return [];
  const isMeant = (own: string): boolean => own !== name && withoutPrefix(own) === withoutPrefix(name);
  return namesakesOf(name, workspace).filter((agent) => agent.plugin === plugin && isMeant(declaredName(agent)));
}

function nearestAgent(skill: Skill, name: string, workspace: Workspace): Agent | undefined {
  if (registerOf(workspace).searches++ >= MAX_SEARCHES) return undefined;
  const reachable = workspace.agents.filter((agent) => isInReach(agent, skill.place, skill.loadedAt));
  const names = new Map(reachable.map(declaredName).map((each) => [withoutPrefix(each), each]));
  const match = names.get(nearest(withoutPrefix(name), names.keys()) ?? '');
  return match === undefined ? undefined : agentsInReach(skill, match, agentIndexOf(workspace))[0];
}
