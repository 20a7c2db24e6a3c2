import { bodyStartOf, declaredString, fieldOf } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { lineAt, startOfLine, startOfNextLine } from '../text/lines.ts';
import { clipped } from '../text/words.ts';

/** A line of a skill that speaks against a fork. Only a `certain` one decides; another becomes a warning. */
export interface Quotation {
  line: number;
  quote: string;
  certain: boolean;
}

/** Testing the start of a word once, and not for each phrase, saves a third of the time. */
const anyPhrase = (...phrases: RegExp[]): RegExp =>
  new RegExp(`\\b(?:${phrases.map(({ source }) => source).join('|')})`, 'gi');

const ASKS = anyPhrase(
  /(?:AskUserQuestion|E(?:nter|xit)PlanMode)\b|(?:enter|switch to) plan mode\b/,
  /(?:ask|prompt|interview)\*{0,2} (?:the )?(?:user|human|developer|operator|me)\b/,
  /ask\*{0,2}(?::| first\b| before\b| which\b| whether\b| for (?:clarif|confirm|approval|permission)| (?:\w+ ){0,2}(?:clarifying|follow-up) questions?)/,
  /May I (?:write|create|update|proceed|apply|edit|add|save)\b/,
  /(?:wait|pause)\*{0,2} for (?:the |their |my |a |explicit )?(?:user|human|confirmation|approval|reply|answer|feedback|go-ahead)/,
  /(?:confirm|check|clarify|agree)\b[^.\n]{0,60} with (?:the user|me)\b/,
  /(?:get|obtain|request|await|only after|proceed without) (?:the )?(?:user(?:'s)? |explicit |their )*(?:approval|confirmation|sign-off|consent)\b/,
  /(?:once|after|until) the user (?:approves|confirms|agrees|answers|replies|responds|chooses|picks|selects)\b/,
  /let the user (?:choose|pick|decide|select)\b/,
  /one (?:question|test) at a time\b|prompts? at each\b|conduct (?:an )?interactive\b/,
);

const RECALLS = anyPhrase(
  /(?:review|analy[sz]e|summari[sz]e|parse|scan|read|reflect on|look (?:back )?(?:at|over|through)|extract\b[^.\n]{0,40} from|based on) (?:the |this |our )?(?:entire |whole |current |preceding )?(?:conversation|chat history|discussion (?:above|so far))/,
  /(?:review|analy[sz]e|summari[sz]e|reflect on) (?:the current|this|our) (?:session|chat)\b/,
  /(?:earlier|so far|above) in (?:the|this|our) (?:conversation|session|chat)\b/,
  /(?:we|you) (?:have |'ve )?just (?:discussed|wrote|made|did)\b|what (?:we|was) discussed\b/,
  /(?:context|session) hand-?off\b/,
);

const ROUTES =
  /\b(?:route|dispatch|hand off) to the (?:appropriate|right|matching|matched)\b[^.\n]{0,40}\b(?:skill|command)\b|\binvoke the (?:matched|matching|appropriate) skill\b/gi;

const NEGATED = /(?:\b(?:never|not|no need to|without|instead of|rather than|avoid|no)|n['’]t)\W+(?:\w+\W+){0,2}$/i;
const CONDITIONAL =
  /\b(?:if|when|unless|otherwise|optional(?:ly)?|in case|or ask|no argument|unclear|ambiguous|uncertain\w*)\b/i;
/** The start of a line that sets out one case of several. */
const OPENS_A_CASE = /^[\W\d]*(?:if\b|in case\b|for (?!each|every|all)[^:.]{1,40}:)/i;
/** How much of a very long line is looked at, on each side of a match. */
const REACH = 300;

/** A fork cannot get the user's reply. A question that is asked only when something is unclear is no proof. */
export function asksTheUser(skill: Skill): Quotation | undefined {
  return strongestMatch(skill, ASKS);
}

/** A fork does not see the conversation. */
export function needsTheConversation(skill: Skill): Quotation | undefined {
  const { start = 0, end = 0 } = fieldOf(skill, 'description') ?? {};
  return strongestMatch(skill, RECALLS) ?? strongestMatch(skill, RECALLS, start, end);
}

/** The skills that it picks would run inside its fork, with its tools and without the user. */
export function onlyRoutes(skill: Skill): Quotation | undefined {
  return strongestMatch(skill, ROUTES);
}

function strongestMatch(
  skill: Skill,
  pattern: RegExp,
  offset = bodyStartOf(skill),
  end?: number,
): Quotation | undefined {
  const text = skill.text.slice(offset, end);
  let doubtful: Quotation | undefined;
  for (const { index, 0: match } of text.matchAll(pattern)) {
    const from = Math.max(0, index - REACH);
    const near = text.slice(from, index + REACH);
    const start = startOfLine(near, index - from);
    if (NEGATED.test(near.slice(start, index - from)) && !match.startsWith('proceed')) continue;
    const line = near.slice(start, startOfNextLine(near, index - from));
    const sentence = line.slice(line.lastIndexOf('. ', index - from - start) + 1).split(/(?<=\.) (?=[A-Z])/)[0] ?? line;
    const lead = near.slice(startOfLine(near, near.slice(0, start).trimEnd().length), start);
    const isConditional =
      CONDITIONAL.test(sentence) || OPENS_A_CASE.test(line) || (OPENS_A_CASE.test(lead) && /:\W*$/.test(lead));
    if (match.startsWith('May I') || !isConditional) return quotation(skill, offset + index, line, true);
    doubtful ??= quotation(skill, offset + index, line, false);
  }
  return doubtful;
}

const TAKES_ARGUMENTS = /\$ARGUMENTS\b|\$(?<![\w"'{].)[01]\b(?![.,]\d)|!(?<!\S.)`/;
const STEP_HEADING = /^(?:#{1,4} |\*\*)(?:(?:step|phase|stage) \d|\d\. )/gim;
const TASK_HEADING =
  /^#{1,4} (?:your )?(?:task|steps|(?:\w+ )?process|procedure|instructions|execution\b.*|output(?: format)?|report)[ \t\r]*$|^<(?:process|instructions|task)>/im;
const REFERENCE_HEADING =
  /^#{2,3} (?:when to use|parameters|options|examples|quick (?:reference|start|examples)|commands)[ \t\r]*$/gim;
const TASK_VERB =
  /^\W*(?:analy[sz]e|audit|check|compare|count|create|evaluate|explain|find|fix|generate|list|report|review|run|scan|search|summari[sz]e|update|upgrade|validate|verify)s?\b/i;
const GUIDE_WORD =
  /\b(?:reference|guide|guidelines|guidance|conventions|best practices|patterns|cheat ?sheet|knowledge|standards|principles|how to|CLI for)\b|\buse (?:this(?: skill)? )?when(?:ever)? (?:you are )?(?:writing|working|adding|modifying|editing|building|designing)\b/i;
const MAXIM = /^[\W\d]*(?:always|never|prefer|avoid|use|keep|do not|don't)\b/i;
const CODE_BLOCKS_OF_A_REFERENCE = 4;

/**
 * A fork gets only the skill's text, so a guide leaves it nothing to do. A guide takes no arguments and sets out no
 * procedure, and it calls itself one or is a run of examples or maxims.
 */
export function isGuide(skill: Skill): Quotation | undefined {
  const body = skill.text.slice(bodyStartOf(skill));
  if (skill.kind === 'command' || fieldOf(skill, 'argument-hint') || fieldOf(skill, 'arguments')) return undefined;
  const prose = body.split(/^[ \t]*```/m).filter((_, index) => index % 2 === 0);
  if (body.includes('$ARGUMENTS') || prose.some((part) => TAKES_ARGUMENTS.test(part))) return undefined;

  const description = declaredString(skill, 'description') ?? '';
  const title = /^# .*/m.exec(prose[0] ?? '')?.[0] ?? '';
  const opening = /^[^#\s].*/m.exec(prose[0] ?? '')?.[0] ?? '';
  const callsItselfOne = GUIDE_WORD.test(`${description}\n${title}`) && !TASK_VERB.test(description);
  const isExamples = prose.length > CODE_BLOCKS_OF_A_REFERENCE;
  const text = prose.join('');
  if (!callsItselfOne && !isExamples && !isMaxims(text)) return undefined;

  const hasSeveral = (heading: RegExp): boolean => (text.match(heading)?.length ?? 0) >= 2;
  const hasProcedure = hasSeveral(STEP_HEADING) || (TASK_HEADING.test(text) && !hasSeveral(REFERENCE_HEADING));
  if (hasProcedure && !callsItselfOne) return undefined;
  const isCertain = !hasProcedure && (isExamples || !TASK_VERB.test(opening));
  return quotation(skill, fieldOf(skill, 'description')?.start ?? 0, description || title, isCertain);
}

function isMaxims(prose: string): boolean {
  const sentences = prose
    .split(/\n|(?<=\.) /)
    .filter((sentence) => /^[^#]*\w/.test(sentence) && !sentence.startsWith('#'));
  const maxims = sentences.filter((sentence) => MAXIM.test(sentence)).length;
  return maxims >= 3 && maxims >= sentences.length * 0.7;
}

function quotation({ text }: Skill, offset: number, quote: string, certain: boolean): Quotation {
  return { line: lineAt(text, offset), quote: clipped(quote.trim().replace(/\s+/g, ' '), 80), certain };
}
