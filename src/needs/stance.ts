import { cached } from '../base/collections.ts';
import { startOfLine } from '../text/edits.ts';
import { type Body, blockAt, type CodeBlock, matchesIn, splitProseAt, wordSet } from './body.ts';
import { hasOtherScript } from './language.ts';

/** Whether a passage tells the model to do something, may do so, or only speaks of it. */
export type Stance = 'instruction' | 'possible' | 'mention';

/** Titles of sections, and of the labels that stand for them. */
const TITLE_OF_MENTIONS =
  /\b(?:anti-?patterns?|never|don['’]?ts?|do not|must not|not to|not for|avoid|forbidden|prohibited|out of scope|bad|wrong|incorrect|mistakes|red flags|related|see also|when to (?:use|invoke|apply|activate)|triggers?|changelog|(?:sample|example|expected) (?:output|report|response|session)s?|output (?:example|format|template))\b|[❌✗🚫]/iu;
const TITLE_OF_POSSIBILITIES =
  /\b(?:examples?|troubleshooting|prerequisites?|requirements|install(?:ation|ing)?|set-?up|optional|next steps?|follow-?ups?|tips|faq|integrations?|alternatives?|references?|resources)\b/i;
const TITLE_OF_ASIDES = /\w (?:commands|targets)\b|^(?:debugging|gotchas|failure modes|notes|output)$/i;
const STEP_TITLE = /^\W*(?:(?:step|phase|stage)\s+\w+|\d+[a-z]?[.):：])/i;

const NEGATION =
  /(?:\b(?:never|not|cannot|no need (?:to|for)|without|instead of|rather than|avoid|nor)|n['’]t)\b(?!,| forget| only| skip)[^.;:!?—–(]{0,80}$|\bno\W+(?:\w+\W+)?$|[❌✗🚫]/iu;
/** A negation in a condition ends with it: "If it does not exist, create it". */
const CLOSED_CONDITION =
  /\b(?:if|when|unless|where)\b[^,]*(?:,|\bthen\b|→)|(?<=^|,|then|→).*(?:\bbut\b|\binstead,| - )/gi;
const LEFT_TO_THE_USER =
  /\b(?:suggest|recommend|propos|advis)\w*\b|\b(?:tell|ask|remind|instruct|direct|point|inform)\w* (?:the user|them)\b|\b(?:users?|they|developers?) (?:can|may|should|must|needs? to|will|runs?|types?|invokes?)\b/i;
/** Advice ends where the model's own steps go on: "Tell the user what you found, then run the tests". */
const END_OF_ADVICE = /(?:[,;]|\band) (?:only )?(?:then|afterwards?|finally)\b|;|\bonce they \w+,/i;
const OPTIONAL =
  /\b(?:optional(?:ly)?|e\.g\b|for example|such as|you (?:can|may|could)|consider|alternatively|if available|this skill\b|or (?:use|run)\W*$)|\bor\W*$/i;
const SAMPLE_LEAD =
  /\b(?:output|prints?|returns?|looks? like|template|format|display|show|message|respond|reply|report)\b[^.]{0,30}:\W*$/i;
const LIST_ITEM = /^\s*(?:[-*+]|\d+[.)])\s/;
/** A block quotation, unless it is a call-out such as "> **Note**". */
const QUOTATION = /^\s*>(?!\s*(?:\*\*|\[!|note\b|important\b))/i;
const HEADING = /^(#{1,6})[ \t]+(.*)/gm;
/** In characters. */
const FURTHEST_LEAD = 3000;

export function weakest(...stances: Stance[]): Stance {
  return stances.includes('mention') ? 'mention' : stances.includes('possible') ? 'possible' : 'instruction';
}

/** Loose wording in a place that is itself in doubt, such as a table, asks for nothing. */
export function inPlace(wording: Stance, place: Stance): Stance {
  return wording === 'possible' && place === 'possible' ? 'mention' : weakest(wording, place);
}

/** Nothing for a mention, so that a caller can `flatMap`. */
export function clueAt<const Found>(
  offset: number,
  stance: Stance,
  demand: Found,
): (Found & { offset: number; certain: boolean })[] {
  return stance === 'mention' ? [] : [{ ...demand, offset, certain: stance === 'instruction' }];
}

/** The stance of the prose at `offset`, from its sentence, its line, the lead-in of its list and its section. */
export function stanceAt(body: Body, offset: number): Stance {
  if (blockAt(body, offset)) return 'mention';
  const { before, after } = splitProseAt(body.text, offset);
  const line = body.text.slice(startOfLine(body.text, offset), offset + after.length).slice(0, 200);
  const isInQuotes = (before.replace(/`[^`]*`/g, '').match(/["“”]/g)?.length ?? 0) % 2 === 1;
  if (QUOTATION.test(line) || isInQuotes) return 'mention';
  if (/^#+ /.test(line)) return STEP_TITLE.test(line) && !isNegated(before) ? 'possible' : 'mention';
  return weakest(
    stanceOfSentence(before),
    /^\s*(?:\||[-*] \[[ x]\])/.test(line) ? 'possible' : 'instruction',
    LIST_ITEM.test(before) ? stanceOfLead(leadOf(body, offset)) : 'instruction',
    stanceOfSection(body, offset),
  );
}

export function stanceOfBlock(body: Body, { start }: CodeBlock): Stance {
  if (/^\s*>/.test(body.text.slice(start, start + 10))) return 'mention';
  return weakest(stanceOfLead(lineAbove(body, start, () => true)), stanceOfSection(body, start));
}

export function isNegated(before: string): boolean {
  return NEGATION.test(sentenceOf(before).replace(CLOSED_CONDITION, ''));
}

/** The line that introduces the list at `offset`. */
export function leadOf(body: Body, offset: number): string {
  const indentOf = (line: string): number => line.length - line.trimStart().length;
  const indent = indentOf(splitProseAt(body.text, offset).before);
  const isLead = (line: string): boolean => indentOf(line) < indent || !(LIST_ITEM.test(line) || indentOf(line) > 0);
  return lineAbove(body, offset, isLead);
}

/** The part of the current sentence that lies in `before`. */
export function sentenceOf(before: string): string {
  return before.split(/(?<!\be\.g|\bi\.e|\d)[.!?]\**\s/).at(-1) ?? '';
}

function stanceOfSentence(before: string): Stance {
  const sentence = sentenceOf(before);
  const advice = sentence.search(LEFT_TO_THE_USER);
  if (advice === -1) return isNegated(before) ? 'mention' : OPTIONAL.test(sentence) ? 'possible' : 'instruction';
  const [given = '', ...rest] = sentence.slice(advice).split(END_OF_ADVICE);
  if (rest.length === 0 || isNegated(sentence.slice(0, advice))) return 'mention';
  // Advice that gives the user a command may well give them the next one too.
  return weakest(given.includes('`') ? 'possible' : 'instruction', stanceOfSentence(rest.join(';')));
}

function stanceOfLead(lead: string): Stance {
  if (lead.startsWith('#') || !/(?::|\*\*)\W*$/.test(lead)) return 'instruction';
  const label = lead.replace(/[\s:*_]+$/, '');
  const isLabel = label.split(/\s+/).length <= 4 && !/\bif\b/i.test(label);
  if (SAMPLE_LEAD.test(lead) && !/\b(?:run|execute|use|get|check)\b/i.test(lead)) return 'possible';
  return weakest(isLabel ? stanceOfTitle(label) : 'instruction', stanceOfSentence(label));
}

function stanceOfTitle(title: string): Stance {
  if (STEP_TITLE.test(title)) return /\b(?:optional|next steps?)\b/i.test(title) ? 'possible' : 'instruction';
  if (TITLE_OF_MENTIONS.test(title)) return 'mention';
  return TITLE_OF_POSSIBILITIES.test(title) ? 'possible' : 'instruction';
}

/** A section takes the stance of those that enclose it. The first heading is the skill's title, and says nothing. */
const sectionsOf = cached((body: Body) => {
  const enclosing: { stance: Stance; isStep: boolean; isAside: boolean }[] = [];
  const headings = matchesIn(body, HEADING).filter(({ index }) => !blockAt(body, index));
  return headings.map(({ index: start, 1: { length: depth } = '', 2: title = '' }, index) => {
    enclosing.length = depth;
    const words = index === 0 && depth === 1 ? '' : title.trim();
    const isAside = hasOtherScript(words) || (TITLE_OF_ASIDES.test(words) && !opensWithOrder(words));
    enclosing[depth] = { stance: stanceOfTitle(words), isStep: STEP_TITLE.test(words), isAside };
    const titles = enclosing.filter(Boolean);
    return {
      start,
      stance: weakest(...titles.map(({ stance }) => stance)),
      isAside: titles.some(({ isAside }) => isAside) && !titles.some(({ isStep }) => isStep),
    };
  });
});

const sectionAt = (body: Body, offset: number) => sectionsOf(body).findLast(({ start }) => start <= offset);
const stanceOfSection = (body: Body, offset: number): Stance => sectionAt(body, offset)?.stance ?? 'instruction';

const FORBIDS = /^\W*(?:do not|don['’]t|never)\b(?! forget| skip)/i;
/** "- TypeScript: `tsc`" may only say which program goes with what. */
const IS_ENTRY = /^\s*[-*+] [^`:]{1,30}:\W*$/;

/**
 * Whether what reads as an instruction is too unsure for a warning or a rule. It stays a doubt, so it still keeps a
 * skill from a fork and Bash in its list. Words in another script may forbid a command, or call it a sample.
 */
export function mayBeNoOrder(body: Body, offset: number): boolean {
  if (sectionAt(body, offset)?.isAside) return true;
  if (blockAt(body, offset)) return false;
  const { before, after } = splitProseAt(body.text, offset);
  const isEntry = IS_ENTRY.test(before) && !opensWithOrder(before) && !opensWithOrder(leadOf(body, offset));
  return isEntry || FORBIDS.test(sentenceOf(before)) || hasOtherScript(`${before}${after}`.replace(/`[^`]*`/g, ''));
}

/** The nearest line above that of `offset` that is not blank and passes `test`. */
function lineAbove({ text, start }: Body, offset: number, test: (line: string) => boolean): string {
  const limit = Math.max(start, startOfLine(text, offset) - FURTHEST_LEAD);
  for (let end = startOfLine(text, offset); end > limit; end = startOfLine(text, end - 1)) {
    const line = text.slice(Math.max(limit, startOfLine(text, end - 1)), end).replace(/\r?\n$/, '');
    if (line.trim() && test(line)) return line;
  }
  return '';
}

const VERBS =
  wordSet(`add analyse analyze answer apply assess audit build bump calculate call capture check clean clear collect
  commit compare compile compute conduct confirm convert count create debug delete deploy describe detect
  determine diagnose discover display do draft edit estimate evaluate examine execute explain explore export
  extract fetch find fix format gather generate get give grep identify initialise initialize inspect install
  investigate invoke launch lint list load locate look make map measure merge migrate monitor open optimise
  optimize parse perform post prepare print produce publish pull push query read recommend refactor regenerate
  remove rename render report research resolve review rewrite run save say scaffold scan search send show
  stage start stop suggest summarise summarize sync take tell test trace translate triage update upgrade
  validate verify view write`);
/** The verb of an opening order stands first, or after an adverb. */
const OPENING_VERB = /^[\W\d]*(?:(?:please|first|then|next|now|\w{4,}ly),? )?(\w+)\b(?! not\b)/i;
/** What stands before a verb that gives an order: the start of a sentence or a clause, or "you must". */
const BEFORE_AN_ORDER =
  /(?:^[\W\d]*|[,:;→—–|]\W*|\s-\s|\b(?:and|then|first|next|now|also|always|finally|please|immediately|automatically|must|you (?:should|will|need to)|(?:task|job|goal) is to|sure to)\W+)$/i;

/** Whether a verb that follows `before` is in the imperative. */
export function isOrder(before: string): boolean {
  return BEFORE_AN_ORDER.test(sentenceOf(before));
}

const USING =
  /\b(?:(using|calling|running|via|with|through)|use|try|check|call|invoke|run|launch|spawn|dispatch|delegate\b.{0,40} to)\b/gi;

/** Whether what follows `before` is what an order says to use. `gap` is what may stand between the verb and it. */
export function isMeans(before: string, gap: RegExp): boolean {
  return [...before.matchAll(USING)].some(({ index, 0: verb, 1: isClause }) => {
    if (!gap.test(before.slice(index + verb.length))) return false;
    return isClause ? opensWithOrder(sentenceOf(before)) : isOrder(before.slice(0, index));
  });
}

/** Where the matches stand that begin with a verb in the imperative, and tell the model to do something. */
export function ordersIn(body: Body, words: RegExp): number[] {
  return matchesIn(body, words).flatMap(({ index }) => (stanceOfOrder(body, index) === 'instruction' ? index : []));
}

/** The stance of the verb at `offset`. */
export function stanceOfOrder(body: Body, offset: number): Stance {
  return isOrder(splitProseAt(body.text, offset).before) ? stanceAt(body, offset) : 'mention';
}

/** "Review the diff." */
export function opensWithOrder(sentence: string): boolean {
  return VERBS.has(OPENING_VERB.exec(sentence)?.[1]?.toLowerCase() ?? '');
}

/** "Reviews the diff", as a description has it. */
export function describesWork(description: string): boolean {
  const word = OPENING_VERB.exec(description)?.[1]?.toLowerCase() ?? '';
  return [word, word.replace(/s$/, ''), word.replace(/es$/, '')].some((stem) => VERBS.has(stem));
}
