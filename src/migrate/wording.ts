import { bodyStartOf, type MarkdownFile } from '../claude/header.ts';
import { lineAround, lineAt } from '../text/lines.ts';
import { clipped } from '../text/words.ts';

/** A line of a skill that speaks against a fork. Only a `certain` one decides; another becomes a warning. */
export interface Evidence {
  line: number;
  quote: string;
  certain: boolean;
}

export function evidenceAt(text: string, offset: number, certain: boolean): Evidence {
  return { line: lineAt(text, offset), quote: clipped(lineAround(text, offset).trim(), 100), certain };
}

export function asksTheUser(_skill: MarkdownFile): Evidence | undefined {
  return bodyStartOf(_skill) < 0 ? undefined : undefined;
}
export const needsTheConversation = asksTheUser;
export const isGuide = asksTheUser;
