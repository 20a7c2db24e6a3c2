// Whether a list meets a need is the guard's answer to the calls that would carry it out.
import { cached, cachedByText } from '../base/collections.ts';
import { INTERPRETERS } from '../policy/command-prefix.ts';
import { covers } from '../policy/covers.ts';
import { isControlFile } from '../policy/files.ts';
import { exampleGuard } from '../policy/query.ts';
import { formatRule, parseRule, type Rule, toolsOf } from '../policy/rules.ts';
import { coversTool, hasTrait, isMcpTool, toolsBeyond } from '../policy/tools.ts';
import { fillPlaceholders, isWellKnownProgram, NEED_NO_RULE, PLACEHOLDER_WORD, rulesToPass } from './command-rules.ts';
import { fullPath } from './references.ts';
import type { CommandNeed, Demand, FileNeed, ToolNeed } from './types.ts';

/** The rules that a need still lacks, and whether that is sure. */
type Shortfall = Pick<Demand, 'rules' | 'certain'>;

/** The guard judges these by the scopes on Bash or Edit, but a fork has them only if they are listed. */
const BORROW_SCOPES = ['Monitor', 'NotebookEdit', 'PowerShell'];
const SCRIPT_NAME = /[\w-]{1,80}\.(?:py|sh|[cm]?js|ts|rb|ps1)\b/;
const MOST_RULES = 6;
/** The input of a call that no scope is likely to cover, for any tool. */
const UNKNOWN_INPUT = { command: '_', file_path: '_', notebook_path: '_', skill: '_', url: 'https://unknown.invalid' };

const guardOf = cached((rules: readonly Rule[]) => exampleGuard(rules, { readsFreely: true }));
/** A text repeats its commands, and a run asks about a skill several times. */
const stepsUnder = cached((rules: readonly Rule[]) =>
  cachedByText((command) => rulesToPass(command, rules, { readsFreely: true, mostSteps: MOST_RULES })),
);

export function hasBare(rules: readonly Rule[], ...tools: string[]): boolean {
  return rules.some(({ tool, scope }) => scope === undefined && tools.includes(tool));
}

/** False for a tool whose every need the list meets, so that no text need be searched for it. */
export function mayLack(rules: readonly Rule[], isForked: boolean): (tool: string) => boolean {
  return (tool) =>
    !hasBare(rules, tool, ...(tool === 'Bash' ? ['PowerShell'] : [])) &&
    (isForked || !(hasTrait(tool, 'free') || hasTrait(tool, 'reads')));
}

/**
 * The need with only the rules that it still lacks, or nothing if the guard would let the skill do it under `rules`.
 * It is certain only if both the need and the lack are.
 */
export function unmetUnder<Found extends Demand>(rules: readonly Rule[], need: Found): Found | undefined {
  const shortfall = mayLack(rules, false)(need.tool) && shortfallOf(need, rules);
  return shortfall ? { ...need, rules: shortfall.rules, certain: need.certain && shortfall.certain } : undefined;
}

/** As `unmetUnder`, for a fork, which also lacks the unlisted tools that the guard would pass. */
export function unmetInFork<Found extends Demand>(rules: readonly Rule[], need: Found): Found | undefined {
  if (need.kind === 'tool' && need.metBy) return shortfallOfTool(need, rules) && need;
  const tools = toolsOf(rules);
  if (BORROW_SCOPES.includes(need.tool) && toolsBeyond(tools, [need.tool]).length > 0) return need;
  const unmet = unmetUnder(rules, need);
  const has = (...any: string[]): boolean => any.some((tool) => tools.includes(tool));
  if (unmet || has(need.tool) || hasTrait(need.tool, 'main-only')) return unmet;

  const doubtful = { ...need, certain: false };
  switch (need.tool) {
    case 'Read':
      // Under a scoped Bash the fork is given Read for its own files.
      if (has('Bash') && need.kind === 'file') return hasBare(rules, 'Bash') ? doubtful : undefined;
      return hasBare(rules, 'Bash') ? undefined : has('Bash') ? doubtful : need;
    case 'Grep':
    case 'Glob':
      return has('Bash', 'Grep', 'Glob') ? undefined : need;
    case 'Bash':
      // The guard passes `ls`, `cat` and `grep`, and the tools for reading can stand in for those.
      return has('PowerShell') ? undefined : need.rules.some((rule) => rule.startsWith('Bash(git')) ? need : doubtful;
    default:
      // Without Edit, a change to a file means writing all of it again.
      return /^(?:Todo|Task)/.test(need.tool) || (need.tool === 'Edit' && has('Write')) ? doubtful : undefined;
  }
}

