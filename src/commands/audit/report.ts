// What the audit says, in whichever layout.
import os from 'node:os';
import path from 'node:path';
import { groupBy } from '../../base/collections.ts';
import { PROJECT_FOLDER } from '../../claude/layout.ts';
import { ABILITIES, runsAnyCode } from '../../model/access.ts';
import { isExact } from '../../model/analyse.ts';
import type { Finding } from '../../plan/plan.ts';
import { singleQuoted } from '../../policy/call.ts';
import { parseRules } from '../../policy/rules.ts';
import { acts } from '../../policy/tools.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { count, listed } from '../../text/words.ts';
import { CONFIG_FILE } from '../../workspace/config.ts';
import { claudeHome } from '../../workspace/roots.ts';
import type { Difference } from './against.ts';
import { type AuditedSkill, approvesAnyCommand, RISKS, type Tools } from './audit.ts';
import { ALLOW_RULE, describeProgram, type Fact, type Owner, type PluginRecord, programsOf } from './owners.ts';

export interface Report {
  cwd: string;
  /** The folder that was read on its own, if one was. */
  folder?: string;
  skills: AuditedSkill[];
  plugins: PluginRecord[];
  settings: Owner[];
  /** What could not be read, so that the list may be incomplete. */
  findings: Finding[];
  /** Both only with `--against`. */
  differences?: Difference[];
  compared?: string;
}

/** A name, what it comes to in a line, and the whole of that. */
export interface Entry {
  name: string;
  summary: string[];
  facts: Fact[];
}

export const TITLES = {
  outside: 'Runs outside any sandbox, with all your rights',
  approvals: 'Approved in advance, so you are not asked',
  skills: 'What the skills can do',
  plugins: 'Plugins and agents',
  advice: 'What you can do',
};

export const COLUMNS = ['Skill', 'From', 'Read', 'Write', 'Shell', 'Network', 'MCP', 'Agents', 'Bound by'];
const SETTINGS: Record<string, string> = {
  project: "the project's settings",
  user: 'your settings',
  managed: 'managed settings',
};

export function totals({ skills, plugins, folder, cwd }: Report): string {
  const from = (source: string): number => skills.filter((skill) => skill.source === source).length;
  const parts = [
    from('project') > 0 && `${from('project')} ${folder ? 'in no plugin' : 'of this project'}`,
    from('user') > 0 && `${from('user')} of your own`,
    plugins.length > 0 && `${from('plugin')} from ${count(plugins.length, 'plugin')}`,
  ].filter((part) => part !== false);
  const all = count(skills.length, 'skill');
  const subject = folder
    ? `${shownPath(folder, cwd) || 'This folder'} would load ${all}`
    : `Claude Code loads ${all} here`;
  return `${subject}${parts.length > 0 ? `: ${listed(parts)}` : ''}.`;
}

/** How many skills are in each group, the riskiest first. */
export function risks({ skills }: Report): string[] {
  return [...groupBy(skills, ({ risk }) => risk)].map(([risk, { length }]) => `${length} ${RISKS[risk]}`);
}

function titleOf(owner: Owner | PluginRecord, folder?: string): string {
  if (!('id' in owner)) return SETTINGS[owner.name] ?? owner.name;
  return [!folder && owner.id?.startsWith(`${owner.name}@`) ? owner.id : owner.name, owner.version]
    .filter(Boolean)
    .join(' ');
}

function tally(facts: Fact[]): string[] {
  return [...groupBy(facts, ({ label }) => label)].map(([label, { length }]) => count(length, label));
}

/** Plugins and settings, whose programs need no skill, and then skills. Of each, those that run most come first. */
export function runningOutside({ plugins, settings, skills, folder }: Report): Entry[] {
  const ofOwners = [...settings, ...plugins].map((owner) => {
    const programs = programsOf(owner).filter(({ kind }) => kind !== 'environment');
    return {
      name: titleOf(owner, folder),
      facts: programs.map((it) => ({ label: it.kind, value: describeProgram(it) })),
    };
  });
  const ofSkills = skills.map(({ name, outside, refused }) => ({
    name,
    facts: outside.map(({ kind, command }) => ({ label: refused ? `refused ${kind}` : kind, value: command })),
  }));
  return [ofOwners, ofSkills]
    .flatMap((entries) => entries.sort((a, b) => b.facts.length - a.facts.length))
    .flatMap((entry) => (entry.facts.length > 0 ? { ...entry, summary: tally(entry.facts) } : []));
}

const ANY_CODE = 10_000;

/** Those that approve most come first, and so does the gravest rule of each. Reading alone is left out. */
export function approving({ skills, settings, folder }: Report): Entry[] {
  const weight = (entry: string): number =>
    Math.max(
      0,
      ...parseRules([entry]).map((rule) =>
        approvesAnyCommand(rule) ? ANY_CODE : !acts(rule.tool) ? 0 : rule.scope ? 1 : 100,
      ),
    );
  const ofSettings = settings.map((owner) => ({
    name: titleOf(owner, folder),
    approves: owner.grants.filter(({ label }) => label === ALLOW_RULE).map(({ value }) => value),
  }));
  return [...ofSettings, ...skills]
    .map(({ name, approves }) => ({
      name,
      approves,
      total: approves.reduce((sum, entry) => sum + weight(entry), runsAnyCode(parseRules(approves)) ? ANY_CODE : 0),
    }))
    .filter(({ total }) => total > 0)
    .sort((a, b) => b.total - a.total)
    .map(({ name, approves }) => ({ name, summary: approves.toSorted((a, b) => weight(b) - weight(a)), facts: [] }));
}

