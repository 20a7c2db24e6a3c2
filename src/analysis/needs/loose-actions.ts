import { type Action, FEW_WORDS, LOOKS_AT, PATH } from './action-table.ts';
import { phrase } from './patterns.ts';

const IN_THE_CLAUSE = /[^.;:\n]{0,60}?/;
const SOURCE =
  /(?:README|CHANGELOG|codebase|repo(?:sitory)?|project|code|functions?|methods?|class(?:es)?|modules?|components?|endpoints?|scripts?|imports?|docstrings?)\b/;
const IN_THE_PROJECT = phrase`${FEW_WORDS}(?:\$(?:ARGUMENTS|\d)|${SOURCE}|${PATH})`;
const REPLY = /(?:reports?|output|responses?|answers?|reply|summary|findings?|results?|review|analysis|verdict)\b/;
const PART_OF_A_REPLY = /(?:tables?|lists?|notes?|sections?|recommendations?|suggestions?|scores?|todos?)\b/;
const NOT_INTO_THE_REPLY = phrase`(?!${IN_THE_CLAUSE}\b(?:to|in|into|from|of) (?:your|the) (?:\w+ )?${REPLY})`;
/** What follows the word where it is a noun, or changes nothing: "format and style", "move on". */
const NO_OBJECT = /(?:and|or|is|are|of|for|to|in|on|as|with|if|when|your|nothing|no)\b|[^\w$`@]/;
const WEB_PAGE =
  /https?:|(?:at|from|behind) (?:the |this |that )?(?:given )?(?:URL|link)\b|URL:? \$|web ?(?:page|site)\b/;
const CHANGES =
  'add append bump change clean correct delete edit fix format implement insert migrate modify move patch refactor reformat remove rename replace rewrite tidy update upgrade';

const ROWS: Action[] = [
  { verbs: `${LOOKS_AT} extract`, object: phrase`${IN_THE_CLAUSE}\b${WEB_PAGE}`, tool: 'WebFetch' },
  {
    verbs: 'check verify ensure confirm make see',
    object: phrase`(?:sure|that|whether|if|the|it|all|everything)\b${IN_THE_CLAUSE}\b(?:compiles|builds|type-?checks|(?:tests?|suite|build|lint(?:er)?) (?:still )?(?:pass(?:es)?|succeeds))\b`,
    tool: 'Bash',
  },
  {
    verbs: 'build rebuild compile test lint typecheck type-check benchmark deploy',
    object: phrase`(?!(?:an?|cases?)\b|${FEW_WORDS}${REPLY})(?:${IN_THE_PROJECT}|the (?:app|application|package|site)\b|it(?=[.,]| and\b))`,
    tool: 'Bash',
  },
  {
    verbs: 'format reformat',
    object: phrase`(?!${FEW_WORDS}${REPLY})${IN_THE_PROJECT}\S* (?:with|using) `,
    tool: 'Bash',
  },
  // A change is taken to be to a file unless the words say that it is to the reply.
  {
    verbs: CHANGES,
    object: phrase`${NOT_INTO_THE_REPLY}(?!${NO_OBJECT})(?:(?!${FEW_WORDS}(?:${REPLY}|${PART_OF_A_REPLY}))|${IN_THE_CLAUSE}\b(?:to|in|from) ${IN_THE_PROJECT})`,
    tool: 'Edit',
  },
  // These are as often said of a reply, so they count only with something of the project as their object.
  {
    verbs:
      'annotate convert document improve inline modernize modernise optimize optimise port reorder simplify sort split strip',
    object: phrase`${NOT_INTO_THE_REPLY}(?!${FEW_WORDS}${REPLY})${IN_THE_PROJECT}`,
    tool: 'Edit',
  },
  { verbs: 'create generate scaffold write', object: phrase`${FEW_WORDS}${SOURCE}(?! ${REPLY})`, tool: 'Write' },
];

/** Orders in everyday words, for when no exact row fits. Each is only a doubt: enough to guard, too little to report. */
export const LOOSE_ACTIONS = ROWS.map((row): Action => ({ ...row, isAmbiguous: true }));
