/** One file before and after. A side on which the file does not exist is absent. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
  /** For a file that is created. Others keep the mode they have. */
  mode?: number;
}

export type Outcome = 'forked' | 'deny-listed' | 'held' | 'unchanged' | 'failed';

/** What binds a skill once the plan is applied. */
export type Enforcement =
  | 'tool list'
  | 'tool list and scopes'
  | 'tool list, scopes open'
  | 'children unrestricted'
  | 'edited agent'
  | 'own agent'
  | 'earlier rewrite'
  | 'deny list'
  | 'nothing';

export interface SkillResult {
  path: string;
  name: string;
  outcome: Outcome;
  reason: string;
  /** The line that `reason` is about. */
  line: number;
  /** What the skill's `agent` key says afterwards. */
  agent: string | null;
  tools: string[];
  model: string | null;
  enforcement: Enforcement;
  /** The first Claude Code release in which `enforcement` holds. */
  minVersion: string | null;
}

export type Severity = 'error' | 'warning' | 'info';

export interface Finding {
  rule: string;
  severity: Severity;
  path: string;
  line: number;
  message: string;
}

/** What a command would do, as plain data. Paths are absolute. */
export interface Plan {
  cwd: string;
  /** No change lies outside these. */
  roots: string[];
  skills: SkillResult[];
  findings: Finding[];
  /** In an order in which a run may stop anywhere: what a file needs comes before it, and is removed after it. */
  changes: Change[];
  /** Files that the changes may lean on. The plan is refused if one is gone by the time it is written. */
  needs?: string[];
}

export function changeKind({ before, after }: Change): 'create' | 'modify' | 'delete' {
  if (before === undefined) return 'create';
  return after === undefined ? 'delete' : 'modify';
}

/** The change, as a list that is empty if the two sides are the same. */
export function changeOf(path: string, before: string | undefined, after: string | undefined): Change[] {
  return before === after ? [] : [{ path, before, after }];
}
