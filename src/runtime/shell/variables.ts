import { quote, refuse } from '../core/refusal.ts';
import type { Shell } from './shell.ts';

/** Settings that change how a program reports, never what it runs. */
const HARMLESS =
  /^(CI|COLUMNS|DEBUG|FORCE_COLOR|LANG|LC_[A-Z]+|NODE_ENV|NO_COLOR|PYTHONUNBUFFERED|RUST_BACKTRACE|RUST_LOG|TERM|TZ)$/;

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
  return HARMLESS.test(name);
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
