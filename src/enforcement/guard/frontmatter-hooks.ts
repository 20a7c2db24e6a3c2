import { isDeepStrictEqual } from 'node:util';
import { hookGroups } from '../../claude/hooks.ts';
import { type AgentTerms, agentPolicyLine } from '../../runtime/policy/agent.ts';
import { flowGroups, ownCommand, ownHooks } from '../../runtime/policy/own-hook.ts';
import { isRecord } from '../../text/yaml.ts';
import { agentCommand, namesGuard } from './commands.ts';
import { RELEASED_MATCHER, releasedAgentCommand } from './format-1.ts';

/** What the line in a project skill's frontmatter does not do when Claude Code starts below the project's root. */
export const SUBFOLDER_LIMITS = [
  /** It does not fire in agents, so neither `children: list` nor a fork to the author's agent is bound. */
  'children',
  /** If a subagent invokes the skill, it binds the main conversation for that turn, and not the subagent. */
  'subagent',
  /** It exists only once the skill has started: nobody is asked first, and unaccepted `!` lines and hooks run. */
  'start',
  /** It is gone after `--resume`. */
  'resume',
  /** It cannot tell a typed guide from one that Claude loads, so a guide gets no line. */
  'guide',
] as const;

/**
 * The line for a project's skill or command that has no `hooks:`, is not forked, is no guide and may be edited.
 * `file` starts from `.claude`. There is none for a command whose path cannot go into a shell command.
 * In frontmatter that is not strict YAML, Claude Code turns the value of every unquoted key into text.
 */
export function skillHookLine(file: string, isStrictYaml: boolean): string | undefined {
  const commandFile = commandFileOf(file);
  if (commandFile !== undefined && !/^[\w./-]+\.md$/.test(commandFile)) return undefined;
  return `${isStrictYaml ? 'hooks' : '"hooks"'}: ${ownHooks(commandFile)}`;
}

/** Judges the parsed `hooks` of a skill. Only when `intact` are they ours alone, so that the key may be removed. */
export function findSkillHook(hooks: unknown, file: string): 'missing' | 'intact' | 'edited' {
  const groups = groupsFor(ownCommand(commandFileOf(file)));
  if (isDeepStrictEqual(hooks, { PreToolUse: groups, UserPromptSubmit: groups, Stop: groups })) return 'intact';
  return namesGuard(JSON.stringify(hooks)) ? 'edited' : 'missing';
}

/** The last lines of a guarded agent's frontmatter. A plugin's agent gets no hook, which would never fire there. */
export function agentGuardLines(name: string, terms: AgentTerms, isInPlugin: boolean): string[] {
  const hook = ['# prettier-ignore', `hooks: {PreToolUse: ${flowGroups(agentCommand(name))}}`];
  return [...(isInPlugin ? [] : hook), agentPolicyLine(terms)];
}

/** Judges the parsed `hooks` of an agent, which may hold others beside ours. `released` is as 0.1.0 wrote it. */
export function findAgentHook(hooks: unknown, name: string): 'missing' | 'intact' | 'released' | 'edited' {
  const released = { type: 'command', command: releasedAgentCommand(name), onFailure: 'block' };
  const has = (matchers: unknown[], wanted: unknown): boolean =>
    hookGroups(hooks, 'PreToolUse').some(
      (group) => matchers.includes(group.matcher) && group.hooks.some((hook) => isDeepStrictEqual(hook, wanted)),
    );
  if (has([undefined, '', '*'], { type: 'command', command: agentCommand(name) })) return 'intact';
  if (has([RELEASED_MATCHER], released)) return 'released';
  return isRecord(hooks) && namesGuard(JSON.stringify(hooks)) ? 'edited' : 'missing';
}

const commandFileOf = (file: string): string | undefined => (file.startsWith('commands/') ? file : undefined);
const groupsFor = (command: string): unknown => [{ hooks: [{ type: 'command', command }] }];
