import { stringify } from 'yaml';
import { readPackageFile } from '../../base/package.ts';
import { readFrontmatter } from '../../claude/frontmatter.ts';
import { yamlBlock, yamlText } from '../../claude/frontmatter-edits.ts';
import type { Field } from '../../claude/frontmatter-fields.ts';
import { withEol } from '../../text/lines.ts';
import { loadMarkdown } from '../../text/load-markdown.ts';
import { applySplices, type Splice } from '../../text/splice.ts';
import { isRecord } from '../../text/yaml.ts';

const MAY_HOLD_COMMENT = /(?:^|\s)#/;
const ONE_LINE = { collectionStyle: 'flow', flowCollectionPadding: false, lineWidth: 0, singleQuote: true } as const;

let prompt: string | undefined;

/** The body of every generated agent. */
export function generatedPrompt(): string {
  prompt ??= loadMarkdown().renderTemplate(readPackageFile('templates/agent.md'));
  return prompt;
}

/**
 * Undoes a formatter's work on a generated agent: quotes, line breaks and blank lines go back to how we write them.
 * Values, comments and words stay, so the result is the text that we wrote only if the agent still means the same.
 */
export function withOurLayout(agentText: string): string {
  const text = withEol(agentText, '\n');
  const { range, fields, faults } = readFrontmatter(text);
  if (!range || faults.newest) return text;
  const splices = fields.flatMap((field) => respelt(field, text));
  const frontmatter = applySplices(text.slice(0, range.end), splices).replace(/(?<=\n)\n+/g, '');
  const stampStart = text.lastIndexOf('<!--');
  const body = text.slice(range.bodyStart, stampStart);
  const isOurPrompt = wordsOf(body) === wordsOf(generatedPrompt());
  return `${frontmatter}---\n${isOurPrompt ? `\n${generatedPrompt()}\n` : body}${text.slice(stampStart)}`;
}

function respelt({ key, value, start, valueStart, valueEnd }: Field, text: string): Splice[] {
  const as = (source: string): Splice[] => [{ start, end: valueEnd, text: source }];
  if (MAY_HOLD_COMMENT.test(text.slice(start, valueEnd))) return [];
  if (typeof value === 'string') return as(`${key}: ${yamlText(value)}`);
  if (!isRecord(value)) return [];
  return as(text[valueStart] === '{' ? `${key}: ${stringify(value, ONE_LINE).trimEnd()}` : yamlBlock(key, value));
}

function wordsOf(text: string): string {
  return text.trim().replace(/\s+/g, ' ');
}
