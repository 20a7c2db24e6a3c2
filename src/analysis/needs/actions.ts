import { ACTIONS, type Action, PATH } from './action-table.ts';
import { type Body, searchProse, splitLineAt } from './body.ts';
import { commandRules } from './command-rules.ts';
import { isOrder } from './orders.ts';
import { evidenceFor, type Stance, stanceAt, weakest } from './stance.ts';
import type { CommandNeed, Evidence, ToolNeed } from './types.ts';

const ROWS = ACTIONS.map((action) => ({
  action,
  verbs: action.verbs.split(' '),
  object: new RegExp(`^(?:${action.object.source})`, 'i'),
}));
const VERB = new RegExp(`\\b(${[...new Set(ROWS.flatMap(({ verbs }) => verbs))].join('|')})\\*{0,2}:? `, 'gi');

/** What the prose asks for without naming a tool or a command. */
export function actionsAskedFor(body: Body): (ToolNeed | CommandNeed)[] {
  return searchProse(body, VERB).flatMap(({ index, 0: match, 1: verb = '' }) => {
    const { before, after } = splitLineAt(body.text, index);
    if (!isOrder(before)) return [];
    const rest = after.slice(match.length);
    const row = ROWS.find(({ verbs, object }) => verbs.includes(verb.toLowerCase()) && object.test(rest));
    if (!row) return [];
    const wording: Stance = row.action.isAmbiguous ? 'possible' : 'instruction';
    const evidence = evidenceFor(body, index, weakest(wording, stanceAt(body, index)));
    return evidence.map((found) => needFor(row.action, row.object.exec(rest)?.[0] ?? '', found));
  });
}

function needFor({ tool, commands = [] }: Action, object: string, evidence: Evidence): ToolNeed | CommandNeed {
  const [command, ...alternatives] = commands;
  if (command) {
    const rules = commandRules(command);
    return { kind: 'command', source: 'prose', tool, command, sample: command, alternatives, rules, ...evidence };
  }
  const need: ToolNeed = { kind: 'tool', source: 'action', tool, rules: [tool], ...evidence };
  const path = ['Write', 'Edit'].includes(tool) ? pathIn(object) : undefined;
  return path ? { ...need, path } : need;
}

function pathIn(object: string): string | undefined {
  const word = object.split(' ').at(-1) ?? '';
  return PATH.test(`${word} `) ? word.replace(/^[`"'*]+|`$/g, '') : undefined;
}
