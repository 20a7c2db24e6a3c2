/** What is true of a tool. One that has no trait only reads or keeps notes, and needs a rule. */
export type Trait =
  /** It talks to the user, keeps plans and to-dos, loads tools or hands a result back. The guard always passes it. */
  | 'free'
  /** It changes something or reaches out. A called skill acts only through other tools. */
  | 'acts'
  /** It acts only on the session's own tasks and worktree, or on what the user has at claude.ai. */
  | 'minor'
  /** It acts, but is newer than the deny list's format and offered only in some of Claude's apps. No deny list names it. */
  | 'undenied'
  /** The guard enforces a scope on it. */
  | 'scoped'
  /** A fork never gets it, whatever its agent lists. */
  | 'main-only'
  /** A fork that lists it is sure to get it. The others depend on the model and the set-up. */
  | 'always-offered'
  /** The client adds it by itself, so it has no place in a list. */
  | 'internal'
  /** Its work goes on after the call, and would end with a fork. */
  | 'outlives'
  | 'reads'
  | 'writes'
  | 'shell'
  | 'network'
  | 'starts-agents';

const each = (names: string, traits: Trait[]) => Object.fromEntries(names.split(' ').map((name) => [name, traits]));

/** A stored deny list names them in this order. */
const TOOLS = new Map<string, Trait[]>(
  Object.entries({
    Agent: ['acts', 'starts-agents', 'scoped', 'always-offered'],
    Artifact: ['acts'],
    AskUserQuestion: ['free', 'main-only'],
    Bash: ['acts', 'shell', 'scoped', 'always-offered'],
    CronCreate: ['acts', 'outlives'],
    CronDelete: ['acts', 'minor'],
    CronList: [],
    Edit: ['acts', 'writes', 'scoped', 'always-offered'],
    EndConversation: ['main-only'],
    EnterPlanMode: ['free', 'main-only'],
    EnterWorktree: ['acts', 'outlives'],
    ExitPlanMode: ['free', 'main-only'],
    ExitWorktree: ['acts', 'minor'],
    Glob: ['reads', 'scoped', 'always-offered'],
    Grep: ['reads', 'scoped', 'always-offered'],
    LSP: [],
    ListAgents: [],
    ListMcpResourcesTool: [],
    McpTaskCheck: [],
    Monitor: ['acts', 'shell', 'scoped', 'outlives'],
    NotebookEdit: ['acts', 'writes', 'scoped', 'always-offered'],
    OfferChromeSetup: [],
    PowerShell: ['acts', 'shell', 'scoped'],
    Projects: ['acts', 'minor'],
    ProposeGoal: [],
    ProposeSkills: [],
    PushNotification: ['acts', 'minor'],
    Read: ['reads', 'scoped', 'always-offered'],
    ReadMcpResourceDirTool: [],
    ReadMcpResourceTool: [],
    ReadNotifications: [],
    RefreshMcpTools: [],
    RemoteTrigger: ['acts'],
    ReportFindings: ['free'],
    ScheduleWakeup: ['acts', 'minor', 'main-only'],
    SendFeedback: ['acts', 'minor'],
    SendMessage: ['acts'],
    SendUserFile: ['acts', 'minor'],
    ShareOnboardingGuide: ['acts', 'minor'],
    ShowOnboardingRolePicker: [],
    Skill: ['scoped', 'always-offered'],
    StructuredOutput: ['free', 'internal'],
    SubagentHandback: ['free'],
    TaskCreate: ['free'],
    TaskGet: ['free'],
    TaskList: ['free'],
    TaskOutput: ['free', 'internal'],
    TaskStop: ['acts', 'minor'],
    TaskUpdate: ['free'],
    TodoWrite: ['free'],
    ToolSearch: ['free'],
    WaitForMcpServers: ['free', 'main-only'],
    WebFetch: ['acts', 'network', 'scoped', 'always-offered'],
    WebSearch: ['acts', 'network', 'always-offered'],
    Workflow: ['acts', 'starts-agents', 'main-only'],
    Write: ['acts', 'writes', 'scoped', 'always-offered'],
    SendUserMessage: ['free'],
    ...each('ArtifactCheck GetGoal GetTask ListConnectors ListPlugins ListSkills PauseGoal SetGoal propose_skills', []),
    ...each(
      'MarkChapter McpEvents SearchMcpRegistry SearchPlugins SearchSkills SuggestSkills memory_list memory_read',
      [],
    ),
    ...each(
      'ArtifactComments ArtifactData ClaudeDesign CodeHost DesignSync PublishPlugin SavePlugin SendFile memory_write',
      ['acts', 'undenied'],
    ),
  } satisfies Record<string, Trait[]>),
);

