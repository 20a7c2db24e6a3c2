import type { Body } from './body.ts';
import { anyPhrase, phrase } from './patterns.ts';

/** What a user puts into a conversation, or gets from it. Rules, steps and tables are the skill's own. */
const SHOWN =
  /(?:error|exception|failure|warning|trace(?:back)?|message|output|log|code|snippet|function|query|diff|text|answer|response|plan|question|discussion|screenshot|image)s?\b/;
const ATTACHED = /(?:screenshot|image|picture|photo|mock-?up|file|document|PDF|log|text|code|error)s?\b/;

/** Words that point at something earlier, which may be in the conversation or in the skill itself. */
export const POINTERS = [
  phrase`th(?:e|is|at) (?:\w+ )?${SHOWN} (?:shown |pasted )?above\b(?! (?:\d|the\b|an?\b|each\b))`,
  phrase`the (?:above|previous|preceding) ${SHOWN}`,
  /(?:the|my) (?:last|prior|previous|earlier) (?:message|answer|response|reply|prompt|question|turn|error)\b(?! (?:in|of|from)\b)/,
  /(?:explain|summari[sz]e|translate|rewrite) the above(?=[.,]| in(?:to)?\b)/,
  phrase`(?:attached|pasted) ${ATTACHED}|${ATTACHED} (?:that )?(?:I|the user) (?:just )?(?:attached|pasted|shared|sent)\b`,
];

const POINTER = anyPhrase(POINTERS, 'i');
const ATTACHMENT = /attached|pasted|shared|sent\b/i;
/** A code block, the output of a command, or the arguments on an earlier line. */
const MATERIAL = /```|~~~|!`|\$ARGUMENTS.*\r?\n/;

export function isPointer(words: string): boolean {
  return POINTER.test(words);
}

/** Whether the skill's own text, before the pointer, holds or names what it points at. */
export function pointsWithinSkill({ text, start }: Body, { index, 0: words }: RegExpExecArray): boolean {
  if (ATTACHMENT.test(words)) return false;
  // A title such as "Explain an error" names the thing without holding it.
  const earlier = text.slice(start, index).replace(/^\s*# .*/, '');
  const thing = SHOWN.exec(words.toLowerCase())?.[0];
  return MATERIAL.test(earlier) || (thing ? earlier.toLowerCase().includes(thing) : earlier.trim() !== '');
}
