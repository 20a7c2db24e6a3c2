// The commands of the guard's hooks. Each tells the guard's shell file which hook it is, and reads it in: a second shell
// would double the cost. That file always exits, so what follows it runs only if the file is missing or broken.
// Each function gives today's text first, and then that of release 0.2.0, which still works and is upgraded by a rerun.
// A command in frontmatter is one line with no `_` or `*` that Markdown would take for emphasis, since Biome formats it so.
import { POWERSHELL_PATH, SCRIPT_PATH, SESSIONS_FOLDER, SHELL_PATH } from './guard-layout.ts';

export type Spellings = [current: string, earlier: string];

export const BASES = {
  project: '$CLAUDE_PROJECT_DIR/.claude',
  home: '${CLAUDE_CONFIG_DIR:-$HOME/.claude}',
  plugin: '${CLAUDE_PLUGIN_ROOT}',
};

/** Where shared hooks stand: a project's settings, those of the Claude home, or a plugin's `hooks.json`. */
export type Wire = keyof typeof BASES;

/**
 * On Windows without Git Bash, PowerShell runs the same line. To it `<# … #>` is a comment and a backtick an escape.
 * To `sh` the backticks hold a comment, and `#>` begins another.
 */
function forBothShells(purpose: string, posix: string[], powerShell: string[]): string {
  return `echo \`# skill-migrate: ${purpose} <#\` >/dev/null; ${posix.join('; ')} #> >$null; ${powerShell.join('; ')}`;
}

/** A missing file would end macOS's `sh` at once. */
const READ_IN = `f=$2/${SHELL_PATH}; [ -f "$f" ] && command . "$f"`;
const EARLIER_READ_IN = `command . "$2/${SHELL_PATH}"`;
/** Git Bash's home may not be Claude Code's. */
const FIND_HOME = '[ "$OS" != Windows_NT ] || HOME=$USERPROFILE';
const MISSING = 'Refused: the guard of this skill is missing. [skill-migrate:failed]';
const REFUSE = `echo "${MISSING}" >&2; exit 2`;

const PS = {
  readIn: `gc -Raw -ea 0 -lit "$base/${POWERSHELL_PATH}" | iex`,
  findHome: '$h=$env:CLAUDE_CONFIG_DIR; if(!$h){$h="$HOME/.claude"}',
  refuse: `[Console]::Error.Write("${MISSING}"); exit 2`,
  whileRunning: (wire: Wire) =>
    `$s="$h/${SESSIONS_FOLDER}/$env:CLAUDE_CODE_SESSION_ID"; $f="$s/running-${wire}"; if(!(Test-Path -lit $f)){exit 0}`,
  bases: { project: '"$env:CLAUDE_PROJECT_DIR/.claude"', home: '$h', plugin: '$env:CLAUDE_PLUGIN_ROOT' },
  climbTo: (file: string) =>
    `$d=$env:CLAUDE_PROJECT_DIR; while($d -and !(Test-Path -lit "$d/.claude/${file}")){$d=Split-Path $d}`,
};

/** Leaves in `$d` the nearest folder, from where Claude Code started, whose `.claude` has the file. */
function climbTo(file: string): string {
  return `d=$CLAUDE_PROJECT_DIR; until [ -f "$d/.claude/${file}" ] || [ "$d" -ef "$d/.." ] || [ ! -d "$d" ]; do d=$d/..; done`;
}

/** Exits unless one of this wire's skills is restricted, and else enters the conversation's folder. */
function whileRunning(wire: Wire): string {
  return `cd "${BASES.home}/${SESSIONS_FOLDER}/$CLAUDE_CODE_SESSION_ID" 2>/dev/null && [ -e running-${wire} ] || exit 0`;
}

/** If the guard goes missing under a restriction, as by a checkout, calls are refused until the user writes again. */
export function sharedCommand(wire: Wire, event: string): Spellings {
  const [otherwise, orInPowerShell] =
    { PreToolUse: [REFUSE, PS.refuse], UserPromptSubmit: [`rm -f running-${wire}`, 'del -lit $f'] }[event] ?? [];
  const needsHome = wire === 'home' || otherwise;
  const posix = [
    ...(needsHome ? [FIND_HOME] : []),
    `set -- ${wire} "${BASES[wire]}"`,
    READ_IN,
    ...(otherwise ? [whileRunning(wire), otherwise] : ['exit 0']),
  ];
  const powerShell = [
    ...(needsHome ? [PS.findHome] : []),
    `$wire,$base="${wire}",${PS.bases[wire]}`,
    PS.readIn,
    ...(orInPowerShell ? [PS.whileRunning(wire), orInPowerShell] : ['exit 0']),
  ];
  return [
    forBothShells('holds skills to their lists', posix, powerShell),
    `set -- ${wire} "${BASES[wire]}"; ${EARLIER_READ_IN}; node "$2/${SCRIPT_PATH}" --hook "$@"`,
  ];
}

