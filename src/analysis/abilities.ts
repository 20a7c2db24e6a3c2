import type { Rule } from '../claude/permissions.ts';
import { canRunAnything } from '../claude/scopes.ts';
import { ALL_MCP_TOOLS, isMcpTool, SHELL_TOOLS } from '../claude/tools.ts';
import { type Access, canUse } from './access.ts';

/** From the narrowest to the widest. The spellings are part of the JSON, as are those of `ABILITIES`. */
export const EXTENTS = ['none', 'scoped', 'any'] as const;
export const ABILITIES = ['read', 'write', 'shell', 'network', 'mcp', 'agents'] as const;

export type Extent = (typeof EXTENTS)[number];
export type Abilities = Record<(typeof ABILITIES)[number], Extent>;

// Well-known commands, at the start of a scope. What any other program does cannot be told from its name.
const WRITES_FILES =
  /^(?:chmod|cp|curl|dd|ln|mkdir|mv|patch|rm|rmdir|rsync|scp|sed|tar|tee|touch|unzip|wget|git (?:add|am|apply|checkout|cherry-pick|clean|clone|commit|fetch|merge|mv|pull|rebase|reset|restore|revert|rm|stash|switch|worktree)|(?:npm|pnpm|yarn|pip3?) (?:add|ci|install))\b/;
const REACHES_NETWORK =
  /^(?:aws|az|curl|dig|gcloud|gh|glab|kubectl|nc|ping|rsync|scp|ssh|wget|git (?:clone|fetch|ls-remote|pull|push)|(?:npm|pnpm|yarn|pip3?) (?:add|ci|install|publish|view))\b/;

/** What the tools amount to. A shell that can run any program can also read, write and reach the network. */
export function abilitiesOf(access: Access): Abilities {
  const rules = access.allowed === 'all' ? [] : access.allowed;
  const extentOf = (tool: string): Extent => {
    if (!canUse(access, tool)) return 'none';
    return rules.some((rule) => rule.tool === tool) && !rules.some(isWhole(tool)) ? 'scoped' : 'any';
  };
  const through = (...tools: string[]): Extent => widest(tools.map(extentOf));
  const shell = through(...SHELL_TOOLS);
  const throughShell = (known: RegExp): Extent => {
    if (shell === 'any' || rules.some(canRunAnything)) return 'any';
    return rules.some(({ tool, scope = '' }) => SHELL_TOOLS.includes(tool) && known.test(scope)) ? 'scoped' : 'none';
  };
  // A scope on Read governs searching too, and Glob shows only the names of files.
  const reading = [extentOf('Read') === 'none' ? extentOf('Grep') : extentOf('Read'), atMostScoped(extentOf('Glob'))];
  return {
    read: widest([...reading, throughShell(/^/)]),
    write: widest([through('Write', 'Edit', 'NotebookEdit'), throughShell(WRITES_FILES)]),
    shell,
    network: widest([through('WebFetch', 'WebSearch'), throughShell(REACHES_NETWORK)]),
    mcp: canUse(access, ALL_MCP_TOOLS) ? 'any' : rules.some(({ tool }) => isMcpTool(tool)) ? 'scoped' : 'none',
    agents: through('Agent', 'Workflow'),
  };
}

export function isWider(extent: Extent, than: Extent): boolean {
  return EXTENTS.indexOf(extent) > EXTENTS.indexOf(than);
}

function isWhole(tool: string): (rule: Rule) => boolean {
  return (rule) => rule.tool === tool && rule.scope === undefined;
}

function widest(extents: readonly Extent[]): Extent {
  return EXTENTS.findLast((extent) => extents.includes(extent)) ?? 'none';
}

function atMostScoped(extent: Extent): Extent {
  return extent === 'any' ? 'scoped' : extent;
}
