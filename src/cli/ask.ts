import type { PromptObject } from 'prompts';
import { printable } from '../report/style.ts';
import { say } from './terminal.ts';

/** The user pressed Ctrl-C or Escape at a question. */
export class Cancelled extends Error {}

/** Asks one question on stderr. */
export async function ask<Answer>(question: Omit<PromptObject, 'name'> & { optionsPerPage?: number }): Promise<Answer> {
  const { default: prompts } = await import('prompts');
  let isCancelled = false;
  const onCancel = (): void => {
    isCancelled = true;
  };
  const { answer } = await prompts({ ...question, name: 'answer', stdout: process.stderr }, { onCancel });
  if (isCancelled) throw new Cancelled();
  return answer;
}

/** Asks until `problem` finds none. */
export async function askText(
  message: string,
  problem: (answer: string) => string | undefined,
  initial?: string,
): Promise<string> {
  // The library's own validation keeps a wrong answer in the field and garbles a message that wraps.
  for (;;) {
    const answer = (await ask<string>({ type: 'text', message, initial })).trim();
    const found = problem(answer);
    if (found === undefined) return answer;
    say(found);
  }
}

export type Option<Value> = [value: Value, title: string, hint: string];

export async function choose<Value>(message: string, options: Option<Value>[]): Promise<Value> {
  const index = await ask<number>({ type: 'select', message, hint: '↑↓, Enter', choices: choicesOf(options) });
  return (options[index] as Option<Value>)[0];
}

export async function chooseSeveral<Value>(
  message: string,
  options: Option<Value>[],
  preselected: Value[],
): Promise<Value[]> {
  const choices = choicesOf(options).map((choice, index) => ({
    ...choice,
    selected: preselected.some((value) => value === options[index]?.[0]),
  }));
  const indexes = await ask<number[]>({
    type: 'multiselect',
    message,
    hint: '↑↓, Space to toggle, Enter',
    instructions: false,
    optionsPerPage: 16,
    choices,
  });
  return options.filter((_, index) => indexes.includes(index)).map(([value]) => value);
}

function choicesOf<Value>(options: Option<Value>[]): { title: string; value: number }[] {
  const width = Math.max(...options.map(([, title]) => title.length));
  return options.map(([, title, hint], value) => ({
    title: printable(`${title.padEnd(width)}  ${hint}`.trimEnd()),
    value,
  }));
}
