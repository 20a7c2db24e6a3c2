import fs from 'node:fs';
import path from 'node:path';
import { isSkillFileName, SKILL_FILE } from '../claude/layout.ts';
import type { Skill } from '../claude/types.ts';
import { folderEntries, realPath } from './files.ts';

/** Of two with one name, Claude Code runs a skill before a command, and then a personal one before a project's. In a plugin, the command comes first. */
export function markShadowed(skills: Skill[], home: string): Skill[] {
  const personal = new Set(folderEntries(path.join(home, 'skills')));
  const loaded = skills.filter(
    ({ kind, place, neverLoaded }) => kind === 'skill' && !neverLoaded && place.kind !== 'collection',
  );
  const keyOf = ({ loadedAt, id, kind }: Skill): string =>
    path.join(loadedAt, kind === 'skill' ? '../../..' : '../..', id);
  const siblings = new Map(
    skills.some(({ kind }) => kind === 'command') ? loaded.map((skill) => [keyOf(skill), skill.path]) : [],
  );
  const personalTwin = ({ place, id }: Skill): string | undefined => {
    if (place.kind !== 'project' || !personal.has(id)) return undefined;
    const file = realPath(path.join(home, 'skills', id, SKILL_FILE));
    return fs.existsSync(file) ? file : undefined;
  };
  const siblingSkill = (skill: Skill): string | undefined =>
    skill.kind === 'command' && !skill.place.plugin ? siblings.get(keyOf(skill)) : undefined;
  const personalCommand = ({ kind, place, id }: Skill): string | undefined => {
    if (kind !== 'command' || place.kind !== 'project') return undefined;
    const file = path.join(home, 'commands', `${id.replaceAll(':', '/')}.md`);
    return fs.existsSync(file) ? realPath(file) : undefined;
  };
  const nameInPlugin = ({ place: { plugin }, id }: Skill): string | undefined =>
    plugin && [plugin.root, plugin.name, id].join('\0');
  const pluginCommands = new Map(
    skills
      .filter(({ kind, place }) => kind === 'command' && place.plugin)
      .map((command) => [nameInPlugin(command), command.path]),
  );
  const siblingCommand = (skill: Skill): string | undefined =>
    skill.kind === 'skill' ? pluginCommands.get(nameInPlugin(skill)) : undefined;
  const commandFolders = new Set(
    skills
      .filter(({ kind, loadedAt }) => kind === 'command' && isSkillFileName(loadedAt))
      .map(({ loadedAt }) => path.dirname(loadedAt)),
  );
  return skills.map((skill) => {
    if (commandFolders.has(path.dirname(skill.loadedAt)) && !isSkillFileName(skill.loadedAt))
      return { ...skill, neverLoaded: `its folder has a ${SKILL_FILE}, which is the only command there` };
    const winner = personalTwin(skill) ?? siblingSkill(skill) ?? personalCommand(skill) ?? siblingCommand(skill);
    return winner === undefined || winner === skill.path ? skill : { ...skill, shadowedBy: winner };
  });
}
