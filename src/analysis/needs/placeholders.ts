export const PLACEHOLDER_WORD = 'placeholder';

/** `[--force]`, which may be left out. */
const OPTIONAL_PART = /(?<=\S) \[(?![ [])[^\]\n]{1,80}\](?=\s|$)/g;
const PLACEHOLDERS = [
  /(?<!<)<(?![<(&\s])[\w$\u00c0-\uffff][\w\u00c0-\uffff ./|:,#$-]{0,60}(?<! )>/,
  /\$?\{\{[^}\n]{1,60}\}\}/,
  /(?<![$@%^])\{(?!baseDir\})[A-Za-z][\w -]{0,40}\}/,
  /\$ARGUMENTS(?:\[\d+\])?|\$\{ARGUMENTS\}/,
  /(?<=\s)(?:\.\.\.|…)(?=\s|$)/,
];
const PLACEHOLDER = new RegExp(PLACEHOLDERS.map(({ source }) => source).join('|'), 'g');

/** Puts a plain word wherever the model or Claude Code is to fill something in. Lines keep their numbers. */
export function fillPlaceholders(text: string): string {
  return text.replace(OPTIONAL_PART, '').replace(PLACEHOLDER, PLACEHOLDER_WORD);
}
