import type { Note, NoteKind } from '../src/analysis/notes.ts';
import type { Rule } from '../src/claude/permissions.ts';
import type { AgentIndex } from '../src/claude/routing.ts';
import type { Skill } from '../src/claude/types.ts';
import type { AgentSpec } from '../src/enforcement/fork/agent-file.ts';
import type { GeneratedAgent, Route } from '../src/enforcement/fork/stamp.ts';
import type { Outcome } from '../src/plan/plan.ts';
import type { Splice } from '../src/text/splice.ts';
import type { Choice } from '../src/workspace/config/config.ts';

export interface Decision {
  /** What the skill is to be. The planner reports `unchanged` if it is that already. */
  outcome: Outcome;
  reason: string;
  line: number;
  /** Not even what an earlier run added is touched. */
  isFrozen?: boolean;
  /** Forked only because the strategy says so. */
  isForced?: boolean;
}

/** One skill on its way through the pipeline. Each step returns a new draft. */
export interface Draft {
  skill: Skill;
  choice: Choice & {
    /** Rules that replace `allowed-tools`, from the `sandbox` command. */
    confineTo?: string[];
    /** A hand-written agent to run in, from the `sandbox` command. */
    useAgent?: string;
  };
  /** The routing that the author wrote, without what an earlier run put in its place. */
  authored: Route;
  /** Whether the skill's routing is an earlier run's. */
  wasForked: boolean;
  /** The agent that an earlier run generated for this skill. */
  earlier?: GeneratedAgent;
  grants: Rule[];
  /** Whether it forks to a hand-written agent that grants no more than that. */
  hasTightAgent?: boolean;
  decision: Decision;
  /** Set when the skill is forked to a generated agent. */
  agent?: AgentSpec & { path: string; text?: string };
  /** Edits to the skill's frontmatter. */
  edits: Splice[];
  notes: Note[];
  /** Set when the skill's own frontmatter needs a later Claude Code than the rewrite does. */
  minVersion?: string;
}

/** What a step may know beyond its own skill. */
export interface Context {
  agents: AgentIndex;
  /** The generated agent that belongs to each skill, by the skill's path. */
  generated: ReadonlyMap<string, GeneratedAgent>;
  /** Whether a new agent of this name would clash with an agent or a file, those of this run included. */
  isTaken(skill: Skill, name: string): boolean;
  /** The body of a generated agent. */
  prompt(): string;
}

export type Transform = (draft: Draft, context: Context) => Draft;

export function startDraft(skill: Skill, choice: Draft['choice']): Draft {
  const decision: Decision = { outcome: 'held', reason: 'No step has decided.', line: 1 };
  // Every key is there from the start, so that all drafts share one shape and copying them stays quick.
  const unset = { earlier: undefined, hasTightAgent: undefined, agent: undefined, minVersion: undefined };
  return { skill, choice, authored: {}, wasForked: false, grants: [], decision, edits: [], notes: [], ...unset };
}

export function isRewritten({ decision }: Draft): boolean {
  return decision.outcome === 'forked' || decision.outcome === 'deny-listed';
}

export function withEdits(draft: Draft, edits: Splice[]): Draft {
  return edits.length === 0 ? draft : { ...draft, edits: [...draft.edits, ...edits] };
}

export function withNotes(draft: Draft, ...notes: (Note | false | undefined | '')[]): Draft {
  const added = notes.filter((note) => typeof note === 'object');
  return added.length === 0 ? draft : { ...draft, notes: [...draft.notes, ...added] };
}

export function note(kind: NoteKind, line: number, message: string): Note {
  return { kind, line, message };
}
