import path from 'node:path';
import type { Locations } from './locations.ts';

/** The part of a policy that says what may be called. */
export interface Rules {
  allow: string[];
  skillDir?: string;
}

/** A policy, read and put in its place. */
export interface Restriction {
  rules: Rule[];
  locations: Locations;
  skillDir: string | undefined;
  /** Git needs a rule, and only what the list grants may be read. */
  isConfined: boolean;
  /** Reading and searching are free, unless the list scopes them. */
  readsFreely: boolean;
  /** The files and folders that the restriction rests on: the guard, its policy and state, and the skill's own file. */
  protectedPaths: string[];
}

interface Rule {
  tool: string;
  scope: string | undefined;
}

export const FOLDER_VARIABLE = /\$\{(CLAUDE_(?:SKILL_DIR|PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA))\}/g;

export function createRestriction(policy: Rules, locations: Locations): Restriction {
  const skillDir = policy.skillDir === undefined ? undefined : path.resolve(locations.base, policy.skillDir);
  const protectedPaths = [locations.guard, locations.agent, ...(skillDir ? [path.join(skillDir, 'SKILL.md')] : [])];
  const rules = policy.allow.map(parseRule);
  return { rules, locations, skillDir, isConfined: true, readsFreely: false, protectedPaths };
}

/** Whether one of the tools is granted by its bare name. */
export function grantsWhole({ rules }: Restriction, ...tools: string[]): boolean {
  return rules.some(({ tool, scope }) => tools.includes(tool) && scope === undefined);
}

export function scopesOf({ rules }: Restriction, ...tools: string[]): string[] {
  return rules.flatMap(({ tool, scope }) => (tools.includes(tool) && scope ? [scope] : []));
}

/** The folder that a variable in a rule stands for. A rule whose variable has no value covers nothing. */
export function folderOf({ locations, skillDir }: Restriction, variable: string): string | undefined {
  const folders: Record<string, string | undefined> = {
    CLAUDE_SKILL_DIR: skillDir,
    CLAUDE_PROJECT_DIR: locations.project,
    CLAUDE_PLUGIN_ROOT: locations.environment.CLAUDE_PLUGIN_ROOT || locations.base,
    CLAUDE_PLUGIN_DATA: locations.environment.CLAUDE_PLUGIN_DATA || undefined,
  };
  return folders[variable]?.replaceAll(path.sep, '/').replace(/(?<=.)\/$/, '');
}

function parseRule(text: string): Rule {
  const [, tool = text, scope] = /^(\w+)\((.*)\)$/s.exec(text) ?? [];
  return { tool, scope: scope === '*' ? undefined : scope?.trim() };
}