/** It names the agent, since the oldest clients do not. */
export function agentCommand(name: string): Spellings {
  const file = `agents/${name}.md`;
  const find = `${climbTo(file)}; d=$d/.claude; [ -f "$d/${file}" ] || d=${BASES.home}; set -- agent "$d" ${name}`;
  const cause =
    'The guard of this agent was not found. Start Claude Code in its project, not with --add-dir. [skill-migrate:failed]';
  const powerShell = [
    PS.climbTo(file),
    PS.findHome,
    `$wire,$name,$base="agent","${name}",$(if($d){"$d/.claude"}else{$h})`,
  ];
  return [
    forBothShells(
      'holds this agent to its scopes',
      [FIND_HOME, find, READ_IN, `echo "${cause}" >&2; exit 2`],
      [...powerShell, PS.readIn, `[Console]::Error.Write("${cause}"); exit 2`],
    ),
    `${find}; ${EARLIER_READ_IN}; exit 2`,
  ];
}

/**
 * For a project's skill, or for its command at `commandFile`, which Claude Code does not tell where it lies.
 * Without a guard beside it, it acts only while this very skill is restricted, so in a copy of the skill it does nothing.
 * Nor does it act for a worktree that was removed, while the main checkout's guard is there.
 */
export function ownCommand(commandFile?: string): Spellings {
  const name = commandFile?.slice('commands/'.length, -'.md'.length).replaceAll('/', ':');
  const find = commandFile && `${climbTo(commandFile)}; set -- command "$d/.claude" ${name}`;
  const inPowerShell = commandFile
    ? `${PS.climbTo(commandFile)}; $wire,$base,$name="command","$d/.claude","${name}"`
    : '$d=$env:CLAUDE_PLUGIN_ROOT; $wire,$base,$name="command","$d/../..",(Split-Path -Leaf $d)';
  const posix = [
    find ?? 'set -- skill "$CLAUDE_PLUGIN_ROOT/../.."',
    READ_IN,
    FIND_HOME,
    whileRunning('project'),
    `[ ! -e wired ] || [ ! -f "${BASES.project}/${SHELL_PATH}" ] || exit 0`,
    `grep -q " ${name ?? '$(basename "$CLAUDE_PLUGIN_ROOT")'}$" bound || exit 0`,
    'grep -q tool_input.:{ || exec rm -f running-project',
    REFUSE,
  ];
  const powerShell = [
    inPowerShell,
    PS.readIn,
    PS.findHome,
    PS.whileRunning('project'),
    `if((Test-Path -lit "$s/wired") -and (Test-Path -lit "$env:CLAUDE_PROJECT_DIR/.claude/${POWERSHELL_PATH}")){exit 0}`,
    'if(!((gc -lit "$s/bound") -match " $name$")){exit 0}',
    'if([Console]::In.ReadToEnd() -notmatch "tool_input.:{"){del -lit $f; exit 0}',
    PS.refuse,
  ];
  return [
    forBothShells('holds this skill to its list', posix, powerShell),
    find
      ? `${find}; ${EARLIER_READ_IN}; exit 1`
      : `set -- skill; command . "$CLAUDE_PLUGIN_ROOT/../../${SHELL_PATH}"; exit 1`,
  ];
}

/** A call's end tells of the user's yes. */
export const CALL_EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'];
export const OWN_EVENTS = [
  [...CALL_EVENTS, 'UserPromptSubmit', 'Stop'],
  ['PreToolUse', 'UserPromptSubmit', 'Stop'],
] as const;

/** The value of a `hooks:` key that runs one command for these events. */
export function flowHooks(command: string, [first, ...others]: readonly string[], matcher?: string): string {
  const groups = `&g [{${matcher ? `matcher: ${matcher}, ` : ''}hooks: [{type: command, command: '${command}'}]}]`;
  return `{${[`${first}: ${groups}`, ...others.map((event) => `${event}: *g`)].join(', ')}}`;
}

/** The value of `hooks:` in a project's skill or command. */
export function ownHooks(commandFile?: string): Spellings {
  const [current, earlier] = ownCommand(commandFile);
  return [flowHooks(current, OWN_EVENTS[0]), flowHooks(earlier, OWN_EVENTS[1])];
}
