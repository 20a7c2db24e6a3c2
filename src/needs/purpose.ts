import { cached } from '../base/collections.ts';
import { declaredFlag, declaredString, fieldOf } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { lineAt } from '../text/edits.ts';
import { clipped } from '../text/words.ts';
import { blockAt, blocksOf, bodyOf, matchesIn, proseOf } from './body.ts';
import { describesWork, opensWithOrder } from './stance.ts';
import type { Passage } from './types.ts';

/** A task can be handed to a fork. A guide is knowledge for other work, and would leave a fork nothing to do. */
export interface Purpose extends Passage {
  kind: 'task' | 'guide' | 'unclear';
  /** Whether its invocation can tell it what to work on. A fork knows nothing else of the request. */
  takesArguments: boolean;
  /** Whether its form shows a task, in any language: it takes arguments, is a command, or only the user may start it. */
  isCommandLike: boolean;
  /** Whether it is laid out as a page to look things up in, so that its commands are samples. */
  isReference: boolean;
}

const ASSIGNMENT = /\byour (?:task|job|goal|mission) is\b|\bwhen (?:this skill is )?(?:invoked|called|run)\b/i;
const ROLE = /^You are an? /m;
const TAKES_ARGUMENTS = /\$(?<![\w"'{].)[01]\b(?![.,]\d)|!(?<!\S.)`/;
const STEP_HEADING = /^(?:#{1,4} |\*\*)(?:(?:step|phase|stage) \d|\d\. )/gim;
const TASK_HEADING =
  /^#{1,4} (?:your )?(?:task|steps|(?:\w+ )?(?:process|workflow)|procedure|instructions|execution\b.*|output(?: format)?|report)[ \t\r]*$|^<(?:process|instructions|task)>/im;
const REFERENCE_HEADING =
  /^#{2,3} (?:when to use|parameters|options|examples|best practices|(?:common|core) (?:patterns|concepts)|quick (?:reference|start|examples)|commands)[ \t\r]*$/gim;
const TYPICAL_USE = /\b(?:typical|common|basic) (?:workflows?|usage|use cases)\b/i;
const FIRST_STEP = /^1\. .*/m;
const GUIDE_WORD =
  /\b(?:reference|guide|guidelines|guidance|conventions|best practices|patterns|cheat ?sheet|knowledge|standards|principles|how to|CLI for|(?<=\. )covers)\b|\buse (?:this(?: skill)? )?when(?:ever)? (?:you are )?(?:writing|working|adding|modifying|editing|building|designing|implementing|developing|configuring)\b/i;
const GUIDE_NAME = /\b(?:reference|guide(?:lines)?|conventions|patterns|best-practices)(?:-skill)?$/;
const OFFERS_KNOWLEDGE = /^This skill (?:provides|contains|covers|teaches|documents)\b/;
const MAXIM = /^[\W\d]*(?:always|never|prefer|avoid|use|keep|do not|don't)\b/i;
const CODE_BLOCKS_OF_A_REFERENCE = 2;
const CODE_BLOCKS_OF_A_SHORT_TASK = 3;
const PROGRAM_CODE =
  /^(?:[jt]sx?|javascript|typescript|py(?:thon)?|rust|go|java|kotlin|swift|ruby|php|c(?:pp|sharp)?|css|sql)$/;
const MANUAL_HEADING =
  /^#{2,3} (?:\W+ )?(?:quick ?start|getting started|installation|(?:api|cli|command|quick) reference|(?:core|key) (?:concepts|capabilities))\b/im;
/** A page that lies among commands only to be read. */
const SUPPORTING_PAGE =
  /(?:^|:)(?:(?:references?|templates|examples|assets|resources|shared):|(?:README|(?:[\w-]+-)?help)$)/i;
/** A guide numbers its chapters too. */
const NAMED_STEP = /^(?:#{1,4} |\*\*)(?:(?:step|phase) \d|(?:your )?task\b|steps\b)/im;
const SHORT_TEXT = 1000;

export const purposeOf = cached((skill: Skill): Purpose => {
  const description = declaredString(skill, 'description') ?? '';
  const body = bodyOf(skill);
  const prose = proseOf(body);
  // A guide to writing skills has `$ARGUMENTS` in its samples.
  const isUsed = ({ index }: RegExpExecArray) => !/^(?:markdown|md|ya?ml)$/.test(blockAt(body, index)?.language ?? '');
  const isHinted = Boolean(fieldOf(skill, 'argument-hint') ?? fieldOf(skill, 'arguments'));
  const namesArguments = isHinted || matchesIn(body, /\$ARGUMENTS\b/g).some(isUsed);
  const takesArguments = namesArguments || TAKES_ARGUMENTS.test(prose);
  const isCommandLike =
    takesArguments || skill.kind === 'command' || declaredFlag(skill, 'disable-model-invocation') === true;
  const kind = isCommandLike ? 'task' : kindOf(skill, description, prose);
  const isManual = (): boolean =>
    MANUAL_HEADING.test(prose) ||
    blocksOf(body).filter(({ language }) => PROGRAM_CODE.test(language)).length >= CODE_BLOCKS_OF_A_SHORT_TASK ||
    (prose.length > SHORT_TEXT && (kind === 'unclear' || !(describesWork(description) || NAMED_STEP.test(prose))));
  const isPage = SUPPORTING_PAGE.test(skill.idByPath ?? skill.id) && !(takesArguments && description);
  const isGuide = kind === 'guide' || (!namesArguments && callsItselfGuide(skill, description, prose));
  const isReference = isGuide || isPage || (!isCommandLike && isManual());
  const line = lineAt(skill.text, fieldOf(skill, 'description')?.start ?? 0);
  const quote = clipped(description.replace(/\s+/g, ' '), 80);
  return {
    kind: isReference && kind === 'task' ? 'unclear' : kind,
    takesArguments,
    isCommandLike,
    isReference,
    line,
    quote,
  };
});

function callsItselfGuide({ name }: Skill, description: string, prose: string): boolean {
  const title = /^# .*/m.exec(prose)?.[0] ?? '';
  return (GUIDE_WORD.test(`${description}\n${title}`) && !describesWork(description)) || GUIDE_NAME.test(name);
}

function kindOf(skill: Skill, description: string, prose: string): Purpose['kind'] {
  const body = bodyOf(skill);
  const blocks = blocksOf(body).filter(({ language }) => language !== 'comment');
  const opening = /^[^#\s].*/m.exec(proseOf({ ...body, text: body.text.slice(0, blocks[0]?.start) }))?.[0] ?? '';
  const hasSeveral = (heading: RegExp): boolean => (prose.match(heading)?.length ?? 0) >= 2;
  const isReference = hasSeveral(REFERENCE_HEADING) || TYPICAL_USE.test(prose);
  const hasSteps = describesWork(description) && opensWithOrder(FIRST_STEP.exec(prose)?.[0] ?? '');
  const hasProcedure = hasSeveral(STEP_HEADING) || (!isReference && (hasSteps || TASK_HEADING.test(prose)));
  const isGuide = callsItselfGuide(skill, description, prose) || OFFERS_KNOWLEDGE.test(opening);
  const givesOrder =
    opensWithOrder(opening) || ASSIGNMENT.test(prose) || (ROLE.test(opening) && describesWork(description));
  const isExamples = blocks.length >= CODE_BLOCKS_OF_A_REFERENCE;

  if (hasProcedure) return isGuide ? 'unclear' : 'task';
  if (isGuide || isMaxims(prose)) return givesOrder && !isExamples ? 'unclear' : 'guide';
  const mayBeShortTask = describesWork(description) && blocks.length <= CODE_BLOCKS_OF_A_SHORT_TASK;
  if (isExamples) return (givesOrder || mayBeShortTask) && !isReference ? 'unclear' : 'guide';
  return givesOrder && !isReference ? 'task' : 'unclear';
}

function isMaxims(prose: string): boolean {
  const sentences = prose.split(/\n|(?<=\.) /).filter((sentence) => /\w/.test(sentence) && !sentence.startsWith('#'));
  const maxims = sentences.filter((sentence) => MAXIM.test(sentence)).length;
  return maxims >= 3 && maxims >= sentences.length * 0.7;
}
