import { RELEASE } from '../policy/markers.ts';
import type { State } from './state.ts';

/** Latin, Spanish, Greek, Armenian, Arabic, Ethiopic, Limbu, Coptic, Vai, Bamum, and the wide, small and doubled forms. */
const QUESTION_MARK = /[?¿\u037e՞؟፧᥅⳺⳻꘏꛷？﹖︖⁇⁈⁉‽⸮❓❔]|[\u0370-\u03ff];/;
const CODE =
  /^[ \t>]*(`{3,}|~{3,})[^\n]*\n[\s\S]*?(?:^[ \t>]*\1|$(?![\s\S]))|(`+)[^`\n][^\n]*?\2|\w+:\/\/[^\s)>]*[^\s)>?]/gm;
const OPTION =
  /^\s*[*_]*(?:[-*+•]\s|\(?(?:\d+|[^\s\d])(?:[.):][*_]*\s|[）、．])|\[(?:\d+|[^\s\d])\]|options?\b|\|)|^\s{2,}\S/i;

/** How Claude Code wraps what a background task, another agent or a channel sends. */
const NOT_THE_USER = /^\s*<(?:[\w-]+-(?:notification|message)|channel)[\s>]/;
/** Claude Code may cut a long prompt short where it lists what is scheduled. */
export const PROMPT_START = 200;

/** Whether its last paragraph, or the one before a closing list of options, has a question mark outside code. */
export function isQuestion(message: string): boolean {
  const paragraphs = message
    .replace(CODE, 'code')
    .trim()
    .split(/\n\s*\n/);
  const beforeOptions = paragraphs.findLast((paragraph) => !OPTION.test(paragraph));
  return [paragraphs.at(-1), beforeOptions].some((paragraph) => QUESTION_MARK.test(paragraph ?? ''));
}

export function isRelease(prompt: string): boolean {
  return prompt.trim().toLowerCase() === RELEASE;
}

/** A scheduled prompt arrives as if it had been typed, so only its text and its time tell it apart. */
export function isFromUser(prompt: string, { scheduled }: State, now: number): boolean {
  const isScheduled = scheduled.some(
    ({ prompt: text, at = Infinity }) =>
      prompt.trim().slice(0, PROMPT_START) === text || (at <= now && !isRelease(prompt)),
  );
  return !isScheduled && !NOT_THE_USER.test(prompt);
}
