// The hooks that stand in frontmatter. Each is one line with no `_` or `*` that Markdown would take for emphasis,
// since Biome formats frontmatter as Markdown and drops indentation.
import { SHELL_PATH } from './paths.ts';

/** Leaves in `$d` the nearest folder, from where Claude Code started, whose `.claude` has the file. */
export function climbTo(file: string): string {
  return `d=$CLAUDE_PROJECT_DIR; until [ -f "$d/.claude/${file}" ] || [ "$d" -ef "$d/.." ] || [ ! -d "$d" ]; do d=$d/..; done`;
}

/** For a project's skill, or for its command at `commandFile`, which Claude Code does not tell where it lies. */
export function ownCommand(commandFile?: string): string {
  if (commandFile === undefined) return `set -- skill; command . "$CLAUDE_PLUGIN_ROOT/../../${SHELL_PATH}"; exit 1`;
  const name = commandFile.slice('commands/'.length, -'.md'.length).replaceAll('/', ':');
  return `${climbTo(commandFile)}; set -- command "$d/.claude" ${name}; command . "$2/${SHELL_PATH}"; exit 1`;
}

export function flowGroups(command: string): string {
  return `[{hooks: [{type: command, command: '${command}'}]}]`;
}

/** The value of `hooks:` in a project's skill or command. */
export function ownHooks(commandFile?: string): string {
  return `{PreToolUse: &g ${flowGroups(ownCommand(commandFile))}, UserPromptSubmit: *g, Stop: *g}`;
}