export function inventory({ plugins, settings, folder }: Report): Entry[] {
  return [...plugins, ...settings.filter(({ agents }) => agents.length > 0)].map((owner) => {
    const facts = owner.agents.map(({ name, tools }) => ({
      label: 'agent',
      value: `${name}: ${describeTools({ allowed: tools })}`,
    }));
    const skills = 'skills' in owner ? [count(owner.skills as number, 'skill')] : [];
    return { name: titleOf(owner, folder), summary: [...skills, ...tally(facts)], facts };
  });
}

/** The skills whose rows are alike, with the cells that follow the name. */
export function rowsOf({ skills }: Report): { names: string[]; cells: string[] }[] {
  const cellsOf = (skill: AuditedSkill): string[] => [
    skill.source,
    ...ABILITIES.map((it) => skill.can[it]),
    boundBy(skill),
  ];
  return [...groupBy(skills, (skill) => cellsOf(skill).join('\0'))].map(([cells, alike]) => ({
    names: alike.map(({ name }) => name),
    cells: cells.split('\0'),
  }));
}

/** `enforcement` is about a skill's list. One with no list, or a list that is not kept, may still be bound. */
export function boundBy({ enforcement, refused, analysis: { access, denyList } }: AuditedSkill): string {
  if (refused) return 'guard, refused';
  if (enforcement !== 'nothing') return enforcement;
  if (access.allowed !== 'all') return 'its agent';
  return denyList ? 'some denials' : 'nothing';
}

export function describeTools({ allowed, denied = [] }: Pick<Tools, 'allowed'> & Partial<Tools>): string {
  if (allowed !== 'all') return allowed.join(', ') || 'no tools';
  return denied.length > 0 ? `every tool but ${listed(denied)}` : 'every tool';
}

/** Each piece leaves a skill what it lists, so that it still works. `label` says what `value` does. */
export function advice(skills: readonly AuditedSkill[], { cwd, folder }: Report): Fact[] {
  const open = skills.filter(
    ({ risk, analysis }) => risk !== 'limited' && risk !== 'reads-only' && !analysis.declared.choice.skip,
  );
  const isBound = ({ enforcement, analysis }: AuditedSkill): boolean =>
    isExact(enforcement) || (!!analysis.guard && enforcement !== 'nothing');
  const byPlace = (some: AuditedSkill[]): [string, AuditedSkill[]][] => [
    ...groupBy(some, ({ analysis }) => {
      if (analysis.declared.skill.place.installation)
        return ` ${skills.length === 1 ? quoted(`${some[0]?.name}`) : '<skill>'} --user`;
      if (folder) return ` ${quoted(relativePath(cwd, folder))}`;
      return isWithin(claudeHome(), analysis.declared.skill.loadedAt) ? ' --user' : '';
    }),
  ];
  const binding = byPlace(open.filter((skill) => skill.analysis.declared.list && !isBound(skill))).map(
    ([where, same]) => {
      const label = `Bind ${count(same.length, 'skill')} to ${same.length > 1 ? 'their lists' : 'its list'}`;
      if (!same[0]?.analysis.declared.skill.place.installation) return { label, value: `skill-migrate${where}` };
      const config = shownPath(path.join(claudeHome(), CONFIG_FILE), cwd);
      return {
        label: `${label}${folder ? ', once installed' : ''}: run "skill-migrate --user" with this in ${config}`,
        value: 'installed: { "*": { tools: listed } }',
      };
    },
  );
  // A skill with no list stays free, and so does one that lists all of Bash.
  const proposing = byPlace(
    open.filter((skill) => (isBound(skill) ? skill.can.shell === 'any' : !skill.analysis.declared.list)),
  );
  return [
    ...binding,
    ...proposing.map(([where, { length }]) => ({
      label: `Find a limit for ${count(length, 'skill')} with none`,
      value: `skill-migrate suggest${where}`,
    })),
  ];
}

/** A word for a shell, which does not look like a flag. */
export function quoted(word: string): string {
  const plain = word.replace(/^-/, './-') || '.';
  return /^[\w.:/@-]+$/.test(plain) ? plain : singleQuoted(plain);
}

/** From the current folder, or else from `~`. */
export function shownPath(file: string, cwd: string): string {
  const isPersonal = isWithin(os.homedir(), file) && !isWithin(cwd, file);
  if (isPersonal) return `~/${relativePath(os.homedir(), file)}`;
  const relative = relativePath(cwd, file);
  return relative.split('/').includes(PROJECT_FOLDER) || isWithin(cwd, file) ? relative : file;
}
