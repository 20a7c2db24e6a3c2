/** The number, from 1, of the line that holds `offset`. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at !== -1 && at < offset; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

export function startOfLine(text: string, offset: number): number {
  return offset <= 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1;
}

export function startOfNextLine(text: string, offset: number): number {
  return text.indexOf('\n', offset) + 1 || text.length;
}

/** The line that holds `offset`, without its line end. */
export function lineAround(text: string, offset: number): string {
  return text.slice(startOfLine(text, offset), startOfNextLine(text, offset)).replace(/\r?\n$/, '');
}

/** The line end of the line that holds `offset`. */
export function eolAt(text: string, offset = 0): string {
  return text[text.indexOf('\n', offset) - 1] === '\r' ? '\r\n' : '\n';
}

export function withEol(text: string, eol: string): string {
  return text.replace(/\r?\n/g, eol);
}
