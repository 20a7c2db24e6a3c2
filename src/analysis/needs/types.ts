/** The place in a skill's text that shows something. */
export interface Evidence {
  line: number;
  quote: string;
  /** False where the text may only mention it: in an example, a table, or a step that is optional. */
  certain: boolean;
}

interface Grantable extends Evidence {
  tool: string;
  /** The narrowest permission rules that together would meet it. */
  rules: string[];
}

/** A tool that the text names ("the Edit tool"), or an action that takes one ("save the report"). */
export interface ToolNeed extends Grantable {
  kind: 'tool';
  /** Another tool may carry out an `action`, as bare Bash can save a file. */
  source: 'name' | 'action';
  /** The file that it is to write or edit, if the text names one. */
  path?: string;
}

export interface CommandNeed extends Grantable {
  kind: 'command';
  /** From `prose`, the command is our own for what is asked: `git switch -c` for "create a branch". */
  source: 'fence' | 'inline' | 'prose';
  /** One whole statement as written, which may be a pipeline or a loop. */
  command: string;
  /** The same with a plain word for each placeholder, such as `<file>` or `$ARGUMENTS`, so that a shell can read it. */
  sample: string;
  /** Other commands that do what the prose asks. */
  alternatives?: string[];
  /** A tool that does it with no command, as WebFetch can show a pull request. */
  standIn?: string;
}

/** A file that comes with the skill. */
export interface FileNeed extends Grantable {
  kind: 'file';
  use: 'read' | 'run';
  /** From the skill's folder, unless it begins with `${CLAUDE_PLUGIN_ROOT}`. */
  path: string;
}

export interface SkillNeed extends Grantable {
  kind: 'skill';
  /** As written, without the slash. Absent where the skill is picked at run time. */
  name?: string;
}

/** What no rule can give a fork: the user's reply, the conversation so far, or a process that outlives the skill. */
export interface SessionNeed extends Evidence {
  kind: 'user' | 'conversation' | 'process';
}

export type GrantableNeed = ToolNeed | CommandNeed | FileNeed | SkillNeed;

export type Need = GrantableNeed | SessionNeed;
