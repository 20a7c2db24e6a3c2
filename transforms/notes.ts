import { GAPS, type GapKind } from '../src/model/gaps.ts';
import type { Finding } from '../src/plan/plan.ts';

export const NOTE_GROUPS = ['Not enforced', 'May break', 'Good to know'] as const;

export type NoteGroup = (typeof NOTE_GROUPS)[number];

/** Each kind of remark on a rewrite that is no gap, with the heading under which a report counts them. */
const NOTES = {
  'agent-edited': ['Not enforced', 'Generated agents that were edited, and are kept'],
  'terms-lost': ['Not enforced', 'Stricter terms that do not follow a skill to a new name'],
  forced: ['May break', 'Skills that a fork does not suit, forked by choice'],
  'may-need-user': ['May break', 'Forked skills that may need the user or the conversation'],
  'tool-unknown': ['May break', 'Unknown tools, which grant nothing'],
  'tool-lost': ['May break', 'Listed tools that the fork does not get'],
  'tool-denied': ['May break', 'Tools that are both listed and denied'],
  'deny-list-lookalike': ['May break', 'Deny lists that look like ours and deny a listed tool'],
  'tool-unlisted': ['May break', 'Needs that the list does not meet'],
  'workflow-grants-more': ['May break', "Workflows that grant more than their skill's list"],
  'write-refused': ['May break', 'Skills that change files which the guard protects'],
  'rule-never-matches': ['May break', 'Rules that no call can match'],
  'file-unreachable': ['May break', 'Bundled files that the list does not let the skill reach'],
  'edit-without-read': ['May break', 'Edit without Read, which always fails'],
  'model-changed': ['May break', 'Forks that CLAUDE_CODE_SUBAGENT_MODEL moves to another model'],
  'hooks-carried': ['May break', 'Hooks that a fork may skip'],
  generated: ['May break', 'Generated skills, whose next build may undo a change'],
  'not-bumped': ['May break', 'Plugins whose version could not be raised'],
  'plugin-unnamed': ['May break', 'Plugins with no manifest, which are named after their folders'],
  'hooks-revived': ['May break', 'Hooks that Claude Code skipped until now'],
  'config-unmatched': ['May break', 'Entries of the config that have no effect'],
  'list-replaced': ['Good to know', 'Lists that the config replaces with other tools'],
  'update-widens': ['Good to know', 'Under "listed", an update of a skill can widen its list or drop it'],
  workflow: ['Good to know', 'Workflows that run a restricted skill'],
  'tool-renamed': ['Good to know', 'Tools that are granted under their real names'],
  'not-pre-approved': ['Good to know', 'Rules that Claude Code does not pre-approve, so it will ask'],
  'own-model': ['Good to know', 'Skills on which the chosen model has no effect'],
  'model-when-typed': ['Good to know', 'Unforked skills, whose model does not apply when Claude starts them'],
  'agent-regenerated': ['Good to know', 'Missing agents that are generated anew'],
  'agent-removed': ['Good to know', 'Generated agents that nothing uses any more'],
  'policy-removed': ['Good to know', 'Policies of skills that are gone'],
  'skill-out-of-sight': ['Good to know', 'Generated agents that are kept, as their skills are out of sight'],
  'install-agent': ['Good to know', 'Agents that must be installed with their skills'],
  'plugin-version': [
    'Good to know',
    'Plugins whose users get the change only when the version is raised, as --bump does',
  ],
} as const satisfies Record<string, readonly [NoteGroup, string]>;

export type NoteKind = keyof typeof NOTES;

const GAP_HEADINGS = Object.entries(GAPS).map(([kind, { title }]) => [kind, ['Not enforced', title]] as const);

/** The group and heading of every gap and note, in the order in which a report shows them. */
export const HEADINGS = new Map<string, readonly [NoteGroup, string]>([...GAP_HEADINGS, ...Object.entries(NOTES)]);

export function remark(kind: NoteKind | GapKind, path: string, line: number, message: string): Finding {
  return { rule: kind, severity: HEADINGS.get(kind)?.[0] === 'Good to know' ? 'info' : 'warning', path, line, message };
}
