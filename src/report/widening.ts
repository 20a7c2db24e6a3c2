import type { Plan } from '../plan/plan.ts';
import { located, section, type View } from './layout.ts';

/** Every line is shown, however many there are: nobody should agree to one unseen. */
export function renderWidening({ widened = [], cwd }: Plan, view: View): string {
  const lines = widened.flatMap((widening) => located({ ...widening, line: 1 }, cwd, view, '  '));
  return lines.length > 0
    ? `\n${section(view.style.red('Skills that can do more after this change'), lines, view).join('\n')}\n\n`
    : '';
}
