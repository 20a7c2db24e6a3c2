// What no rule can give a fork: the user's reply, the conversation so far, or a process that outlives the skill.
import { cached } from '../base/collections.ts';
import { fieldOf } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { anyOf, type Body, blockAt, bodyOf, matchesIn, passageAt, pattern, splitProseAt } from './body.ts';
import { purposeOf } from './purpose.ts';
import { inPlace, isNegated, leadOf, type Stance, sentenceOf, stanceAt, weakest } from './stance.ts';
import type { SessionNeed } from './types.ts';

export const SESSION_CLAIMS: Record<SessionNeed['kind'], string> = {
  user: 'asks the user',
  conversation: 'needs the conversation',
  process: 'leaves a process running',
};

const ASKS = anyOf(
  /(?:AskUserQuestion|E(?:nter|xit)PlanMode)\b|(?:enter|switch to) plan mode\b/,
  /(?:ask|prompt|interview)\*{0,2} (?:the )?(?:user|human|developer|operator|me|them)\b/,
  /ask(?<!(?:\bto |\w\.)ask)\*{0,2}(?::| ["“]| (?:first|before|which|what|whether|if|how|for|about)\b| (?:\w+ ){0,2}questions?\b)/,
  /May I (?:write|create|update|proceed|apply|edit|add|save)\b/,
  /(?:wait|pause)\*{0,2} for (?:the |their |my |an? |explicit )*(?:user|human|confirmation|approval|reply|answer|response|feedback|input|go-ahead)/,
  /(?:confirm|check|clarify|agree|discuss|iterate)\b[^.]{0,160}\swith (?:the (?:user|maintainer|developer|author)|me)\b/,
  /(?:get|obtain|request|await|require|after|upon|without) (?:the |an? )?(?:user(?:'s)? |explicit |their )*(?:approval|confirmation|sign-off|consent|yes|pick|choice)\b/,
  /to the user for (?:review|approval)\b/,
  /(?:once|after|until|if) (?:the )?user (?:approves|confirms|agrees|answers|replies|responds|chooses|picks|selects|accepts|declines)\b/,
  /(?:let|have) the user (?:choose|pick|decide|select|confirm)\b|(?:walk|guide) the user through\b|confirm before\b/,
  /one (?:question|test) at a time\b|prompts? at each\b|conduct (?:an )?interactive\b|through (?:conversation|dialogue)\b/,
);
/** A question or a choice as the user would see it, so it counts in a quotation and in a code block too. */
const CHOICE = pattern`${[
  /\?[*_"\s]{0,6}(?:[([]\s*y(?:es)?\s*[/|,\]]|\[[^\]\n]{1,30}\](?!\()[ /|]*\[|(?:\(?[1a][.)]|\[1\])[^\n?]{1,90}\n\s*[([]?[2b][.)\]] )/,
  /\[[a-z][^\]\n]{0,20}\][ /|]*\[(?:no|cancel|skip|abort)\]|\b(?:continue|proceed)\?/,
  /\b(?:would you like|do you want|want me to|(?:shall|should) I|reply with (?:the|a|your) (?:number|choice))\b/,
]}`;
const MAY_ASK = anyOf(
  /(?:with|prompts? for|needs?|requires?) (?:user(?:'s)? |explicit )*(?:confirmation|approval)\b(?! [a-z]+(?:s|flow)\b)/,
  /(?:offer to|(?:offer|present)\*{0,2} (?:\w+ ){0,3}(?:options|choices)|user (?:chooses|picks|selects|decides))\b/,
  /(?:confirm|check|clarify)\*{0,2} (?:\w+ ){0,3}with user\b|confirm each\b/,
);

/** What a user puts into a conversation, or gets from it. Rules, steps and tables are the skill's own. */
const SHOWN =
  /(?:error|exception|failure|trace(?:back)?|message|output|log|code|snippet|diff|text|answer|response|plan|question|discussion|screenshot|image)s?\b/;
/** Words that point at something earlier, which may be in the conversation or in the skill itself. */
const POINTS_BACK = anyOf(
  pattern`the (?:(?:\w+ )?${SHOWN} above|(?:above|previous|preceding|prior) ${SHOWN}|above(?=[.,]| into\b))`,
  pattern`(?:attached|pasted) (?:${SHOWN}|file|document)|${SHOWN} (?:that )?(?:I|the user) (?:just )?(?:attached|pasted|shared)\b`,
);
/** A code block, the output of a command, or the arguments on an earlier line. */
const MATERIAL = /```|~~~|!`|\$ARGUMENTS.*\r?\n/;

const RECALLS = anyOf(
  /(?:review|analy[sz]e|summari[sz]e|parse|scan|read|reflect on|look (?:back )?(?:at|over|through)|from(?= the| this| our)|based on|use) (?:the |this |our )?(?:entire |whole |current |preceding |recent |prior )?(?:conversation|chat history|discussion (?:above|so far))/,
  /(?:review|analy[sz]e|summari[sz]e|reflect on|from) (?:the current|this|our) (?:session|chat)\b|(?:in|during) (?:this|our) (?:chat|conversation)\b/,
  /(?:made|done|changed|modified|learned|discussed|written) (?:in|during) (?:the current|this) session\b/,
  /(?:currently|recently) (?:open(?:ed)?|selected)\b|selected (?:code|text)\b/,
  /conversation (?:context|history|so far)\b|(?:earlier|so far|above) in the (?:conversation|session|chat)\b/,
  /(?:we|you)(?: have|'ve)? just (?:discussed|wrote|made|did|changed|built)\b|what (?:we|was) discussed\b/,
  /your (?:last|previous) (?:message|response|answer|reply)\b|(?:context|session) hand-?off\b/,
  // A skill that fills the conversation's context, or sets its rules, achieves nothing in a fork.
  /(?:save|restore|resume|load|capture|start|end|close)s? (?:the |a |this )?(?:current |previous |work(?:ing)? )?session\b(?![-_/.]\w)/,
  /(?:prime|refresh|restore) (?:\w+ ){0,2}(?:context|session)\b|into (?:the |your )?(?:current )?(?:context|session)\b|session (?:orientation|start-?up)\b|familiari[sz]e yourself\b/,
  /from now on\b|for the (?:rest|remainder) of (?:the|this) (?:session|conversation|chat)\b|you are now in\b/,
);
const OUTLIVES = anyOf(
  /(?:leave|keep) (?:\w+ ){1,3}running\b|run_in_background\b|nohup |(?:dev|serve|start) &(?!&)/,
  /(?:start|run|launch)\b[^.\n]{0,50} in (?:the )?background\b/,
  /(?:starts?|launch(?:es)?|spins? up) (?:the |an? )?(?:[\w-]+ ){0,2}(?:server|daemon|watcher|tunnel)s?\b/,
);

const CONDITIONAL = /\b(?:if|when|unless|otherwise|optional(?:ly)?|in case|or ask|no argument|unclear|ambiguous)\b/i;
/** The start of a line that sets out one case of several. */
const OPENS_A_CASE = /^[\W\d]*(?:if\b|in case\b|for (?!each|every|all)[^:.]{1,40}:)/i;
/** The case in which an argument is missing or ambiguous, or a step has failed. */
const IS_STUCK =
  /\bif\b[^,]*?(?:\bno arguments?|(?:\bno|\bnot|n['’]t)\b[^,]*\b(?:provided|given|specified|passed|supplied)|(?:not|n['’]t) (?:be )?found|\b(?:none|empty|missing|omitted|insufficient|unclear|uncertain|vague|ambiguous|unsure|multiple|fail(?:s|ed)?))\b/i;
const CONSENT = /confirm|approv|consent|permission|whether|to proceed|before/i;
/** A server that is only started may be stopped again before the skill ends. */
const ONLY_STARTS = /^(?:start|launch|spin|run|nohup)/i;

type Sign = [kind: SessionNeed['kind'], words: RegExp, stanceOf: (body: Body, match: RegExpExecArray) => Stance];

const OF_THE_USER: Sign[] = [
  ['user', ASKS, stanceOfWords],
  ['user', CHOICE, (body, { index }) => (isNegated(splitProseAt(body.text, index).before) ? 'mention' : 'possible')],
  ['user', MAY_ASK, (body, match) => inPlace('possible', stanceOfWords(body, match))],
];
const SIGNS: Sign[] = [
  ...OF_THE_USER,
  ['conversation', RECALLS, stanceOfWords],
  ['conversation', POINTS_BACK, stanceOfPointer],
  ['process', OUTLIVES, stanceOfWords],
];

/** A need that arises only in some case is not certain. The search goes no further than the caller does. */
function* needsBy(signs: Sign[], skill: Skill, withFallbacks = false): Generator<SessionNeed> {
  const body = bodyOf(skill);
  const { start = 0, end = 0 } = fieldOf(skill, 'description') ?? {};
  for (const [kind, words, stanceOf] of signs) {
    const described = words === RECALLS || words === MAY_ASK ? skill.text.slice(start, end).search(words) : -1;
    if (described !== -1) yield { kind, ...passageAt(skill.text, start + described), certain: words === RECALLS };
    for (const match of matchesIn(body, words)) {
      const stance = stanceOf(body, match);
      if (stance === 'mention' || (words === ASKS && !withFallbacks && isFallback(skill, match))) continue;
      yield { kind, ...passageAt(skill.text, match.index), certain: stance === 'instruction' };
    }
  }
}

export function sessionNeedsOf(skill: Skill): SessionNeed[] {
  return [...needsBy(SIGNS, skill)].sort((a, b) => a.line - b.line);
}

/** A certain need of the session, or else the first doubtful one. The user's reply is looked for first. */
export const sessionNeedOf = cached((skill: Skill): SessionNeed | undefined => {
  let first: SessionNeed | undefined;
  for (const need of needsBy(SIGNS, skill)) {
    if (need.certain) return need;
    if (!first || need.line < first.line) first = need;
  }
  return first;
});

export function asksTheUser(skill: Skill, { certainOnly = false } = {}): boolean {
  for (const { certain } of needsBy(OF_THE_USER, skill, true)) if (certain || !certainOnly) return true;
  return false;
}

/** A question that is asked only when stuck. A fork stops with it, and the user runs the skill again with an argument. */
function isFallback(skill: Skill, { index }: RegExpExecArray): boolean {
  const { before, after } = splitProseAt(skill.text, index);
  const condition = sentenceOf(before);
  const isForConsent = CONSENT.test(condition + after.split(/\.\s/)[0]);
  return IS_STUCK.test(condition) && !isForConsent && purposeOf(skill).takesArguments;
}

function stanceOfWords(body: Body, { index, 0: words }: RegExpExecArray): Stance {
  const { before, after } = splitProseAt(body.text, index);
  // "Never push without approval" asks for it, and "push without approval" does not.
  if (/^without/i.test(words)) return isNegated(before) ? 'instruction' : 'mention';
  if (isNegated(before)) return 'mention';
  if (blockAt(body, index)) return /^(?:May I|AskUserQuestion|nohup|run_in)|&$/.test(words) ? 'possible' : 'mention';
  if (/^May I/.test(words)) return 'instruction';
  const sentence = sentenceOf(before) + (after.split(/\.\s/)[0] ?? '');
  const isInCase = CONDITIONAL.test(sentence) || OPENS_A_CASE.test(before) || OPENS_A_CASE.test(leadOf(body, index));
  return weakest(isInCase || ONLY_STARTS.test(words) ? 'possible' : 'instruction', stanceAt(body, index));
}

function stanceOfPointer(body: Body, match: RegExpExecArray): Stance {
  // A title such as "Explain an error" names the thing without holding it.
  const earlier = body.text.slice(body.start, match.index).replace(/^\s*# .*|.*$/g, '');
  const thing = SHOWN.exec(match[0].toLowerCase())?.[0];
  const isHeld = MATERIAL.test(earlier) || (thing ? earlier.toLowerCase().includes(thing) : earlier.trim() !== '');
  const isOwn = isHeld && !/attached|pasted|shared/i.test(match[0]);
  return isOwn || stanceOfWords(body, match) === 'mention' ? 'mention' : 'possible';
}
