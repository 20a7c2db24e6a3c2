import type { Place, SupportFile } from '../claude/types.ts';
import { isGuardCommand } from '../enforcement/guard/commands.ts';
import { confinedPlugins, installedPolicyOf, policiesOf } from '../enforcement/guard/of-skill.ts';
import { wiringOf } from '../enforcement/guard/wiring.ts';
import { EVERY_SKILL } from '../runtime/policy/paths.ts';
import type { PluginProgram } from '../workspace/plugin-programs.ts';
import { withInstalled } from '../workspace/session.ts';
import { homeOf, type Workspace } from '../workspace/workspace.ts';
import { type Analysis, analyse } from './analyse.ts';

/** The skills of the workspace's installed plugins for which the user's home has a policy. */
export function confinedInPlugins(workspace: Workspace): Analysis[] {
  const { installed } = workspace;
  if (!installed) return [];
  const whole = withInstalled(workspace, installed);
  return installed.skills.filter((skill) => installedPolicyOf(skill, whole)).map((skill) => analyse(skill, whole));
}

/** The policies that name no installed skill. If an update has renamed that skill, nothing confines it now. */
export function strandedPolicies(workspace: Workspace): { name: string; file: SupportFile; hasPlugin: boolean }[] {
  const { installed } = workspace;
  if (!installed || installed.faults.some(({ isHarmless }) => !isHarmless)) return [];
  const home = homeOf(workspace);
  return confinedPlugins(home).flatMap((plugin) => {
    const isIt = (place: Place): boolean => place.plugin?.name === plugin;
    const hasPlugin = installed.places.some(isIt);
    const ids = [
      ...(hasPlugin ? [EVERY_SKILL] : []),
      ...installed.skills.filter(({ place }) => isIt(place)).map(({ id }) => id),
    ];
    return [...policiesOf(home, plugin)].flatMap(
      ([
        id,
        {
          files: [file],
        },
      ]) => (file && !ids.includes(id) ? { name: `${plugin}:${id}`, file, hasPlugin } : []),
    );
  });
}

/** Leaves out the hooks that run this release's own guard, which a plugin has once its author has migrated it. */
export function withoutOurGuard(programs: PluginProgram[], place: Place): PluginProgram[] {
  const { script, shell } = wiringOf(place);
  const isOurs = script === 'current' && shell === 'current';
  return isOurs ? programs.filter(({ kind, command }) => kind !== 'hook' || !isGuardCommand(command)) : programs;
}
