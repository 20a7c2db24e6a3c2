import path from 'node:path';
import { areAgentHooksLoadable, hasHooks, isHookGroup } from '../../claude/hooks.ts';
import type { Skill } from '../../claude/types.ts';
import { relativePath } from '../../text/paths.ts';
import { isRecord, type Values } from '../../text/yaml.ts';
import { authorsHooks } from '../guard/skill-hook.ts';

const ROOT = '${CLAUDE_PLUGIN_ROOT}';

/** A skill's own hooks stop firing once it is forked, so its agent takes them where it can. */
export function carriedHooks(skill: Skill): Values | undefined {
  const hooks = authorsHooks(skill);
  if (skill.place.plugin || !isRecord(hooks) || !hasHooks(hooks) || !areAgentHooksLoadable(hooks)) return undefined;
  const carry = (group: unknown): unknown =>
    isHookGroup(group) ? { ...group, hooks: group.hooks.map((hook) => carriedHook(hook, skill)) } : group;
  const events = Object.entries(hooks).map(([event, groups]) => [
    event,
    Array.isArray(groups) ? groups.map(carry) : groups,
  ]);
  return Object.fromEntries(events);
}

/** A skill's hook has the skill's folder as its plugin root. An agent's has none, so the command must set it. */
export function carriedHook(hook: Values, skill: Skill): Values {
  if (skill.kind !== 'skill' || !isShellCommand(hook) || !hook.command.includes('CLAUDE_PLUGIN_ROOT')) return hook;
  const command = hook.command.replaceAll(ROOT, '${CLAUDE_PLUGIN_ROOT:-}');
  return { ...hook, command: `${exportOfFolder(skill)}; ${command}` };
}

/**
 * Whether a hook still does its job in an agent. Claude Code skips one that spells out the plugin root, and within
 * single quotes the shell does not put it in.
 */
export function worksInAgent(hook: Values): boolean {
  return (
    !JSON.stringify(hook).includes(ROOT) && !/^[^']*(?:'[^']*'[^']*)*'[^']*CLAUDE_PLUGIN_ROOT/.test(`${hook.command}`)
  );
}

function isShellCommand(hook: Values): hook is Values & { command: string } {
  return hook.type === 'command' && hook.args === undefined && hook.shell !== 'powershell';
}

/** Claude Code may start below the project, so the folder is looked for upwards. */
function exportOfFolder({ place, loadedAt }: Skill): string {
  const folder = `'/${relativePath(place.root, path.dirname(loadedAt)).replaceAll("'", "'\\''")}'`;
  if (place.kind === 'user') return `export CLAUDE_PLUGIN_ROOT="\${CLAUDE_CONFIG_DIR:-$HOME/.claude}"${folder}`;
  const search = `d=$CLAUDE_PROJECT_DIR; until [ -d "$d"${folder} ] || [ "$d" = "\${d%/*}" ]; do d=\${d%/*}; done`;
  return `export CLAUDE_PLUGIN_ROOT="$(${search}; printf %s "$d")"${folder}`;
}
