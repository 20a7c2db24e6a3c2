import { cached } from '../base/collections.ts';
import { parseShell } from '../policy/shell-syntax.ts';
import { lineAt } from '../text/edits.ts';
import { type Body, blockAt, blocksOf, type CodeBlock, matchesIn, splitProseAt } from './body.ts';
import { commandRules, fillPlaceholders, isWellKnownProgram, NEED_NO_RULE, programsIn } from './command-rules.ts';
import { clueAt, inPlace, isMeans, isOrder, type Stance, stanceAt, stanceOfBlock, weakest } from './stance.ts';
import type { Clue } from './types.ts';

const SHELL_LANGUAGE = /^(?:bash|sh|shell|zsh|console|shell-session|terminal)$/;
/** Only a well-known program shows that such a block holds commands which a rule for Bash can name. */
const MAY_BE_SHELL = /^(?:|text|txt|plaintext|powershell|pwsh|ps1|cmd|bat|fish)$/;
const PROMPT = /^\s*\$ /;
/** A `!` before it makes Claude Code run it while loading, so the model does not. */
const INLINE_CODE = /(!?)(`{1,3})([^`\n]{1,500})\2/g;
/** `Bash("git status")`, as some authors write out a call. */
const WRITTEN_CALL = /\bBash\(\s*(?:command\s*[=:]\s*)?f?(["'])((?:\\.|(?!\1)[^\\\n]){1,500})\1/g;
const SCRIPT = /^["']?(?:\.{1,2}\/|~\/|\$\{?CLAUDE_\w+\}?["']?\/|\{baseDir\}\/|scripts\/|bin\/)\S*$/;
/** A slash command, a tool call, data or a sentence, which authors also put into shell fences. */
const NO_COMMAND =
  /^(?:\/[\w:-]+(?:\s|$)|[A-Z][a-z]+[\s:(]|\w+\((?!\))|mcp__|\.{3}\s|[^\w\s.~/$"'({[!]|\d|[{[]?\s*(?:"[^"]+"|[\w.-]+):\s)/;
/** As macOS has them, in `~/Library/Application Support/`. */
const PATH_WITH_SPACE = /^~\/[\w./-]*\/[A-Z]\w* [A-Z]\w*\//;
/** A folder or a document, which cannot be run. */
const NO_PROGRAM = /^[^\s=]*(?:\/|\.(?:md|json|ya?ml|txt))(?!\S)/;
const PROGRAM = /^(?:[:[.]|["']?(?:[a-z_][\w.+-]*|[\w.~${}"'-]*[/$][\w./${}"'@:-]+)["']?)$/;
/** An unknown program, or a cmdlet, with what can hardly be a sentence: two words at most, or an option or a path. */
const HAS_ARGUMENTS =
  /^(?:[a-z][\w/-]+(?:\.[a-z]{2})? (?:[a-z][\w:-]*(?: [\w:-]+)?$|(?:[\w:+-]+ )*(?:--?[a-z]|["'<$]|\S*\w[./][a-z]))|(?:Get|Set|New|Remove|Invoke|Start)-[A-Z])/;
/** `my-hook.sh` or `path/to/app`, as the program or as its script. */
const STANDS_FOR_ANOTHER = /^(?:[^\s"'-]\S* ){0,4}\S*(?:\b(?:my|your)[_-]|path\/to\/)/;
/** Setting up a machine, logging in or starting Claude Code is mostly left to the user. */
const SETS_UP =
  /^(?:sudo |export )|(?:^|& )claude\b|\b(?:(?:brew|apt(?:-get)?|pipx?3?|tool|cargo|go|gem|choco|winget) install|i(?:nstall)? -g|(?<= )login)\b/;
const RUN = /(?<![\w`]|\w-)(?:run|re-?run|execute|call|invoke)\b(?:\W+\w+){0,3}\W*$/i;
/** Where a text has `npx tsc`, a bare `tsc` in its prose may be short for that. */
const LAUNCHED = /\b(?:npx|bunx|uvx|(?:uv|poetry) run|(?:pnpm|bundle) exec) ([\w-]+)/g;
const STANDS_ALONE = /(?:^[\W\d]*|:\W*)$/;
/** "`git pull` fails when…" speaks of the command. */
const IS_SUBJECT = /^\** (?!to |and |then |for |or |if )[a-z]/;

/** The commands that the text shows the model, in fences and in inline code. */
export const commandsIn = cached((body: Body): Clue[] => [
  ...blocksOf(body).flatMap((block) => fencedCommands(body, block)),
  ...inlineCommands(body),
  ...matchesIn(body, WRITTEN_CALL).flatMap(({ index, 2: command = '' }) => {
    const block = blockAt(body, index);
    return commandAt(index, block ? stanceOfBlock(body, block) : 'possible', command.replace(/\\(["'])/g, '$1'));
  }),
]);

function fencedCommands(body: Body, block: CodeBlock): Clue[] {
  const isShell = SHELL_LANGUAGE.test(block.language);
  if (!isShell && !MAY_BE_SHELL.test(block.language)) return [];
  const written = block.content.split('\n');
  const lines = commandLines(written);
  const opening = lines.find((line) => /^[^#]/.test(line)) ?? '';
  if (!isShell && !isLikeCommand(opening) && !HAS_ARGUMENTS.test(opening)) return [];
  const stance = stanceOfBlock(body, block);

  return (stance === 'mention' ? [] : statementsOf(lines)).flatMap(({ first, last }) => {
    const command = lines.slice(first, last + 1).join('\n');
    const isSure = isShell || (isLikeCommand(opening) && isLikeCommand(command));
    if (!isSure && !isLikeCommand(command) && !HAS_ARGUMENTS.test(command)) return [];
    const offset = written.slice(0, first).reduce((sum, line) => sum + line.length + 1, block.contentStart);
    return commandAt(offset, isSure ? stance : 'possible', command.trim());
  });
}

function inlineCommands(body: Body): Clue[] {
  const launched = new Set(matchesIn(body, LAUNCHED).map(([, program]) => program));
  return matchesIn(body, INLINE_CODE).flatMap(({ index, 0: span, 1: bang, 3: code = '' }) => {
    // A letter after it makes a word of it: "it `pip install`s them".
    if (bang || /\w/.test(body.text[index + span.length] ?? '')) return [];
    if (!isLikeCommand(code) && !/^[a-z][\w./-]* \S/.test(code)) return [];
    const { before, after } = splitProseAt(body.text, index);
    const wording = stanceOfInline(before, code.trim(), after.slice(span.length));
    if (wording === 'mention') return [];
    const own = launched.has(code.trim().split(' ')[0]) ? 'possible' : 'instruction';
    return commandAt(index, weakest(own, inPlace(wording, stanceAt(body, index))), code.trim());
  });
}

function stanceOfInline(before: string, code: string, after: string): Stance {
  const isKnown = isLikeCommand(code);
  const run = RUN.exec(before);
  if (run && isOrder(before.slice(0, run.index))) {
    const isNext = /^(?:re-?)?(?:run|execute)\W*$/i.test(run[0]);
    // "Run `git` directly" only says how commands are to be written.
    if (/^\W*directly\b/.test(after) && !code.includes(' ')) return 'possible';
    if (isNext || (isKnown && code.includes(' '))) return 'instruction';
  }
  if (!code.includes(' ')) return 'mention';
  const isTold = isMeans(before.replace(/\($/, after.startsWith(')') ? 'with ' : '('), /^\W*$/);
  if (!isTold && IS_SUBJECT.test(after)) return 'mention';
  // A list of commands with a remark on each is a reference.
  const isStep = isTold || (STANDS_ALONE.test(before) && !/^\W*\s[-–—:]\s|^:/.test(after));
  return isKnown ? (isStep ? 'instruction' : 'possible') : isStep && HAS_ARGUMENTS.test(code) ? 'possible' : 'mention';
}

function isLikeCommand(line: string): boolean {
  const program = /\S+/.exec(line)?.[0] ?? '';
  return isWellKnownProgram(program.replace(/\.exe$/, '')) || (SCRIPT.test(program) && !NO_PROGRAM.test(program));
}

/** What does not parse as a command may still be meant as one. It stays in doubt, and gets no scope. */
function commandAt(offset: number, stance: Stance, command: string): Clue[] {
  if (stance === 'mention' || [NO_COMMAND, NO_PROGRAM, PATH_WITH_SPACE].some((it) => it.test(command))) return [];
  const sample = fillPlaceholders(command);
  const programs = programsIn(sample)?.map((words) => words.find((word) => !/^\w+=/.test(word)) ?? '');
  // In `deploy staging | production` the bar offers a choice, and `test -f a || abort` is pseudocode.
  const mayBeChoice = (word: string) =>
    !isWellKnownProgram(word) && !NEED_NO_RULE.has(word) && sample.replaceAll('| ', '|').includes(`|${word}`);
  const isRead = programs?.every((program) => PROGRAM.test(program) && !mayBeChoice(program));
  const rules = isRead ? commandRules(sample) : ['Bash'];
  const own = isRead && !SETS_UP.test(command) && !STANDS_FOR_ANOTHER.test(command) ? 'instruction' : 'possible';
  return clueAt(offset, rules.length > 0 ? weakest(stance, own) : 'mention', {
    kind: 'command',
    tool: 'Bash',
    command,
    sample,
    rules,
  });
}

/** Without their common indent. In a transcript of a terminal, only what stands at a prompt or continues it is a command. */
function commandLines(written: string[]): string[] {
  const indent = /^[ \t]*/.exec(written.find((line) => line.trim()) ?? '')?.[0] ?? '';
  const lines = written.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line).trimEnd());
  if (!lines.some((line) => PROMPT.test(line))) return lines;
  return lines.map((line, at) => (PROMPT.test(line) || lines[at - 1]?.endsWith('\\') ? line.replace(PROMPT, '') : ''));
}

/** The lines, from 0, that each statement spans. Text that is not valid bash is taken line by line. */
function statementsOf(lines: string[]): { first: number; last: number }[] {
  const source = fillPlaceholders(lines.join('\n'));
  const script = parseShell(source);
  // A here-document lies outside its statement's range, so a statement runs up to the next one.
  const starts =
    !script || script.errors?.length
      ? lines.flatMap((line, index) => (/^[^\s#]/.test(line) && !lines[index - 1]?.endsWith('\\') ? [index] : []))
      : [...new Set(script.commands.map(({ pos }) => lineAt(source, pos) - 1))];
  return starts.map((first, index) => {
    const own = lines.slice(first, starts[index + 1]);
    return { first, last: first + own.findLastIndex((line) => /^\s*[^\s#]/.test(line)) };
  });
}
