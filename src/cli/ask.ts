import type { PromptObject } from 'prompts';

/** The user pressed Ctrl-C or Escape at a question. */
export class Cancelled extends Error {}

/** Asks one question on stderr. */
export async function ask<Answer>(question: Omit<PromptObject, 'name'>): Promise<Answer> {
  const { default: prompts } = await import('prompts');
  let isCancelled = false;
  const onCancel = (): void => {
    isCancelled = true;
  };
  const { answer } = await prompts({ ...question, name: 'answer', stdout: process.stderr }, { onCancel });
  if (isCancelled) throw new Cancelled();
  return answer;
}
