import { sentenceOf } from './stance.ts';

const VERBS = `add analy[sz]e answer apply assess audit build bump calculate call capture check clean clear collect commit compare
  compile compute conduct confirm convert count create debug delete deploy describe detect determine diagnose discover display do
  draft edit estimate evaluate examine execute explain explore export extract fetch find fix format gather generate get give grep
  identify initiali[sz]e inspect install investigate invoke launch lint list load locate look make map measure merge migrate monitor open optimi[sz]e parse
  perform post prepare print produce publish pull push query read recommend refactor regenerate remove rename render report research
  resolve review rewrite run save say scaffold scan search send show stage start stop suggest summari[sz]e sync take tell test trace
  translate triage update upgrade validate verify view write`;
const VERB = `(?:${VERBS.trim().replace(/\s+/g, '|')})`;
const OPENS_WITH_ORDER = new RegExp(
  `^[\\W\\d]*(?:(?:please|first|then|next|now|\\w+ly),? )?${VERB}\\b(?! not\\b)`,
  'i',
);
const OPENS_WITH_VERB = new RegExp(`^\\W*(?:\\w+ly )?${VERB}(?:e?s)?\\b`, 'i');
/** What stands before a verb that gives an order: the start of a sentence or a clause, or "you must". */
const BEFORE_AN_ORDER =
  /(?:^[\W\d]*|[,:;→—–|]\W*|\s-\s|\b(?:and|then|first|next|now|also|always|finally|please|immediately|automatically|must|you (?:should|will|need to)|(?:task|job|goal) is to|sure to)\W+)$/i;

/** Whether a verb that follows `before` is in the imperative. */
export function isOrder(before: string): boolean {
  return BEFORE_AN_ORDER.test(sentenceOf(before));
}

/** "Review the diff." */
export function opensWithOrder(sentence: string): boolean {
  return OPENS_WITH_ORDER.test(sentence);
}

/** "Reviews the diff", as a description has it. */
export function describesWork(description: string): boolean {
  return OPENS_WITH_VERB.test(description);
}
