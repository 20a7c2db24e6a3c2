/** Something that the copy cannot have as the original does, and that may decide whether a sandbox works. */
export interface Omission {
  kind: /** A guard, or a hook that starts one, that no release wrote. */
    | 'unknown-guard'
    /** A PermissionRequest hook, which can answer a prompt in the user's place. */
    | 'prompt-hook'
    /** A variable that changes how hooks are started. */
    | 'hook-variable'
    /** A path that leaves its plugin. */
    | 'outside-path'
    /** Frontmatter whose hooks or servers could not be replaced by stand-ins. */
    | 'frontmatter';
  /** The keys that lead to it in its file. */
  at: JsonPath;
}

export type JsonPath = (string | number)[];

/** A file's harmless text, and what was lost on the way. */
export interface Inert {
  text: string;
  omissions: Omission[];
}
