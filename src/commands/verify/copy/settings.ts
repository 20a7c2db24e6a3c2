import { isDeepStrictEqual } from 'node:util';
import { hookGroups } from '../../../claude/hooks.ts';
import type { SupportFile } from '../../../claude/types.ts';
import { guardedNames, sharedHook } from '../../../enforcement/guard/hooks.ts';
import { hookSettingsProblem } from '../../../enforcement/guard/wiring.ts';
import { parseJson } from '../../../text/json.ts';
import { isRecord } from '../../../text/yaml.ts';

/**
 * What is safe of a `settings.json` or a plugin's `hooks.json`: the guard's hook exactly as it is generated, and the
 * switches and numbers, which name no command but can turn hooks off. Nothing, for a file that Claude Code ignores.
 */
export function inertSettings(file: SupportFile | undefined, kind: 'project' | 'plugin'): string | undefined {
  const { value } = parseJson(file?.text ?? '');
  if (!file || hookSettingsProblem(file) || !isRecord(value)) return undefined;
  const switches = Object.entries(value).filter(([, setting]) => ['boolean', 'number'].includes(typeof setting));
  const guards = hookGroups(value.hooks, 'PreToolUse').filter((group) =>
    isDeepStrictEqual(group, sharedHook(kind, guardedNames(group))),
  );
  return JSON.stringify({ ...Object.fromEntries(switches), hooks: { PreToolUse: guards } });
}
