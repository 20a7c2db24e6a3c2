import { parse } from 'unbash';
import type { Skill } from '../../claude/types.ts';
import { bodyOf, evidenceAt, search } from '../needs/body.ts';
import { isScript, prefixOf } from '../needs/command-prefix.ts';
import { programsIn, unquoted } from '../needs/command-rules.ts';
import { fullPath } from '../needs/files.ts';
import { type CommandNeed, type FileNeed, needsOf } from '../needs/index.ts';
import { fillPlaceholders } from '../needs/placeholders.ts';
import type { Circumstances, Passage } from './types.ts';

/** A command that a skill's text spells out. */
export interface Command extends Passage {
  /** With placeholders filled. */
  sample: string;
  /** Inline code that may be no more than a mention. */
  isOptional: boolean;
}

/** `Bash("git status")`, as some authors write out a call. */
const WRITTEN_CALL = /\bBash\(\s*(?:command\s*[=:]\s*)?f?(["'`])((?:\\.|(?!\1)[^\\\n]){1,500})\1/g;

const INTERPRETER_BY_TYPE: Record<string, string[]> = {
  py: ['python3', 'python'],
  js: ['node'],
  cjs: ['node'],
  mjs: ['node'],
  rb: ['ruby'],
  ps1: ['pwsh'],
  sh: ['bash'],
};

/** The commands in a skill's text, each in every spelling that the model is likely to give it. */
export function commandsOf(skill: Skill, { isBundled = () => false }: Circumstances): Command[] {
  const found = needsOf(skill).flatMap((need): Command[] => {
    const isWritten = need.kind === 'command' && need.source !== 'prose';
    const isScriptRun = need.kind === 'file' && need.use === 'run';
    const samples = isWritten ? spellingsOf(need, isBundled) : isScriptRun ? waysToRun(need, isBundled) : [];
    const isOptional = !need.certain && !(isWritten && need.source === 'fence');
    return samples.map((sample) => ({ line: need.line, quote: need.quote, sample, isOptional }));
  });
  const commands = [...found, ...writtenCalls(skill)].sort((a, b) => a.line - b.line);
  // What is perhaps only mentioned counts for a program that the skill surely uses.
  const inUse = new Set(commands.filter(({ isOptional }) => !isOptional).map(programOf));
  return commands.filter((command) => inUse.has(programOf(command)));
}

function writtenCalls(skill: Skill): Command[] {
  return search(bodyOf(skill), WRITTEN_CALL).map(({ index, 2: command = '' }) => {
    const { line, quote } = evidenceAt(skill.text, index, true);
    return { line, quote, sample: fillPlaceholders(command.replace(/\\(["'])/g, '$1')), isOptional: false };
  });
}

function programOf({ sample }: Command): string {
  return sample.replace(/\s.*/s, '');
}

/** The shell starts in the project, so the model has to write out the folder of a script that comes with the skill. */
function spellingsOf({ sample }: CommandNeed, isBundled: (path: string) => boolean): string[] {
  const written = sample.replaceAll('{baseDir}', '${CLAUDE_SKILL_DIR}');
  const scripts = programsIn(parse(written)).flatMap((words) => prefixOf(words.map(unquoted)).filter(isScript));
  const inFull = [...new Set(scripts)]
    .filter(isBundled)
    .reduce((command, script) => command.replaceAll(script, () => fullPath(script.replace(/^\.\//, ''))), written);
  return [...new Set([inFull, written])];
}

function waysToRun({ path }: FileNeed, isBundled: (path: string) => boolean): string[] {
  const interpreters = INTERPRETER_BY_TYPE[path.replace(/.*\./, '')] ?? [];
  const script = isBundled(path) || !path.startsWith('scripts/') ? fullPath(path) : path;
  return [script, ...interpreters.map((program) => `${program} ${script}`)];
}
