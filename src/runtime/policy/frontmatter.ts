/** The lines between the fences. The guard has no YAML parser, and needs none for what it looks up. */
export function frontmatterLines(text: string): string[] {
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  const isFence = (line = '') => line.trimEnd() === '---';
  const end = lines.findIndex((line, index) => index > 0 && isFence(line));
  return isFence(lines[0]) && end > 0 ? lines.slice(1, end) : [];
}

/** The value of a top-level key that holds one line of text. */
export function frontmatterText(text: string, key: string): string | undefined {
  const pattern = new RegExp(`^["']?${key}["']?\\s*:\\s*(?:[>|][+-]?\\s)?\\s*(["']?)(.*?)\\1[ \\t]*(?: #.*)?$`, 'm');
  return pattern.exec(frontmatterLines(text).join('\n'))?.[2];
}
