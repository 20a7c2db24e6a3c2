import { type Body, search, splitProseAt } from './body.ts';
import { rangeAt } from './code-blocks.ts';
import { isOrder } from './orders.ts';
import { anyPhrase, phrase } from './patterns.ts';
import { evidenceFor, inPlace, type Stance, stanceAt, stanceOfBlock } from './stance.ts';
import type { SkillNeed } from './types.ts';

const NAME = /[a-z][\w-]*(?::[\w-]+)*/;
const MARKS = /[`"'*]{0,3}/;
const CALL = /invoke|call|run|use|follow|load|execute|activate|trigger|(?:delegate|route|dispatch|hand off) to/;
const CALLS = anyPhrase([
  phrase`Skill\(\s*(?:\{\s*)?(?:skill\s*[:=]\s*)?["'\`]?\/?(?!s\))(${NAME})`,
  phrase`${CALL}\*{0,2} (?:the |an? )?${MARKS}\/?(${NAME})${MARKS} (?:sub-?)?skills?\b(?!['’])`,
  phrase`${CALL}\*{0,2} (?:the )?skill:? [\`"'*]{1,3}\/?(${NAME})`,
  phrase`${CALL}\*{0,2}:? (?:the |via )?${MARKS}\/(${NAME})(?![\w:-]*(?:\/|\.\w))`,
]);
const THIS_SKILL = /^(?:this|the|a|that|same|current)$/i;
const PICKED_LATER =
  /^(?:appropriate|right|matching|matched|relevant|other|another|corresponding|selected|chosen|each|these)$/i;

/** The skills and slash commands that the model is told to invoke. */
export function calledSkills(body: Body, ownNames: readonly string[]): SkillNeed[] {
  return search(body, CALLS).flatMap((match) => {
    const name = match.slice(1).find(Boolean) ?? '';
    if (THIS_SKILL.test(name) || ownNames.includes(name.replace(/^[\w-]+:/, '')) || ownNames.includes(name)) return [];
    const callee = PICKED_LATER.test(name) ? { rules: ['Skill'] } : { name, rules: [`Skill(${name})`] };
    return evidenceFor(body, match.index, stanceOfCall(body, match)).map(
      (evidence): SkillNeed => ({ kind: 'skill', tool: 'Skill', ...callee, ...evidence }),
    );
  });
}

function stanceOfCall(body: Body, { index, 0: call }: RegExpExecArray): Stance {
  const isWrittenOut = call.startsWith('Skill(');
  const block = rangeAt(body.blocks, index);
  if (rangeAt(body.notProse, index)) return block && isWrittenOut ? stanceOfBlock(body, block) : 'mention';
  if (isWrittenOut) return stanceAt(body, index);
  if (!isOrder(splitProseAt(body.text, index).before)) return 'mention';
  // "Use /deploy" is nearly always advice for the user, and "run /deploy" often is.
  if (/^use\b(?!.*skill)/i.test(call)) return 'mention';
  const isPlain = /^(?:invoke|call|load|execute|delegate|dispatch)/i.test(call) || /^run\b.*skill/i.test(call);
  return inPlace(isPlain ? 'instruction' : 'possible', stanceAt(body, index));
}
