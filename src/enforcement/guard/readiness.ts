import { cached } from '../../base/cached.ts';
import { hookObstacleOf } from '../../claude/hook-loading.ts';
import type { Place, SupportFile } from '../../claude/types.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { GUARDABLE_NAME } from './hooks.ts';
import { guardState } from './script.ts';
import { hookSettingsProblem } from './wiring.ts';

const named = (place: Place, file: SupportFile): string =>
  isWithin(place.root, file.path) ? relativePath(place.root, file.path) : file.path;

/** Why no guard can be installed in this place, as a clause. */
export const whyNoGuard = cached((place: Place): string | undefined => {
  const { guard, plugin, hookSettings } = place;
  if (guard.problem) return `the guard cannot be written to ${named(place, guard)} (${guard.problem})`;
  if (!plugin || !hookSettings) return undefined;
  if (!GUARDABLE_NAME.test(plugin.name)) return "the plugin's name cannot go into a hook";
  const problem = hookSettingsProblem(hookSettings);
  return problem && `no hook can be added to ${named(place, hookSettings)} (${problem})`;
});

/** Why the guard of this place cannot be relied on, as a sentence. */
export const guardGap = cached((place: Place): string | undefined => {
  const { guard, hookSettings } = place;
  if (guardState(guard.text) === 'edited') {
    return `${named(place, guard)} was edited and is kept, so what it enforces is unknown. Delete it to get ours again.`;
  }
  const obstacle = hookObstacleOf(place);
  if (obstacle?.loses === 'all') {
    return `The guard does not run: in ${named(place, obstacle.file)}, ${obstacle.cause}. ${obstacle.remedy}`;
  }
  const problem = hookSettings && hookSettingsProblem(hookSettings);
  return (
    problem &&
    `The guard does not fire in an untrusted folder: no hook can be added to ${named(place, hookSettings)} (${problem}).`
  );
});
