import { cached } from '../../base/cached.ts';
import { loadedHooks } from '../../claude/hook-loading.ts';
import { hookGroups } from '../../claude/hooks.ts';
import { readPluginHooks, readSettings } from '../../claude/settings.ts';
import type { Place, SupportFile } from '../../claude/types.ts';
import { SCRIPT_PATH, SHELL_PATH } from '../../runtime/policy/paths.ts';
import { mentionsGuard, type Wire } from './commands.ts';
import { guardFileState } from './script-files.ts';
import { findSharedHooks } from './shared-hooks.ts';

/** Why Claude Code would not run a hook that we add to this file, as a clause. */
export function hookSettingsProblem({ path: file, text = '', problem }: SupportFile): string | undefined {
  const read = file.endsWith('hooks.json') ? readPluginHooks : readSettings;
  return problem ?? read(text).rejection?.cause;
}

export function wireOf({ kind }: Place): Wire {
  return kind === 'plugin' ? 'plugin' : kind === 'user' ? 'home' : 'project';
}

/** The state of the guard's files and shared hooks, which all the skills of a place have in common. */
export const wiringOf = cached((place: Place) => {
  const hooks = loadedHooks(place);
  return {
    script: guardFileState(SCRIPT_PATH, place.guard.text),
    shell: guardFileState(SHELL_PATH, place.guardShell.text),
    shared: findSharedHooks(JSON.stringify({ hooks }), wireOf(place)),
    otherHooks: hookGroups(hooks, 'PreToolUse').filter((group) => !mentionsGuard(group)),
  };
});
