import { type Argument, UNKNOWN } from './argument.ts';

/** Programs that only run another, each with the arguments that it may take first. */
const WRAPPERS = new Map<string, RegExp>([
  ['builtin', /^/],
  ['command', /^(-- )?/],
  ['nice', /^(-n -?\d+ |-\d+ )?/],
  ['noglob', /^/],
  ['nohup', /^/],
  ['stdbuf', /^(-[ioe]\w+ )+/],
  ['time', /^(-p )?/],
  ['timeout', /^((-[ks] ?|--(kill-after|signal)=)\w+ |(-v|--foreground|--preserve-status) )*[\d.]+[smhd]? /],
  ['xargs', /^(-[0r] |-n ?\d+ )*/],
]);

export const WORDS_FROM_INPUT: Argument = { source: '…', text: UNKNOWN, kind: 'many' };

/** The command that a wrapper runs, or nothing if this is no wrapper or it has a flag not known here. */
export function unwrap([name, ...args]: Argument[]): Argument[] | undefined {
  if (name?.kind !== 'literal') return undefined;
  const line = args.map(({ text }) => `${text.replaceAll(' ', UNKNOWN)} `).join('');
  const own = WRAPPERS.get(name.text)?.exec(line)?.[0];
  if (own === undefined) return undefined;

  const inner = args.slice(own.split(' ').length - 1);
  if (!inner[0] || inner[0].text.startsWith('-')) return undefined;
  return name.text === 'xargs' ? [...inner, WORDS_FROM_INPUT] : inner;
}
