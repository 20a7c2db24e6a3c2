import type { Finding } from '../plan/plan.ts';

export const NOTE_GROUPS = ['Not enforced', 'May break', 'Good to know'] as const;

type NoteGroup = (typeof NOTE_GROUPS)[number];

/** Each kind of remark on a rewrite, with the heading under which a report counts them. */
export const NOTES = {
  'children-unrestricted': ['Not enforced', 'Children unrestricted: the agents that these skills start get every tool'],
  'scope-open': ['Not enforced', 'Scopes that grant the whole tool'],
  'scope-runs-anything': ['Not enforced', 'Scopes that can still run any program'],
  'mcp-open': ['Not enforced', 'Deny lists that leave other MCP tools on'],
  'guard-gap': ['Not enforced', 'Cases in which the guard does not fire'],
  'nested-guard': ['Not enforced', 'Nested skills, whose guard an untrusted folder can skip'],
  shadowed: ['Not enforced', 'Skills and agents that another of the same name overrides'],
  'agent-apart': ['Not enforced', 'Agents that may not travel with their skills'],
  'inline-command': ['Not enforced', '`!` lines, which run before the fork and outside any sandbox'],
  'hook-command': ['Not enforced', 'Hooks, which run outside any sandbox'],
  'calls-skills': ['Not enforced', 'Skills that may call other skills, whose `!` lines and agents are their own'],
  'agent-grants-more': ['Not enforced', 'Agents that grant more than the skill lists'],
  'agent-unused': ['Not enforced', 'An `agent` that does nothing'],
  'agent-edited': ['Not enforced', 'Generated agents that were edited, and are kept'],
  'loads-twice': ['Not enforced', 'Skills that load in two places and are forked for one'],
  'older-clients': ['Not enforced', 'Frontmatter that older Claude Code releases read differently'],
  forced: ['May break', 'Skills that a fork does not suit, forked by choice'],
  'may-need-user': ['May break', 'Forked skills that may need the user or the conversation'],
  'tool-unknown': ['May break', 'Unknown tools, which grant nothing'],
  'tool-lost': ['May break', 'Listed tools that the fork does not get'],
  'tool-denied': ['May break', 'Tools that are both listed and denied'],
  'tool-unlisted': ['May break', 'Bodies that use a tool which the list lacks'],
  'file-unreachable': ['May break', 'Bundled files that the list does not let the skill reach'],
  'edit-without-read': ['May break', 'Edit without Read, which always fails'],
  'hooks-carried': ['May break', 'Hooks that a fork may skip'],
  'tool-renamed': ['Good to know', "Old tool names, granted under today's"],
  'not-pre-approved': ['Good to know', 'Rules that Claude Code does not pre-approve, so it will ask'],
  'own-model': ['Good to know', 'Skills on which the chosen model has no effect'],
  'agent-removed': ['Good to know', 'Generated agents that nothing uses any more'],
  'install-agent': ['Good to know', 'Agents that must be installed with their skills'],
  'plugin-version': ['Good to know', 'Plugins whose users get the change only when the version is raised'],
} as const satisfies Record<string, readonly [NoteGroup, string]>;

export type NoteKind = keyof typeof NOTES;

export interface Note {
  kind: NoteKind;
  line: number;
  message: string;
}

export function remark(kind: NoteKind, path: string, line: number, message: string): Finding {
  return { rule: kind, severity: NOTES[kind][0] === 'Good to know' ? 'info' : 'warning', path, line, message };
}
