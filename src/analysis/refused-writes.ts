import type { Skill } from '../claude/types.ts';
import { isControlFile } from '../runtime/files/protected.ts';
import { otherNeedsOf } from './needs/index.ts';

/** The first place where the skill's text asks for a change that the guard refuses whatever the list. */
export function refusedWriteOf(skill: Skill): { line: number; message: string } | undefined {
  const write = otherNeedsOf(skill).find((need) => need.kind === 'tool' && isControlFile(need.path ?? ''));
  if (!write) return undefined;
  const message = `It changes settings, hooks or agents ("${write.quote}"), which the guard never allows.`;
  return { line: write.line, message };
}
