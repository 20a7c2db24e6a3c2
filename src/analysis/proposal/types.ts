/** A place in a skill's text. */
export interface Passage {
  line: number;
  quote: string;
}

/** Why a rule is proposed. `default` is for the reading tools, with which every new limit begins. */
export type RuleEvidence = { rule: string } & (
  | ({ source: 'text' } & Passage)
  | { source: 'history'; calls: number }
  | { source: 'default' }
);

/** Why no set of scopes can take the place of Bash. */
export type OpenWork =
  | ({ kind: 'free-form' | 'unnamed' | 'steps-elsewhere' | 'unchecked' } & Passage)
  | ({ kind: 'runs-anything'; rule: string } & Passage)
  | { kind: 'too-many'; scopes: number }
  | { kind: 'unnamed-in-history'; calls: number }
  | { kind: 'no-commands' };

/** What a skill did in the user's transcripts. It holds no argument of any call. */
export interface Usage {
  runs: number;
  /** The number of calls, by tool. */
  tools: Map<string, number>;
  /** The rules that its list lacks for those calls, bare Bash aside, with the number of calls for each. */
  rules: Map<string, number>;
  /** Commands that no scope could allow without quoting an argument or allowing any code. */
  unnamedCommands: number;
}

/** What is known about a skill beyond its text. */
export interface Circumstances {
  /** Absent if no run was seen. */
  usage?: Usage;
  /** Whether a file is at this path in the skill's folder. */
  isBundled?(path: string): boolean;
  /** The rules are for `sandbox`, under which fewer commands pass without one. */
  isConfined?: boolean;
}
