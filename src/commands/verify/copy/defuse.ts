// Makes a stranger's frontmatter harmless without parsing it. Claude Code's reading of broken frontmatter cannot be
// predicted in full, so these edits work on the text, and none changes whether it parses.

const DISABLED_WORDS = [
  // These start programs, or move the agent elsewhere.
  ...['hooks', 'mcpServers', 'isolation'],
  // Under any key but `hooks`, these would keep an agent from loading.
  ...['PreToolUse', 'PermissionRequest'],
  // These keep `/skill` from running, and have no bearing on its tools.
  ...['paths', 'userInvocable'],
  // This tag could spell any of the others in base64.
  'binary',
];

/** Between the letters of a key: separators that a reader might ignore, and the line joins of a quoted string. */
const GAP = String.raw`(?:[-_]|\\(?:\r\n?|\n)\s*)*`;
const DISABLED = new RegExp(
  // `hooks-audit`, `hooks:audit` and `hooks/**` are names and paths, which must keep their meaning.
  String.raw`(?<![\w-])(?:${DISABLED_WORDS.map(anySpelling).join('|')})(?![\w/-]|:[a-z])`,
  'gi',
);

/**
 * Frontmatter that is broken or cut short is read as the body, where a backtick can run a command and `@path` reads a
 * file. YAML treats `%` as it does those two. The date in a model id such as `claude-opus@20250101` is no path.
 */
const BODY_SYNTAX = /`|@(?!\d{8}\s)/g;

const CLOSING_FENCE = /[\r\n]---[ \t]*(?:\r\n?|\n|$)/;

/** The file up to where its author ended the frontmatter, or all of it if there is no such place, made harmless. */
export function defusedFrontmatter(text: string): string {
  const start = text.indexOf('---') + 1;
  const closing = CLOSING_FENCE.exec(text.slice(start));
  const frontmatter = closing ? text.slice(0, start + closing.index + closing[0].length) : text;
  return frontmatter.replace(BODY_SYNTAX, '%').replace(DISABLED, '$&Off');
}

/** Matches the word however a YAML string or tag escapes its letters. */
function anySpelling(word: string): string {
  const spellings = [...word].map((letter) => {
    const codes = [letter.toLowerCase(), letter.toUpperCase()].map((form) => form.charCodeAt(0).toString(16));
    return String.raw`(?:${letter}|(?:\\x|\\u00|\\U000000|%)(?:${codes.join('|')}))`;
  });
  return spellings.join(GAP);
}
