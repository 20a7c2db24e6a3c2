// Which of a tree's own skills and plugins Claude Code loads when it starts in a folder.
import path from 'node:path';
import { PROJECT_FOLDER } from '../claude/layout.ts';
import { pluginSwitches } from '../claude/plugin-store.ts';
import { effectiveSetting } from '../claude/settings.ts';
import type { Plugin, Skill } from '../claude/types.ts';
import { isWithin } from '../text/paths.ts';
import type { Start } from './installed.ts';

export function loadedSkills(skills: readonly Skill[], start: Start): Skill[] {
  const loaded = skills.filter(({ place, loadedAt, id, neverLoaded, shadowedBy }) => {
    if (neverLoaded || shadowedBy || place.kind === 'collection') return false;
    if (place.plugin) return pluginLoads(place.plugin, start);
    return isInReach(loadedAt, start) && effectiveSetting(start.settings, 'skillOverrides', id)?.value !== 'off';
  });
  // A project's skill wins over a personal command of its name.
  const ofProject = loaded.filter(({ kind, place }) => kind === 'skill' && place.kind === 'project');
  const taken = new Set(ofProject.map(({ id }) => id));
  return loaded.filter(({ kind, place, id }) => !(kind === 'command' && place.kind === 'user' && taken.has(id)));
}

/** A plugin that is not installed loads only from a `skills` folder. */
export function pluginLoads({ root, name }: Plugin, start: Start): boolean {
  const parent = path.dirname(root);
  const isAmongSkills =
    parent === path.join(start.home, 'skills') || parent.endsWith(path.join(path.sep, PROJECT_FOLDER, 'skills'));
  return (
    isAmongSkills && isInReach(root, start) && pluginSwitches(start.settings).get(`${name}@skills-dir`)?.isOn !== false
  );
}

/** A `.claude` folder below the start loads once a file there is touched. */
function isInReach(file: string, { home, folder }: Start): boolean {
  if (isWithin(home, file)) return true;
  const at = file.lastIndexOf(path.sep + PROJECT_FOLDER + path.sep);
  const project = file.slice(0, at) || path.sep;
  return at !== -1 && folder !== undefined && (isWithin(project, folder) || isWithin(folder, project));
}
