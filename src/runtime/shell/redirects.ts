import type { HereDoc, Redirect } from 'unbash';
import { quote, refuse } from '../core/refusal.ts';
import { toArgument } from './argument.ts';
import { checkFile, READ, type Shell, WRITE } from './shell.ts';

export function checkRedirect({ operator, descriptor, target }: Redirect, shell: Shell): void {
  const file = toArgument(target ?? refuse(`${quote(operator)} leads nowhere`), shell.restriction.locations.home);
  if (operator === '>&' && /^([12-]|\/dev\/null)$/.test(file.source)) return;
  // `< <(…)` and `> >(…)` open no file, and the commands in them are checked like any other.
  if (target?.parts?.length === 1 && target.parts[0]?.type === 'ProcessSubstitution' && !descriptor) return;

  // A file opened for reading as descriptor 1 could be written through `/dev/stdout`. In zsh `>!` is an operator.
  const isPlain = operator.startsWith('<') ? operator === '<' && !descriptor : operator !== '>&';
  if (!isPlain || file.source.startsWith('!')) refuse('only `<`, `>`, `>>`, `&>`, `2>&1` and `>&2` can be checked');

  const isRead = operator === '<';
  // Even where every file may be read, bash would open a socket for `/dev/tcp/…`.
  if (isRead && (file.kind !== 'literal' || /^\/dev\/(tcp|udp)\//.test(file.text))) {
    refuse(`cannot tell which file ${quote(file.source)} is; pass it as an argument`);
  }
  checkFile(isRead ? READ : WRITE, file, shell);
}

/** Refuses a here-document that shells end in different locations, since the rest of it would run as commands. */
export function checkHereDocument({ delimiter, body, closing }: HereDoc): void {
  if (!delimiter || !closing) refuse('a here-document has no end');
  if (!/^(['"]?)\\?[\w.-]+\1$/.test(delimiter.text)) refuse("end a here-document with a plain word, as in `<<'EOF'`");

  const mayEndEarly = (line: string) => line.trimStart().startsWith(delimiter.value) && line.includes(')');
  if (body.text.split('\n').some(mayEndEarly))
    refuse(`a line of the here-document starts with ${quote(delimiter.value)}`);
  if (!delimiter.quoted && body.text.includes('\\\n')) {
    refuse("a here-document that continues a line needs a quoted delimiter, as in `<<'EOF'`");
  }
}
