// The hooks that release 0.1.0 wrote. They still work with today's script, and are recognised so as to be upgraded.
import { SCRIPT_PATH } from '../../runtime/policy/paths.ts';

export const RELEASED_MATCHER =
  'Bash|Monitor|PowerShell|Read|Grep|Glob|Edit|MultiEdit|Write|NotebookEdit|WebFetch|Skill|Agent|Task';

function runScript(argument: string): string {
  const watchdog = '(sleep 20; kill -9 $p) >/dev/null 2>&1 3<&- &';
  return `v=$(exec 3<&0; node "$g"${argument} <&3 & p=$!; ${watchdog} wait $p; kill $! 2>/dev/null); [ "$v" = pass ]`;
}

export function releasedAgentCommand(name: string): string {
  const findProject = `d=$CLAUDE_PROJECT_DIR; until [ -f "$d/.claude/agents/${name}.md" ] || [ "$d" = "\${d%[/\\\\]*}" ]; do d=\${d%[/\\\\]*}; done`;
  const orHome = `d=$d/.claude; [ -f "$d/agents/${name}.md" ] || d=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}`;
  return `${findProject}; ${orHome}; g=$d/${SCRIPT_PATH}; ${runScript(` ${name}`)} || exit 2`;
}

export function releasedSharedCommand(kind: 'project' | 'plugin', agentNames: readonly string[]): string {
  const base = kind === 'plugin' ? '${CLAUDE_PLUGIN_ROOT}' : '$CLAUDE_PROJECT_DIR/.claude';
  const patterns = agentNames.map((name) => `*'"agent_type":"${name}"'*`);
  const run = `g="${base}/${SCRIPT_PATH}"; printf %s "$i" | { ${runScript('')}; } || exit 2`;
  return `i=$(cat); case $i in ${patterns.join('|')}) ${run};; esac`;
}

/** The agents for which such a shared hook fires. */
export function agentsNamedIn(command: string): string[] {
  return [...command.matchAll(/"agent_type":"([\w.:-]+)"/g)].map(([, name = '']) => name);
}

export function isReleasedCommand(command: string): boolean {
  const agent = /\/agents\/([\w.:-]+)\.md"/.exec(command)?.[1];
  if (agent) return command === releasedAgentCommand(agent);
  return (['project', 'plugin'] as const).some(
    (kind) => command === releasedSharedCommand(kind, agentsNamedIn(command)),
  );
}
