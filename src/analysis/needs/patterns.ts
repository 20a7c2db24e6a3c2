/** Any of the phrases, from the start of a word. Testing for that start once saves a third of the time. */
export function anyPhrase(phrases: readonly RegExp[], flags = 'gi'): RegExp {
  return new RegExp(`\\b(?:${phrases.map(({ source }) => source).join('|')})`, flags);
}

/** A pattern that is put together from named parts, and ignores letter case. */
export function phrase(template: TemplateStringsArray, ...parts: RegExp[]): RegExp {
  return new RegExp(String.raw(template, ...parts.map(({ source }) => `(?:${source})`)), 'i');
}
