import type { MarkdownFile } from '../../claude/frontmatter.ts';
import { startOfLine } from '../../text/lines.ts';
import { bodyOf, evidenceAt, searchProse, splitLineAt } from './body.ts';
import type { Evidence } from './types.ts';

const MARKDOWN_FILE = /\.md\b/g;
const PROCEDURE =
  /\b(?:workflows?|instructions|procedure|process|steps|protocol|playbook|runbook|phases?|(?<=\w\/)SKILL\.md)\b/i;
const FOLLOW = /\b(?:follow(?!-up)|execute|carry out|perform|read|load)\b|^\s*@/i;
const FOLLOW_IT = /\b(?:follow|execute|carry out) (?:it|them|exactly)\b|^\W*(?:follow|execute) \S+\.md\b/i;

/** Where the text hands over to the steps in another file, which we do not read and which may need anything. */
export function stepsElsewhere(file: MarkdownFile): Evidence | undefined {
  const handOver = searchProse(bodyOf(file), MARKDOWN_FILE).find(({ index }) => {
    const { before, after } = splitLineAt(file.text, index);
    const line = before + after;
    return FOLLOW_IT.test(line) || (FOLLOW.test(line) && PROCEDURE.test(line));
  });
  return handOver && evidenceAt(file.text, startOfLine(file.text, handOver.index), false);
}
