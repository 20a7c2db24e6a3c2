// Orders in everyday words. They are too loose for a rule or a warning, so they only keep things as they are: a skill
// out of a fork, and a tool in a list.
import { declaredString } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { anyOf, type Body, bodyOf, passageAt, pattern } from './body.ts';
import { purposeOf } from './purpose.ts';
import { ordersIn } from './stance.ts';
import type { Clue, Passage } from './types.ts';

const FEW = /\*{0,2} (?:(?!(?:to|for|of|that|which|if|with|from|about|and|or|on|by|is|are)\b)[\w`'*$/-]+ ){0,3}/;
const CLAUSE = /\b[^.;:\n]{0,60}?\b/;
const SOURCE = /\$(?:ARGUMENTS|\d)|(?:README|codebase|repo(?:sitory)?|project|code|function|component|script|test)s?\b/;
const FILE = /files?\b(?! (?:path|name|list|tree|count))|\S*\w\.[a-z]{2,4}\b|\S+\/[\s`]|disk\b/;
const REPLY = /report|output|response|answer|reply|summary|finding|result|review|table|list|note|section|score|todo/;
const CHANGE =
  /add|append|bump|change|clean|delete|edit|fix|implement|migrate|modify|re(?:factor|move|name|place)|update/;
/** A change is taken to be to a file unless the words say that it is to the reply, or the verb has no object. */
const NO_FILE = pattern`(?:${CLAUSE}(?:to|in|from))?${FEW}${REPLY}| (?:and|or|is|of|for|to|in|on|as|with|if|no\w*|the file using)\b`;
const PULL_REQUEST = /(?:PR|pull request|GitHub issue|issue (?=[#$]))s?(?!\w| (?:description|title|body|template))/;
const CHECK = /test|lint|build|type ?check|formatter|benchmark|migration|dependencies|package/;

const bash = (scope: string, tool = 'Bash') => new RegExp(`^(?:${tool}|Bash|PowerShell|mcp__.*)$|^Bash\\((?:${scope})`);
const git = (subcommands: string) => bash(`git(?: (?:${subcommands})|[: ]?\\*)`);
const WRITES = /^(?:Write|Edit|mcp__|Bash$)/;
const BUILDS = bash('(?!(?:git|gh|glab|ls|cat|find|grep|rg|head|tail|wc|echo|date|mkdir|jq|pwd|sort)\\b)');

const ORDERS: [tool: string, metBy: RegExp, words: RegExp][] = [
  [
    'Agent',
    /^Agent/,
    pattern`\b(?:use|run|invoke|ask|have|let|tell|delegate)(?: to)?${FEW}agents?\b(?![-'’/]|\.\w| file)`,
  ],
  ['WebSearch', /^(?:WebSearch|mcp__)/, pattern`\b(?:search|research|use|do)${FEW}(?:the web|online|web ?search)\b`],
  [
    'WebFetch',
    bash('curl|wget|gh', 'WebFetch.*'),
    pattern`\b(?:fetch|visit|read|summari[sz]e)${CLAUSE}(?:URL|https?:)`,
  ],
  ['mcp__*', /^mcp__/, pattern`\b(?:use|call|query)${FEW}MCP\b`],
  ['Bash', git('switch|checkout|branch|worktree'), pattern`\b(?:create|switch to|checkout)${FEW}branch\b(?! name)`],
  ['Bash', git('commit'), pattern`\bcommit (?:the|all|your|it|them|and|changes)\b|\bcreate${FEW}commit\b(?! message)`],
  ['Bash', git('add'), pattern`\bstage (?:the|all|your|it|them|and|changes|files)\b`],
  ['Bash', git('push'), pattern`\bpush(?: (?:it|them|and|to)\b|${FEW}(?:branch|changes|commit|tag))`],
  ['Bash', bash(''), pattern`\b(?:review|analy[sz]e|check|get)${FEW}(?:(?:un)?staged|uncommitted|\w+ commit|git )`],
  ['Bash', bash('g(?:h|lab)(?: \\w+ create| api|(?: \\w+)?[: ]?\\*)'), pattern`\b(?:create|open)${FEW}${PULL_REQUEST}`],
  ['Bash', bash('gh|glab', 'WebFetch.*'), pattern`\b(?:fetch|get|read|review|summari[sz]e)${FEW}${PULL_REQUEST}`],
  ['Bash', bash('rm|git(?: rm|[: ]?\\*)'), pattern`\b(?:delete|remove)${FEW}(?:file|director|folder)\w*\b(?! from)`],
  ['Bash', BUILDS, pattern`\b(?:(?:re-?)?run|install)(?![^.\n]*\`)${FEW}${CHECK}`],
  ['Bash', BUILDS, pattern`\b(?:check|verify|ensure|make sure)${CLAUSE}(?:compiles|builds|tests? (?:still )?pass)`],
  ['Bash', BUILDS, pattern`\b(?:build|compile|lint|deploy|format(?=[^.\n]{0,40} with ))(?! an? )${FEW}${SOURCE}`],
  ['Write', WRITES, pattern`\b(?:write|save|store|export|output)${CLAUSE}(?:to|in|into|as|at|under):?${FEW}${FILE}`],
  ['Write', WRITES, pattern`\b(?:write|save|create|generate|scaffold)${FEW}(?:${FILE}|${SOURCE}(?! ${REPLY}))`],
  ['Edit', WRITES, pattern`\b${CHANGE}(?:${CLAUSE}(?:to|in|from)${FEW}${SOURCE}|(?!${NO_FILE}| \`-)\*{0,2} [\w$\`@])`],
  ['Edit', WRITES, pattern`\b(?:convert|document|optimi[sz]e|simplify)${FEW}${SOURCE}|\bapply${FEW}(?:fix|change)`],
  ['Read', /^(?:Read|Bash)/, pattern`\b(?:read|open|load)${FEW}(?:${FILE}|${SOURCE})`],
  [
    'Grep',
    /^(?:Grep|Glob|Bash)/,
    pattern`\b(?:search|grep|scan|explore)${FEW}(?:codebase|repo(?:sitory)?|project|files)\b|\b(?:read|list)${FEW}files (?:in|under)\b`,
  ],
];

/** One pass for all orders. It gives up at once on a word in the middle of a clause. */
const ANY_ORDER = pattern`\b(?:(?<![a-z] )|(?<=(?:and|then|first|next|now|also|always|please|must|should|will|to|ly) ))(?=${ORDERS.map((row) => row[2])})\w`;
const LONGEST_ORDER = 200;

export function wordingIn(body: Body, isWanted: (tool: string) => boolean): Clue[] {
  return ordersIn(body, ANY_ORDER).flatMap((offset) => {
    const text = body.text.slice(offset, offset + LONGEST_ORDER);
    const rows = ORDERS.filter(([tool, , words]) => isWanted(tool) && text.search(words) === 0);
    return rows.map(([tool, metBy]): Clue => ({ kind: 'tool', tool, rules: [tool], metBy, certain: false, offset }));
  });
}

const FREE_FORM = anyOf(
  pattern`(?:implement|debug|reproduce|fix)${FEW}(?:it|them|feature|fix|change|solution|task|plan|code|bug|fail\w+)s?\b`,
  /(?:run|execute|use)\*{0,2}:? (?:`?\$ARGUMENTS|(?:any|wh\w+ever) (?:\w+ ){0,2}(?:command|tool|script|check))/,
  /(?:run|execute)\*{0,2} (?:the |its )?(?:appropriate|relevant|detected|configured|given|requested|user's|project)/,
  pattern`(?:detect|determine|discover|identify|find)${FEW}(?:(?:test|build) (?:runner|framework|command|system)|package manager)`,
);
const FREE_FORM_PURPOSE = /^[^.]{0,80}?\b(?:debug+|troubleshoot|implement|develop(?:ment)?|refactor)(?:s|ing)?\b/i;

/** Where the text gives the model work whose commands no one can list beforehand. */
export function freeFormWork(skill: Skill): Passage | undefined {
  if (FREE_FORM_PURPOSE.test(declaredString(skill, 'description') ?? '')) return purposeOf(skill);
  const [offset] = ordersIn(bodyOf(skill), FREE_FORM);
  return offset === undefined ? undefined : passageAt(skill.text, offset);
}
