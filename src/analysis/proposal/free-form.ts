import { declaredString } from '../../claude/frontmatter.ts';
import type { Skill } from '../../claude/types.ts';
import { bodyOf, searchProse, splitProseAt } from '../needs/body.ts';
import { purposeOf } from '../needs/index.ts';
import { isOrder } from '../needs/orders.ts';
import { anyPhrase, phrase } from '../needs/patterns.ts';
import { evidenceFor, stanceAt } from '../needs/stance.ts';
import type { Passage } from './types.ts';

const SOME = /(?:the |a |an |each |every |all |any |this |that |these )(?:[\w-]+ ){0,2}/;

/** Orders that leave the choice of commands to the model. */
const FREE_FORM = anyPhrase([
  phrase`implement\*{0,2} (?:it|them|${SOME}?(?:features?|fix(?:es)?|changes?|solution|tasks?|story|plan|code))\b`,
  phrase`(?:debug|reproduce)\*{0,2} (?:it|them|${SOME}(?:bugs?|issues?|failures?|problems?|errors?|crash))\b`,
  phrase`fix\*{0,2} ${SOME}(?:bugs?|(?:failing|broken) \w+|failures?|root cause)\b`,
  /(?:run|execute|use)\*{0,2} (?:any|whatever|whichever) (?:\w+ ){0,2}(?:commands?|tools?|scripts?|checks?)\b/,
  /(?:run|execute)\*{0,2} (?:the |its )?(?:appropriate|relevant|detected|configured|given|requested|user's|(?:project|repo)(?:'s|-specific)) /,
  /(?:detect|determine|discover|identify|find)\*{0,2} (?:[\w']+ ){0,3}(?:test (?:runner|framework|commands?)|package manager|build (?:system|tool|command))/,
  /(?:run|execute)\*{0,2}:? `?\$ARGUMENTS/,
]);

/** In a description, before it goes on to say when the skill is used. */
const FREE_FORM_PURPOSE =
  /^[^.]{0,80}?\b(?:debug(?:s|ging)?|troubleshoot\w*|implement(?:s|ing)?|develop(?:s|ing|ment)?|refactor(?:s|ing)?)\b/i;

/** Where the text gives the model work whose commands no one can list beforehand. */
export function freeFormWork(skill: Skill): Passage | undefined {
  if (FREE_FORM_PURPOSE.test(declaredString(skill, 'description') ?? '')) return purposeOf(skill);
  const body = bodyOf(skill);
  return searchProse(body, FREE_FORM)
    .filter(({ index }) => isOrder(splitProseAt(body.text, index).before))
    .flatMap(({ index }) => evidenceFor(body, index, stanceAt(body, index)))
    .find(({ certain }) => certain);
}
