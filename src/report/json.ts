import type { Plan } from '../plan/plan.ts';
import { unicodeEscape } from '../policy/call.ts';
import { changeKind } from '../text/edits.ts';
import { relativePath } from '../text/paths.ts';

type Located = { path: string };

interface Report extends Pick<Plan, 'cwd'> {
  skills?: readonly Located[];
  findings?: readonly Located[];
  changes?: Plan['changes'];
  widened?: Plan['widened'];
}

/** The one object that `--format json` prints, with paths from the current folder. */
export function renderJson(
  { cwd, skills = [], findings = [], changes = [], widened }: Report,
  extra: object = {},
): string {
  const relative = (item: Located): Located => ({ ...item, path: relativePath(cwd, item.path) });
  return toJson({
    version: 1,
    ...extra,
    skills: skills.map(relative),
    findings: findings.map(relative),
    changes: changes.map((change) => ({ path: relativePath(cwd, change.path), kind: changeKind(change) })),
    widened: widened?.map(relative),
  });
}

/** JSON that is safe to print: `JSON.stringify` leaves some characters that a terminal acts on. */
export function toJson(value: unknown, replacer?: (key: string, value: unknown) => unknown): string {
  return `${JSON.stringify(value, replacer, 2).replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, unicodeEscape)}\n`;
}
