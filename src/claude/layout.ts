import path from 'node:path';
import { SKILL_FILE } from '../policy/names.ts';
import { isWithin, relativePath } from '../text/paths.ts';
import type { Plugin, Skill } from './types.ts';

export const PROJECT_FOLDER = '.claude';
/** The folders of `.claude`, or of the Claude home, that hold Markdown which Claude Code loads. */
export const CONTENT_FOLDERS = ['skills', 'commands', 'agents'];

const TOO_DEEP = 'its folder is not directly in skills/';

/** What the path of a file says about it as a skill. */
export type Position = Pick<Skill, 'kind' | 'id' | 'neverLoaded'>;

export function isSkillFileName(file: string): boolean {
  return /skill\.md$/i.test(file) && path.basename(file).length === SKILL_FILE.length;
}

/** The position of a file below a `.claude` folder or the Claude home. */
export function positionInBase(base: string, file: string): Position | undefined {
  const [folder, ...rest] = relativePath(base, file).split('/');
  if (folder === 'commands') return commandPosition(path.join(base, folder), file);
  if (folder !== 'skills') return undefined;
  if (rest.length === 1) {
    return { kind: 'skill', id: path.parse(file).name, neverLoaded: `a skill must be skills/<name>/${SKILL_FILE}` };
  }
  if (!isSkillFileName(file)) return undefined;
  const position = skillPosition(file);
  return rest.length === 2 ? position : { ...position, neverLoaded: TOO_DEEP };
}

/** Entries of a marketplace may share one folder and each name their own skills. */
export function positionsInPlugins(plugins: Plugin[], file: string): [Plugin, Position | undefined][] {
  const declaring = plugins.filter((plugin) => isSkillFileName(file) && declaresSkill(plugin, file));
  return (declaring.length > 0 ? declaring : plugins).map((plugin) => [plugin, positionInPlugin(plugin, file)]);
}

function positionInPlugin(plugin: Plugin, file: string): Position | undefined {
  const folder = path.dirname(file);
  const isSkill = folder === plugin.root || path.dirname(folder) === path.join(plugin.root, 'skills');
  if (isSkillFileName(file) && (isSkill || declaresSkill(plugin, file))) return skillPosition(file);
  if (isSkillFileName(file) && isWithin(path.join(plugin.root, 'skills'), file))
    return { ...skillPosition(file), neverLoaded: TOO_DEEP };
  const commands = plugin.commandPaths.find((entry) => isWithin(entry, file));
  return commands === undefined ? undefined : commandPosition(commands === file ? folder : commands, file);
}

function declaresSkill(plugin: Plugin, file: string): boolean {
  const folder = path.dirname(file);
  return plugin.skillPaths.some((entry) => entry === folder || entry === path.dirname(folder));
}

export function skillPosition(file: string): Position {
  const position: Position = { kind: 'skill', id: path.basename(path.dirname(file)) };
  if (path.basename(file) === SKILL_FILE) return position;
  return { ...position, neverLoaded: `it must be named ${SKILL_FILE}, in capitals` };
}

/** Among commands, a folder that holds a `SKILL.md` is one command, which is named after the folder. */
export function commandPosition(commandsFolder: string, file: string): Position {
  const named = isSkillFileName(file) ? path.dirname(file) : file.replace(/\.md$/i, '');
  const position: Position = {
    kind: 'command',
    id: relativePath(commandsFolder, named).replaceAll('/', ':') || path.basename(named),
  };
  return file.endsWith('.md') ? position : { ...position, neverLoaded: 'its name must end in .md, in lower case' };
}

/** How the name ends of a template that a skill's file is built from. */
export const TEMPLATE_ENDING = /\.md\.(?:tmpl|tpl|template|in|j2|jinja2?|njk|hbs|mustache|ejs|erb|liquid)$/i;

/** What the user types after the slash, such as `kit:notes`. */
export function typedName({ id, place }: Skill): string {
  return place.plugin ? `${place.plugin.name}:${id}` : id;
}

/** Every name by which a user may know the skill. */
export function namesOf(skill: Skill): string[] {
  const own = [skill.id, skill.name, skill.idByPath ?? skill.id];
  const { plugin } = skill.place;
  return [...new Set([...(plugin ? own.map((name) => `${plugin.name}:${name}`) : []), ...own])];
}

/** The plugin for whose skills `kit:*` stands. */
export function wholePluginIn(word: string): string | undefined {
  return /^\/?([^:/\\]+):\*$/.exec(word)?.[1];
}

/** A name as it is typed wins over a short name or an alias. */
export function skillsNamed(skills: readonly Skill[], word: string): Skill[] {
  const plugin = wholePluginIn(word);
  if (plugin !== undefined) return skills.filter(({ place }) => place.plugin?.name === plugin);
  const name = word.replace(/^\//, '');
  const exact = skills.filter((skill) => typedName(skill) === name);
  return exact.length > 0 ? exact : skills.filter((skill) => namesOf(skill).includes(name));
}
