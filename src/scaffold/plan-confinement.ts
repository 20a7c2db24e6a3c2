import { whyNotLoaded } from '../claude/agents.ts';
import { lineOf, meantValue, readHeader } from '../claude/header.ts';
import { hasHooks } from '../claude/hooks.ts';
import { inlineCommands } from '../claude/inline-commands.ts';
import type { Skill } from '../claude/model.ts';
import { listEntries } from '../claude/permissions.ts';
import { agentsInReach, indexAgents, isInReach, meantName } from '../claude/routing.ts';
import { configuredChoice } from '../config/choices.ts';
import { UsageError } from '../errors.ts';
import { type Job, planJobs } from '../migrate/plan-migration.ts';
import type { Plan } from '../plan/plan.ts';
import { rulesOfAgent } from '../sandbox/confinement.ts';
import { referenceTo } from '../sandbox/names.ts';
import { asGenerated } from '../sandbox/stamp.ts';
import { bomLength } from '../text/bytes.ts';
import { eolAt, withEol } from '../text/lines.ts';
import { didYouMean } from '../text/nearest.ts';
import { applySplices, insertAt, type Splice } from '../text/splice.ts';
import { configOf, type Workspace } from '../workspace/workspace.ts';

export interface Confinement {
  /** A list of rules, or the name of an existing agent. */
  to: { tools: string; model?: string } | { agent: string };
  stripCommands?: boolean;
}

/** Something of a skill's that Claude Code runs outside any sandbox. */
export interface OutsideCommand {
  kind: '! line' | 'hook';
  line: number;
  command: string;
}

export interface ConfinedSkill {
  path: string;
  askedFor: string[];
  gets: string[];
  outside: OutsideCommand[];
  /** Whether those commands are disabled. */
  isStripped: boolean;
  /** Forked, with nothing that runs outside and no way round the list. */
  isConfined: boolean;
}

/** Plans to hold skills to the tools that the user chose, whatever their authors listed. */
export function planConfinement(
  workspace: Workspace,
  skills: Skill[],
  { to, stripCommands }: Confinement,
): { plan: Plan; confined: ConfinedSkill[] } {
  const jobs = skills.map((skill): Job => {
    const edited = withHeader(stripCommands ? withoutCommands(skill) : skill);
    const { loadsAs } = configuredChoice(configOf(workspace, skill.loadedAt), skill);
    const choice =
      'agent' in to ? sharedAgent(workspace, skill, to.agent) : { confineTo: listEntries(to.tools), model: to.model };
    return { skill: edited, onDisk: skill.text, choice: { ...choice, loadsAs } };
  });
  const plan = planJobs(workspace, jobs, { sweeps: false });
  const confined = skills.map((skill, index): ConfinedSkill => {
    const { skill: edited = skill, choice } = jobs[index] ?? {};
    const { enforcement = 'nothing' } = plan.skills.find(({ path }) => path === skill.path) ?? {};
    const isClean = enforcement !== 'nothing' && outsideCommands(edited).length === 0;
    const gets = choice?.confineTo ?? [];
    const isTight = ['tool list', 'tool list and scopes'].includes(enforcement) && skill.otherPlaces.length === 0;
    return {
      path: skill.path,
      askedFor: listEntries(meantValue(skill, 'allowed-tools')),
      gets,
      outside: outsideCommands(skill),
      isStripped: isClean,
      isConfined: isClean && isTight,
    };
  });
  return { plan, confined };
}

function sharedAgent({ agents }: Workspace, skill: Skill, name: string): Job['choice'] {
  const index = indexAgents(agents);
  const useAgent = [referenceTo(skill.place, name), name].find(
    (candidate) => agentsInReach(skill, candidate, index).length > 0,
  );
  const [agent] = agentsInReach(skill, useAgent ?? name, index);
  if (!agent) {
    const names = agents.filter((other) => isInReach(other, skill.place, skill.loadedAt)).map(meantName);
    throw new UsageError(`No agent named "${name}" is in reach of ${skill.name}.${didYouMean(name, names)}`);
  }
  const unloaded = whyNotLoaded(agent, 'newest');
  if (unloaded) throw new UsageError(`Claude Code does not load the agent "${name}": ${unloaded}.`);
  if (asGenerated(agent))
    throw new UsageError(`"${name}" follows one skill's list. Make an agent to share with "skill-migrate new".`);
  const confineTo = rulesOfAgent(agent);
  if (!confineTo) throw new UsageError(`The agent "${name}" grants every tool, so it confines nothing.`);
  return { useAgent, confineTo };
}

function outsideCommands(skill: Skill): OutsideCommand[] {
  const { oldest, newest } = skill.header.read;
  const hooks = [meantValue(skill, 'hooks'), newest?.hooks, oldest?.hooks].find(hasHooks);
  const line = lineOf(skill, 'hooks');
  const actions = hooks === undefined ? [] : hookActions(hooks);
  const ofHooks = hooks !== undefined && actions.length === 0 ? [JSON.stringify(hooks)] : actions;
  return [
    ...ofHooks.map((command): OutsideCommand => ({ kind: 'hook', line, command })),
    ...inlineCommands(skill.text, oldest !== undefined && newest !== undefined).map(
      ({ line, command }): OutsideCommand => ({ kind: '! line', line, command }),
    ),
  ];
}

function hookActions(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { command, args = [], url, prompt } = value as Record<string, unknown>;
  const action = command ?? url ?? prompt;
  return typeof action === 'string' ? [[action, args].flat().join(' ')] : Object.values(value).flatMap(hookActions);
}

/** Hooks become comments and each `!` gives way to words, so the commands can still be read. */
function withoutCommands(skill: Skill): Skill {
  const hooks = skill.header.fields.filter(({ key }) => key === 'hooks');
  let text = applySplices(
    skill.text,
    hooks.map(
      ({ start, end }): Splice => ({ start, end, text: skill.text.slice(start, end).replace(/^(?=.)/gm, '# ') }),
    ),
  );
  // One command can hide another between its backticks, so this repeats.
  for (let found = inlineCommands(text, false); found.length > 0; found = inlineCommands(text, false)) {
    text = applySplices(
      text,
      found.map(({ offset }) => ({ start: offset, end: offset + 1, text: '(not run) ' })),
    );
  }
  return withText(skill, text);
}

function withHeader(skill: Skill): Skill {
  const { text, header } = skill;
  if (header.range || header.faults.newest) return skill;
  return withText(skill, applySplices(text, [insertAt(bomLength(text), withEol('---\n---\n', eolAt(text)))]));
}

function withText(skill: Skill, text: string): Skill {
  return text === skill.text ? skill : { ...skill, text, header: readHeader(text) };
}
