import { quote, refuse } from '../core/refusal.ts';
import type { Shell } from './shell.ts';

/** Settings that change how a program reports or what it builds for, and name nothing for it to run. */
const HARMLESS = [
  /^(CI|DEBUG|DEBIAN_FRONTEND|GIT_TERMINAL_PROMPT|NODE_ENV|RUST_BACKTRACE|RUST_LOG)$/,
  /^(BLOCK_?SIZE|CHARSET|COLUMNS|LANG|LANGUAGE|LC_[A-Z]+|LINES|TERM|TIME_STYLE|TZ)$/,
  /^((FORCE|NO|GREP)_COLOR|CLICOLOR(_FORCE)?|COLORTERM|(GCC_|GREP_|LS_?)COLORS)$/,
  /^(PYTHON(DONTWRITEBYTECODE|UNBUFFERED)|PYTEST_(DEBUG|DISABLE_PLUGIN_AUTOLOAD))$/,
  /^(CGO_ENABLED|GO(111MODULE|ARCH|EXPERIMENT|OS))$/,
];

const STEERING = [
  // Read by bash itself. The numeric ones evaluate what they are given, substitutions included.
  /^(BASH.*|COMP.*|HIST.*|PS\d|PROMPT.*|[A-Z]*PATH|[A-Z]*IGNORE|OPT[A-Z]+|IFS|ENV|HOME|(OLD)?PWD|POSIXLY_CORRECT|SHELL.*)$/,
  /^(S?RANDOM|SECONDS|LINENO|MAILCHECK|TMOUT|FUNCNEST|SHLVL|E?[UG]ID|PPID|TEXTDOMAIN.*|LANG|LC_.*)$/,
  // Read by zsh.
  /^((cd|f|module_)?path|(dis_)?(commands|functions|[gs]?aliases)|options|(READ)?NULLCMD|ZDOTDIR|ARGV0|STTY)$/,
  // Read by programs, and possibly exported by a profile that the hook does not see.
  /^((GIT|GH|SSH|LD|DYLD|NODE|NPM|XDG|CLAUDE)_.*|npm_.*|(PYTHON|PERL|RUBY|JAVA|LESS).*|.*(EDITOR|PAGER|_PROXY|_proxy))$/,
  /^(VISUAL|BROWSER|TMP(DIR|PREFIX)?)$/,
];

export function isHarmlessSetting(name: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(name));
}

/** A script may keep values in variables of its own, but not set one that the shell, a program or a rule reads. */
export function checkVariable(name: string, { restriction, scopes }: Shell): void {
  const isOwn =
    /^[A-Za-z_]\w*$/.test(name) &&
    restriction.locations.environment[name] === undefined &&
    !STEERING.some((pattern) => pattern.test(name)) &&
    !scopes.some(({ written }) => new RegExp(`\\$\\{?${name}\\b`).test(written));
  if (!isOwn) refuse(`setting ${quote(name)} could change what a command runs; choose another name`);
}

/** Without a Bash rule the shell serves only to read files, and the environment may hold secrets. */
export function checkVariableUse(expansion: string, { restriction, scopes }: Shell): void {
  const name = /\w+/.exec(expansion)?.[0] ?? '';
  const isInherited = restriction.locations.environment[name] !== undefined && !/^(HOME|PWD)$/.test(name);
  if (isInherited && scopes.length === 0) refuse(`no rule lets this skill read ${quote(expansion)}`);
}
