import type { HookGroup } from '../../claude/hooks.ts';
import { GUARD_PATH } from '../../runtime/core/guard-path.ts';

const GUARDED_TOOLS =
  'Bash|Monitor|PowerShell|Read|Grep|Glob|Edit|MultiEdit|Write|NotebookEdit|WebFetch|Skill|Agent|Task';
/** Names go into shell commands unquoted, so only these may have a guard. */
export const GUARDABLE_NAME = /^[A-Za-z0-9][\w.:-]*$/;
const WATCHDOG_SECONDS = 20;

/**
 * Claude Code lets a call through when a hook crashes or times out. So the shell refuses unless the guard in
 * `$g` says "pass", and kills it well before Claude Code's own limit.
 */
function runGuard(argument: string): string {
  const watchdog = `(sleep ${WATCHDOG_SECONDS}; kill -9 $p) >/dev/null 2>&1 3<&- &`;
  return `v=$(exec 3<&0; node "$g"${argument} <&3 & p=$!; ${watchdog} wait $p; kill $! 2>/dev/null); [ "$v" = pass ]`;
}

/** The hook in a guarded agent's frontmatter. Claude Code may start below the project, so it looks upwards. */
export function agentHook(name: string): HookGroup {
  const findProject = `d=$CLAUDE_PROJECT_DIR; until [ -f "$d/.claude/agents/${name}.md" ] || [ "$d" = "\${d%[/\\\\]*}" ]; do d=\${d%[/\\\\]*}; done`;
  const orHome = `d=$d/.claude; [ -f "$d/agents/${name}.md" ] || d=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}`;
  const command = `${findProject}; ${orHome}; g=$d/${GUARD_PATH}; ${runGuard(` ${name}`)} || exit 2`;
  return { matcher: GUARDED_TOOLS, hooks: [{ type: 'command', command, onFailure: 'block' }] };
}

/**
 * The hook in `settings.json` or a plugin's `hooks.json`, for where an agent's own hooks are skipped. It fires for
 * every call, so the shell alone lets all but the named agents go.
 */
export function sharedHook(kind: 'project' | 'plugin', agentNames: readonly string[]): HookGroup {
  const base = kind === 'plugin' ? '${CLAUDE_PLUGIN_ROOT}' : '$CLAUDE_PROJECT_DIR/.claude';
  const patterns = agentNames.toSorted().map((name) => `*'"agent_type":"${name}"'*`);
  const run = `g="${base}/${GUARD_PATH}"; printf %s "$i" | { ${runGuard('')}; } || exit 2`;
  const command = `i=$(cat); case $i in ${patterns.join('|')}) ${run};; esac`;
  return { matcher: GUARDED_TOOLS, hooks: [{ type: 'command', command }] };
}

/** Whether a group is one of ours, from this release or another, as written or edited. */
export function mentionsGuard(group: HookGroup): boolean {
  return group.hooks.length > 0 && group.hooks.every((hook) => String(hook.command).includes(GUARD_PATH));
}

/** The agents that a shared hook names. */
export function guardedNames(group: HookGroup): string[] {
  const commands = group.hooks.map((hook) => String(hook.command)).join('\n');
  return [...commands.matchAll(/"agent_type":"([\w.:-]+)"/g)].map(([, name = '']) => name);
}
