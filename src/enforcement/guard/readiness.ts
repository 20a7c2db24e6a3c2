import { cached } from '../../base/cached.ts';
import { hookObstacleOf } from '../../claude/hook-loading.ts';
import type { Place, SupportFile } from '../../claude/types.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { GUARDABLE_NAME } from './commands.ts';
import { hookSettingsProblem, wiringOf } from './wiring.ts';

const named = (place: Place, file: SupportFile): string =>
  isWithin(place.root, file.path) ? relativePath(place.root, file.path) : file.path;

/** Why no guard can be installed in this place, as a clause. */
export const whyNoGuard = cached((place: Place): string | undefined => {
  const { guard, guardShell, plugin, hookSettings } = place;
  const blocked = [guard, guardShell, ...place.policyFiles].find(({ problem }) => problem);
  if (blocked) return `the guard cannot be written to ${named(place, blocked)} (${blocked.problem})`;
  const { script, shell } = wiringOf(place);
  // Today's hooks would not work with what may be release 0.1.0's script.
  if (script === 'edited' && shell === 'missing')
    return `${named(place, guard)} was edited, so it cannot be upgraded (delete it to get ours again)`;
  if (!plugin || !hookSettings) return undefined;
  if (!GUARDABLE_NAME.test(plugin.name)) return "the plugin's name cannot go into a hook";
  const problem = hookSettingsProblem(hookSettings);
  return problem && `no hook can be added to ${named(place, hookSettings)} (${problem})`;
});

/** Why the guard would not restrict a skill that is not forked, which depends on the shared hooks alone. As a clause. */
export const whyNoSharedHooks = cached((place: Place): string | undefined => {
  if (!place.hookSettings) return 'a bare collection has no place for hooks';
  const obstacle = hookObstacleOf(place);
  if (obstacle) return `in ${named(place, obstacle.file)}, ${obstacle.cause}`;
  const problem = hookSettingsProblem(place.hookSettings);
  return whyNoGuard(place) ?? (problem && `no hook can be added to ${named(place, place.hookSettings)} (${problem})`);
});

/** Why the guard of this place cannot be relied on, as a sentence. */
export const guardGap = cached((place: Place): string | undefined => {
  const { guard, hookSettings } = place;
  const { script, shell } = wiringOf(place);
  if (script === 'edited' || shell === 'edited') {
    return `${named(place, script === 'edited' ? guard : place.guardShell)} was edited and is kept, so what it enforces is unknown. Delete it to get ours again.`;
  }
  const obstacle = hookObstacleOf(place);
  if (obstacle?.loses === 'all') {
    return `The guard does not run: in ${named(place, obstacle.file)}, ${obstacle.cause}. ${obstacle.remedy}`;
  }
  const problem = hookSettings && place.kind !== 'user' && hookSettingsProblem(hookSettings);
  return problem
    ? `The guard does not fire in an untrusted folder: no hook can be added to ${named(place, hookSettings)} (${problem}).`
    : undefined;
});

/** Whether the place's own settings had turned hooks off before we came, so that they get none of ours. */
export function neverTookHooks(place: Place): boolean {
  const { file, kind } = hookObstacleOf(place) ?? {};
  return kind === 'disabled' && file?.path === place.hookSettings?.path && wiringOf(place).shared.state === 'missing';
}
