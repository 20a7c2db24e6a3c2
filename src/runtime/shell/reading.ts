import { quote, refuse } from '../core/refusal.ts';
import { mayAccessAll } from '../files/access.ts';
import { type Argument, literal, maySplit } from './argument.ts';
import { parseArguments } from './options.ts';
import type { Reader } from './readers.ts';
import { checkFile, mayReadProject, type Shell, WRITE } from './shell.ts';
import { WORDS_FROM_INPUT } from './wrappers.ts';

export function checkReader(name: string, reader: Reader, args: Argument[], shell: Shell): void {
  if (reader.inert && mayAccessAll(reader.access, shell.restriction)) return;
  const trustsNames = reader.inert && mayReadProject(reader.access, shell);
  const { flags, operands, lateFlags, lateValues } = parseArguments(name, reader, trustsNames ? asFiles(args) : args);

  const hasScript = reader.script && !reader.scriptFlags?.some((flag) => flags.includes(flag));
  const script = hasScript ? operands.shift() : undefined;
  if (script && !isSafeScript(script, reader)) refuse(`no rule covers \`${name}\` with ${quote(script.source)}`);

  if (reader.access === WRITE || reader.maxFiles) operands.push(...lateFlags);
  if (reader.maxFiles && (operands.length > reader.maxFiles || operands.some(maySplit))) {
    refuse(`no rule covers \`${name}\` with an output file`);
  }

  const walks = reader.walks === true || reader.walks?.some((flag) => flags.includes(flag));
  if (operands.length === 0 && walks) operands.push(literal('.'));

  for (const file of [...operands, ...(reader.strict ? [] : lateValues)]) {
    if (reader.hasOptionFiles && file.text.startsWith('@')) refuse(`no rule covers \`${name}\` with a file of options`);
    const isStream = file.text === '-' || file.source.startsWith('<(');
    if (reader.access === WRITE || !isStream) checkFile(reader.access, file, shell);
  }
}

/** As Claude Code does, takes for files of the project whatever `*.md` matches and `xargs` passes on. */
function asFiles(args: Argument[]): Argument[] {
  return args
    .filter((arg) => arg !== WORDS_FROM_INPUT)
    .map((arg) => (arg.kind === 'glob' && /^[*?[]/.test(arg.text) ? { ...arg, text: `./${arg.text}` } : arg));
}

function isSafeScript(arg: Argument, { script }: Reader): boolean {
  if (script === 'pattern') return !maySplit(arg);
  return arg.kind === 'literal' && script !== undefined && script.test(arg.text);
}