function shortfallOf(need: Demand, rules: readonly Rule[]): Shortfall | undefined {
  switch (need.kind) {
    case 'command':
      return shortfallOfCommand(need, rules);
    case 'tool':
      return shortfallOfTool(need, rules);
    case 'file':
      return waysToStart(need).some((command) => guardOf(rules)('Bash', { command }).pass) ? undefined : need;
    case 'skill': {
      const isMet = need.name ? guardOf(rules)('Skill', { skill: need.name }).pass : passesSomeCall('Skill', rules);
      return isMet ? undefined : need;
    }
  }
}

function shortfallOfTool(need: Demand<ToolNeed>, rules: readonly Rule[]): Shortfall | undefined {
  const { tool, path, metBy } = need;
  if (metBy) return rules.some((rule) => metBy.test(formatRule(rule))) ? undefined : need;
  if (path && hasBare(rules, 'Bash', 'Write')) return undefined;
  if (!passesSomeCall(tool, rules)) {
    // Edit can make a new file, and an MCP tool may do anything. The guard judges another shell by the scopes on Bash.
    const mayStandIn = (rule: Rule): boolean =>
      path ? isMcpTool(rule.tool) || rule.tool === 'Edit' : hasTrait(tool, 'shell') && rule.tool === 'Bash';
    // Authors mix up `-` and `_` in an MCP tool's name, and nothing shows whether the text or the list has it right.
    const isSpeltOtherwise = (rule: Rule): boolean =>
      coversTool(rule.tool.replaceAll('-', '_'), tool.replaceAll('-', '_'));
    return { rules: need.rules, certain: !rules.some((rule) => mayStandIn(rule) || isSpeltOtherwise(rule)) };
  }
  if (!path) return undefined;
  // A slash at the start may stand for the project.
  const file = fillPlaceholders(path).replace(/\/$/, '/file');
  if ([file, file.replace(/^\/+/, '')].some((file_path) => guardOf(rules)(tool, { file_path }).pass)) return undefined;
  const rule = `Edit(${path.replace(/<[^>]*>|\$?\{+[^}]*\}+|\[[^\]]*\]|\$\w+/g, '*').replace(/\/$/, '/**')})`;
  // Settings, hooks and agents are stopped even where the list has them, which `controlFileWriteOf` reports.
  if (isControlFile(file) && rules.some((listed) => covers(listed, parseRule(rule)))) return undefined;
  return { rules: [rule], certain: /^[\w.-]+\//.test(path) };
}

/** Where the text does not show the call, any scope may be the right one. One on Edit serves every tool that writes. */
function passesSomeCall(tool: string, rules: readonly Rule[]): boolean {
  const isFor = (rule: Rule): boolean => rule.tool === tool || (rule.tool === 'Edit' && hasTrait(tool, 'writes'));
  return rules.some((rule) => isFor(rule) && rule.scope !== undefined) || guardOf(rules)(tool, UNKNOWN_INPUT).pass;
}

function shortfallOfCommand({ sample }: Demand<CommandNeed>, rules: readonly Rule[]): Shortfall | undefined {
  const { steps, passes } = stepsUnder(rules)(sample);
  if (passes && steps.length === 0) return undefined;
  // After a refusal that names no command, the model may well write the rest another way.
  const end = steps.findIndex(({ uncovered }) => !uncovered);
  const named = end === -1 ? steps : steps.slice(0, end);
  const missing = named.map(({ rule }) => rule);
  const certain = named.some(({ uncovered = [] }) => isPlainlyUncovered(uncovered, rules.map(formatRule)));
  const lacksWrite = passes && end === steps.length - 1 && steps[end]?.rule === 'Write';
  if (lacksWrite) return { rules: [...missing, 'Write'], certain: certain || missing.length === 0 };
  return { rules: missing.length === 0 || missing.includes('Bash') ? ['Bash'] : missing, certain };
}

/** A script that comes with the skill, by either path, alone or after an interpreter. */
export function waysToStart({ path }: Pick<FileNeed, 'path'>): string[] {
  const starts = ['', ...[...INTERPRETERS].map((program) => `${program} `)];
  return [fullPath(path), path].flatMap((script) => starts.map((start) => start + script));
}

/** Not so if what fills a placeholder, or the model's spelling of a script's path, may yet match a rule. */
function isPlainlyUncovered(words: string[], rules: string[]): boolean {
  const [program = ''] = words;
  if (NEED_NO_RULE.has(program) || program === 'export' || program === 'unset') return false;
  // A text may say `widget` for the listed `npx @acme/widget`.
  if (!isWellKnownProgram(program) && rules.some((written) => written.includes(`/${program}`))) return false;
  const line = words.join(' ');
  const script = SCRIPT_NAME.exec(words.slice(0, 3).join(' '))?.[0];
  if (script && rules.some((written) => written.includes(script) && !written.includes('{baseDir}'))) return false;
  const fixed = line.split(new RegExp(`${PLACEHOLDER_WORD}|\\$(?!\\{CLAUDE_)`))[0] ?? '';
  return fixed === line || (fixed !== '' && !rules.some((written) => written.startsWith(`Bash(${fixed}`)));
}