export function hasTrait(tool: string, trait: Trait): boolean {
  return TOOLS.get(tool)?.includes(trait) ?? false;
}

export function toolsWith(trait: Trait): string[] {
  return [...TOOLS.keys()].filter((tool) => hasTrait(tool, trait));
}

export const ACTING_TOOLS = toolsWith('acts').filter((tool) => !hasTrait(tool, 'undenied'));
export const MINOR_TOOLS = toolsWith('minor');
export const SHELL_TOOLS = toolsWith('shell');
export const MAIN_CONVERSATION_TOOLS = toolsWith('main-only');
export const KNOWN_TOOLS: ReadonlySet<string> = new Set(
  [...TOOLS.keys()].filter((tool) => !hasTrait(tool, 'internal')),
);

/** Old names that Claude Code still takes for today's. */
export const TOOL_ALIASES: ReadonlyMap<string, string> = new Map([
  ['Task', 'Agent'],
  ['KillShell', 'TaskStop'],
]);

/** Names that Claude Code drops, each with the tool that took over its job, if one did. */
export const RETIRED_TOOLS: ReadonlyMap<string, string | undefined> = new Map([
  ['MultiEdit', 'Edit'],
  ['LS', 'Glob'],
  ['NotebookRead', 'Read'],
  ['SlashCommand', 'Skill'],
  ['BashOutput', undefined],
  ['TodoRead', undefined],
]);

/** Each tool that a scope on another brings with it. The guard keeps it to that purpose. */
export const IMPLIED_BY_SCOPE: ReadonlyMap<string, string> = new Map([
  // Claude Code saves long output to a file, and the guard passes only that and the skill's own files.
  ['Bash', 'Read'],
  // `Edit(docs/**)` also approves Write within `docs`.
  ['Edit', 'Write'],
]);

/** A rule on Bash also covers PowerShell, which takes its place on Windows. A denial or an agent's `tools` does not. */
export function withPowerShell(tools: readonly string[]): string[] {
  return tools.flatMap((tool) => (tool === 'Bash' && !tools.includes('PowerShell') ? [tool, 'PowerShell'] : tool));
}

/** What the Agent tool starts when it is given no type, and what a fork runs in when its agent is unnamed or missing. */
export const DEFAULT_AGENT = 'general-purpose';

export const ALL_MCP_TOOLS = 'mcp__*';

export function isMcpTool(name: string): boolean {
  return name.startsWith('mcp__');
}

/** An agent's `tools` takes one MCP tool or one whole server. Any other pattern grants nothing. */
export function isGrantableMcpTool(name: string): boolean {
  return /^mcp__[\w.-]+(__\*)?$/.test(name);
}

/**
 * Whether the entry `grant` of a list covers `tool`, which may itself be a whole MCP server or a pattern.
 * A `*` counts alone and among MCP tools. `Web*` covers nothing, just as it approves nothing in Claude Code.
 */
export function coversTool(grant: string, tool: string): boolean {
  if (grant === tool || grant === '*') return true;
  if (!isMcpTool(grant)) return false;
  const isServer = isMcpTool(tool) && tool.split('__').length === 2;
  return wildcardMatches(grant, tool) || wildcardMatches(`${grant}__*`, tool) || (isServer && grant === `${tool}__*`);
}

/** The entries of `tools` that no entry of `grants` covers. */
export function toolsBeyond(grants: readonly string[], tools: readonly string[]): string[] {
  return tools.filter((tool) => !grants.some((grant) => coversTool(grant, tool)));
}

/** Whether a fork gets the tool when its agent lists it. */
export function reachesFork(tool: string, permissionMode?: unknown): boolean {
  if (tool === 'ExitPlanMode') return permissionMode === 'plan';
  return isGrantableMcpTool(tool) || (KNOWN_TOOLS.has(tool) && !hasTrait(tool, 'main-only'));
}

/** Whether the tool changes something or reaches out. */
export function acts(tool: string): boolean {
  return hasTrait(tool, 'acts') || isMcpTool(tool);
}

export function isMinorTool(tool: string): boolean {
  return hasTrait(tool, 'minor');
}

/** Scans instead of building a regular expression, which would backtrack on a long command. */
export function wildcardMatches(pattern: string, text: string): boolean {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return text === pattern;
  if (!text.startsWith(first)) return false;

  let position = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.slice(position).endsWith(last);
}
