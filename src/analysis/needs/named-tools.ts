import { KNOWN_TOOLS, RETIRED_TOOLS, TOOL_ALIASES } from '../../claude/tools.ts';
import { type Body, search, splitLineAt } from './body.ts';
import { rangeAt } from './code-blocks.ts';
import { evidenceFor, inPlace, type Stance, stanceAt, stanceOfBlock, weakest } from './stance.ts';
import type { ToolNeed } from './types.ts';

const NAMES = [...KNOWN_TOOLS, ...TOOL_ALIASES.keys(), 'MultiEdit', 'SlashCommand'];
/** "WebFetch" can only be the tool, while "Read" is also a verb. */
const isCoined = (name: string): boolean => /[a-z][A-Z]/.test(name);
const COINED = NAMES.filter(isCoined).join('|');
const PLAIN = NAMES.filter((name) => !isCoined(name)).join('|');
const TOOL = new RegExp(
  [
    String.raw`(?:${COINED})\b`,
    String.raw`[Ss]ub-?agents?\b`,
    String.raw`mcp__\w[\w-]*__\w[\w-]*(?![\w*-])`,
    String.raw`(?:${PLAIN})(?:(?=[\`*]{0,2} tools?\b|\((?!s\)))|(?<=\b(?:[Uu]se|using|via|with) [\`*]{0,2}\w+)\b(?![ -][A-Z]|-))`,
  ]
    .map((pattern) => `\\b${pattern}`)
    .join('|'),
  'g',
);
const SUBAGENT = /^sub-?agent/i;
const USED = /\b(?:us(?:e|ing)|call(?:ing)?|invok(?:e|ing)|run|via|with|through|launch|spawn)\b[^.]{0,60}$|^[\W\d]*$/i;
/** `Bash(git diff:*)` is a permission rule that the text talks about. */
const RULE = /^\w+\([^)"']*\*\)|^\w+\(domain:/;
const LIST_OF_TOOLS = /\b(?:allowed-tools|tools|matcher)["'`]?:/i;
const DIAGRAM = /[│┌└├─▼►]|-->|\+--/;
const CALL_LANGUAGES = /^(?:|text|txt|python|javascript|js|typescript|ts|yaml|xml|bash)$/;

/** The tools that the text names. */
export function namedTools(body: Body): ToolNeed[] {
  return search(body, TOOL).flatMap(({ index, 0: name }) => {
    const tool = SUBAGENT.test(name) ? 'Agent' : (TOOL_ALIASES.get(name) ?? RETIRED_TOOLS.get(name) ?? name);
    return evidenceFor(body, index, stanceOfName(body, index)).map(
      (evidence): ToolNeed => ({ kind: 'tool', source: 'name', tool, rules: [tool], ...evidence }),
    );
  });
}

function stanceOfName(body: Body, offset: number): Stance {
  const { before, after } = splitLineAt(body.text, offset);
  if (RULE.test(after) || LIST_OF_TOOLS.test(before)) return 'mention';
  if (!rangeAt(body.notProse, offset)) {
    if (SUBAGENT.test(after)) return inPlace('possible', stanceAt(body, offset));
    return weakest(stanceAt(body, offset), USED.test(before) ? 'instruction' : 'possible');
  }
  // Authors write out a call in a code block: `Task(subagent_type="reviewer")`.
  const block = rangeAt(body.blocks, offset);
  if (!block || !CALL_LANGUAGES.test(block.language)) return 'mention';
  if (SUBAGENT.test(after) || DIAGRAM.test(body.text.slice(block.start, block.end))) return 'mention';
  const isCall = /^\s*(?:(?:const |let )?\w+ = )?(?:await )?(?:Use (?:the )?|Call )?$/.test(before);
  return isCall ? stanceOfBlock(body, block) : 'mention';
}
