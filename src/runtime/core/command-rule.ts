/**
 * Whether the scope of a `Bash(…)` rule covers one simple command. `*` stands for any text. A final ` *` or `:*`
 * stands for any arguments or none, so `ls:*` covers `ls` and `ls -l`, but not `lsof`.
 */
export function commandMatches(scope: string, command: string): boolean {
  if (!/[ :]\*$/.test(scope)) return wildcardMatches(scope, command);
  const head = scope.slice(0, -2).trimEnd();
  return wildcardMatches(head, command) || wildcardMatches(`${head} *`, command);
}

/** Scans instead of building a regular expression, which would backtrack on a long command. */
export function wildcardMatches(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;

  let position = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.slice(position).endsWith(last);
}
