import { quote, refuse } from '../core/refusal.ts';
import { mayAccessAll } from '../files/access.ts';
import { type Argument, literal, mayBeFlag, maySplit } from './argument.ts';
import type { Reader } from './readers.ts';
import { checkFile, type Shell, WRITE } from './shell.ts';

interface Parsed {
  flags: string[];
  operands: Argument[];
  /** Values of flags that follow an operand. The BSD tools stop reading flags there, and would open these. */
  strays: Argument[];
}

export function checkReader(name: string, reader: Reader, args: Argument[], shell: Shell): void {
  if (reader.inert && mayAccessAll(reader.access, shell.restriction)) return;
  const { flags, operands, strays } = parseArguments(name, reader, args);

  const hasScript = reader.script && !flags.includes('-e') && !flags.includes('--files');
  const script = hasScript ? operands.shift() : undefined;
  if (script && !isSafeScript(script, reader)) refuse(`no rule covers \`${name}\` with ${quote(script.source)}`);
  if (reader.maxFiles && (operands.length > reader.maxFiles || operands.some(maySplit))) {
    refuse(`no rule covers \`${name}\` with an output file`);
  }

  const walks = reader.walks === true || reader.walks?.some((flag) => flags.includes(flag));
  if (operands.length === 0 && walks) operands.push(literal('.'));

  for (const file of [...operands, ...strays]) {
    const isStream = file.text === '-' || file.source.startsWith('<(');
    if (reader.access === WRITE || !isStream) checkFile(reader.access, file, shell);
  }
}

function isSafeScript(arg: Argument, { script }: Reader): boolean {
  if (script === 'pattern') return !maySplit(arg);
  return arg.kind === 'literal' && script !== undefined && script.test(arg.text);
}

function parseArguments(name: string, reader: Reader, args: Argument[]): Parsed {
  const known = reader.flags.split(/\s+/);
  const parsed: Parsed = { flags: [], operands: [], strays: [] };
  const pending = [...args];

  for (let arg = pending.shift(); arg; arg = pending.shift()) {
    if (arg.text === '--' && parsed.operands.length === 0) return { ...parsed, operands: pending };
    if (arg.text === '-' || !mayBeFlag(arg)) {
      parsed.operands.push(arg);
      continue;
    }
    const word = readFlags(arg, known) ?? refuse(`no rule covers \`${name}\` with ${quote(arg.source)}`);
    parsed.flags.push(...word.flags);
    // The BSD tools would write to a file named like the flag.
    if (parsed.operands.length > 0 && (reader.access === WRITE || reader.maxFiles)) parsed.operands.push(arg);

    const value = word.needsValue ? pending.shift() : undefined;
    if (value && maySplit(value)) refuse(`put ${quote(value.source)} in quotes`);
    if (value && parsed.operands.length > 0 && !/^\d+$/.test(value.text)) parsed.strays.push(value);
  }
  return parsed;
}

/** Takes apart a word such as `-rnA3` or `--glob=*.ts`. Gives nothing unless all its flags are known. */
function readFlags({ text, kind }: Argument, known: string[]): { flags: string[]; needsValue: boolean } | undefined {
  if (kind === 'many' || !text.startsWith('-')) return undefined;
  if (text.startsWith('--')) {
    const [flag = '', value] = text.split('=');
    const takesValue = known.includes(`${flag}=`);
    if (!takesValue && !known.includes(flag)) return undefined;
    return { flags: [flag], needsValue: takesValue && value === undefined };
  }

  const flags: string[] = [];
  for (let index = 1; index < text.length; index++) {
    const flag = `-${text.charAt(index).replace(/\d/, '#')}`;
    flags.push(flag);
    if (known.includes(`${flag}=`)) {
      // An attached value that is computed may be empty, and the flag would take the next word instead.
      return kind === 'literal' ? { flags, needsValue: index === text.length - 1 } : undefined;
    }
    if (!known.includes(flag)) return undefined;
  }
  return { flags, needsValue: false };
}
