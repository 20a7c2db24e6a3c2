import { quote, refuse } from '../core/refusal.ts';
import { type Argument, mayBeFlag, maySplit } from './argument.ts';

/** How a program reads its arguments. */
export interface Options {
  /**
   * The flags that neither write, run, follow links nor name a file. A final `=` marks one that takes a value,
   * `[=]` one that may have a value attached, and `-#` stands for a number, as in `head -5`.
   */
  flags: string;
  /**
   * The program has a parser of its own, so only what every parser reads alike passes: all words are written out,
   * a short flag's value is a word of its own, and no value or operand looks like a flag.
   */
  strict?: true;
}

interface Parsed {
  flags: string[];
  operands: Argument[];
  /** Flags that follow an operand. The BSD tools stop reading flags there, and take these for files. */
  lateFlags: Argument[];
  lateValues: Argument[];
}

export function parseArguments(name: string, { flags, strict }: Options, args: Argument[]): Parsed {
  const known = flags.split(/\s+/);
  const parsed: Parsed = { flags: [], operands: [], lateFlags: [], lateValues: [] };
  const pending = [...args];
  const reject = ({ source }: Argument) => refuse(`no rule covers \`${name}\` with ${quote(source)}`);
  const checkValue = (arg: Argument) =>
    strict && (arg.kind !== 'literal' || /^-./.test(arg.text)) ? reject(arg) : arg;

  for (let arg = pending.shift(); arg; arg = pending.shift()) {
    if (arg.text === '--' && (strict || parsed.operands.length === 0)) {
      parsed.operands.push(...pending.splice(0).map(checkValue));
    } else if (arg.text === '-' || !mayBeFlag(arg)) {
      parsed.operands.push(checkValue(arg));
    } else {
      const word = readFlags(arg, known, strict) ?? reject(arg);
      const value = word.needsValue ? pending.shift() : undefined;
      if (value && maySplit(checkValue(value))) refuse(`put ${quote(value.source)} in quotes`);

      parsed.flags.push(...word.flags);
      if (parsed.operands.length === 0) continue;
      parsed.lateFlags.push(arg);
      if (value && !/^\d+$/.test(value.text)) parsed.lateValues.push(value);
    }
  }
  return parsed;
}

/** Takes apart a word such as `-rnA3` or `--glob=*.ts`. Gives nothing unless all its flags are known. */
function readFlags(
  { text, kind }: Argument,
  known: string[],
  strict = false,
): { flags: string[]; needsValue: boolean } | undefined {
  if (kind === 'many' || !text.startsWith('-') || (strict && kind !== 'literal')) return undefined;
  if (text.startsWith('--')) {
    const [flag = '', value] = text.split('=');
    if (known.includes(`${flag}=`)) return { flags: [flag], needsValue: value === undefined };
    const isKnown = known.includes(`${flag}[=]`) || (known.includes(flag) && value === undefined);
    return isKnown ? { flags: [flag], needsValue: false } : undefined;
  }

  const flags: string[] = [];
  for (let index = 1; index < text.length; index++) {
    const flag = `-${text.charAt(index).replace(/\d/, '#')}`;
    flags.push(flag);
    if (known.includes(`${flag}=`)) {
      // An attached value that is computed may be empty, and the flag would take the next word instead.
      if (kind !== 'literal' || (strict && text !== flag)) return undefined;
      return { flags, needsValue: index === text.length - 1 };
    }
    if (!known.includes(flag)) return undefined;
  }
  return { flags, needsValue: false };
}
