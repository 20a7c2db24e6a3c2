import { declaredFlag, declaredString, fieldOf } from '../../claude/frontmatter.ts';
import type { Skill } from '../../claude/types.ts';
import { lineAt } from '../../text/lines.ts';
import { clipped } from '../../text/words.ts';
import { bodyOf, proseOf } from './body.ts';
import type { Evidence } from './types.ts';

/** A task can be handed to a fork. A guide is knowledge for other work, and would leave a fork nothing to do. */
export interface Purpose extends Omit<Evidence, 'certain'> {
  kind: 'task' | 'guide' | 'unclear';
}

const TASK_VERBS = `add analy[sz]e answer assess audit build bump calculate call check clean collect commit compare compile convert
  count create debug delete deploy describe detect determine diagnose display do draft edit evaluate examine execute explain
  export extract fetch find fix format gather generate get identify inspect install investigate invoke launch lint list look
  make measure migrate open perform prepare print produce publish push read refactor regenerate remove rename render report
  research review rewrite run save say scaffold scan search show start summari[sz]e sync take tell test translate triage
  update upgrade validate verify write`;
const TASK_VERB = `(?:${TASK_VERBS.trim().replace(/\s+/g, '|')})`;
const ORDER = new RegExp(`^\\W*(?:please |first,? |now )?${TASK_VERB}\\b(?! not\\b)`, 'i');
const DESCRIBES_A_TASK = new RegExp(`^\\W*(?:\\w+ly )?${TASK_VERB}(?:e?s)?\\b`, 'i');
const ASSIGNMENT = /\byour (?:task|job|goal|mission) is\b|\bwhen (?:this skill is )?(?:invoked|called|run)\b/i;
const TAKES_ARGUMENTS = /\$(?<![\w"'{].)[01]\b(?![.,]\d)|!(?<!\S.)`/;
const STEP_HEADING = /^(?:#{1,4} |\*\*)(?:(?:step|phase|stage) \d|\d\. )/gim;
const TASK_HEADING =
  /^#{1,4} (?:your )?(?:task|steps|(?:\w+ )?(?:process|workflow)|procedure|instructions|execution\b.*|output(?: format)?|report)[ \t\r]*$|^<(?:process|instructions|task)>/im;
const REFERENCE_HEADING =
  /^#{2,3} (?:when to use|parameters|options|examples|best practices|(?:common|core) (?:patterns|concepts)|quick (?:reference|start|examples)|commands)[ \t\r]*$/gim;
const GUIDE_WORD =
  /\b(?:reference|guide|guidelines|guidance|conventions|best practices|patterns|cheat ?sheet|knowledge|standards|principles|how to|CLI for)\b|\buse (?:this(?: skill)? )?when(?:ever)? (?:you are )?(?:writing|working|adding|modifying|editing|building|designing)\b/i;
const MAXIM = /^[\W\d]*(?:always|never|prefer|avoid|use|keep|do not|don't)\b/i;
const CODE_BLOCKS_OF_A_REFERENCE = 2;

export function purposeOf(skill: Skill): Purpose {
  const description = declaredString(skill, 'description') ?? '';
  const line = lineAt(skill.text, fieldOf(skill, 'description')?.start ?? 0);
  return { kind: kindOf(skill, description), line, quote: clipped(description.replace(/\s+/g, ' '), 80) };
}

function kindOf(skill: Skill, description: string): Purpose['kind'] {
  const body = bodyOf(skill);
  if (fieldOf(skill, 'argument-hint') || fieldOf(skill, 'arguments') || skill.text.includes('$ARGUMENTS'))
    return 'task';
  if (skill.kind === 'command' || declaredFlag(skill, 'disable-model-invocation')) return 'task';
  const prose = proseOf(body);
  if (TAKES_ARGUMENTS.test(prose)) return 'task';

  const title = /^# .*/m.exec(prose)?.[0] ?? '';
  const opening = /^[^#\s].*/m.exec(prose)?.[0] ?? '';
  const hasSeveral = (heading: RegExp): boolean => (prose.match(heading)?.length ?? 0) >= 2;
  const hasProcedure = hasSeveral(STEP_HEADING) || (TASK_HEADING.test(prose) && !hasSeveral(REFERENCE_HEADING));
  const callsItselfGuide = GUIDE_WORD.test(`${description}\n${title}`) && !DESCRIBES_A_TASK.test(description);
  const givesOrder = ORDER.test(opening) || ASSIGNMENT.test(prose);
  const isExamples = body.blocks.length >= CODE_BLOCKS_OF_A_REFERENCE;

  if (hasProcedure) return callsItselfGuide ? 'unclear' : 'task';
  if (callsItselfGuide || isMaxims(prose)) return givesOrder && !isExamples ? 'unclear' : 'guide';
  if (isExamples) return givesOrder && !hasSeveral(REFERENCE_HEADING) ? 'unclear' : 'guide';
  return givesOrder || (DESCRIBES_A_TASK.test(description) && /^1\. /m.test(prose)) ? 'task' : 'unclear';
}

function isMaxims(prose: string): boolean {
  const sentences = prose.split(/\n|(?<=\.) /).filter((sentence) => /\w/.test(sentence) && !sentence.startsWith('#'));
  const maxims = sentences.filter((sentence) => MAXIM.test(sentence)).length;
  return maxims >= 3 && maxims >= sentences.length * 0.7;
}
