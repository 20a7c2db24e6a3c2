import { hasOwnPowers } from '../claude/agents.ts';
import { denyListKey } from '../claude/keys.ts';
import { clientEntries, formatRule, parseRules, type Rule } from '../claude/permissions.ts';
import { rulesBeyond } from '../claude/scopes.ts';
import type { Skill } from '../claude/types.ts';
import { policiesOf } from '../enforcement/guard/of-skill.ts';
import type { Change } from '../text/change.ts';
import { clipped, listed } from '../text/words.ts';
import { withChanges } from '../workspace/with-changes.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { canUse, gainedRules } from './access.ts';
import { type Analysis, analyse } from './analyse.ts';
import { lostGates } from './gates.ts';
import { loosenedTerms } from './loosened-terms.ts';

/** One way in which a change lets a skill do more. The kinds are part of the JSON. */
export interface Widening {
  kind: 'tools' | 'children' | 'approvals' | 'agent-powers' | 'hook' | 'terms';
  /** The skill's file. */
  path: string;
  name: string;
  /** What it gains, where that is a list of rules. `*` is every tool that nothing denies. */
  rules: string[];
  message: string;
}

const MOST_NAMED = 6;

/** All that any skill can do once the changes are written, and cannot do now. `result` saves applying them again. */
export function wideningOf(workspace: Workspace, changes: readonly Change[], result?: Workspace): Widening[] {
  if (changes.length === 0) return [];
  const after = result ?? withChanges(workspace, changes);
  const skills = new Map(after.skills.map((skill) => [skill.path, skill]));
  return workspace.skills.flatMap((was) => {
    const is = skills.get(was.path);
    return is && mayGain(was, is) ? gainsOf(analyse(was, workspace), analyse(is, after)) : [];
  });
}

/** A first migration meets thousands of skills that nothing restricts, and leaves their approvals as they are. */
function mayGain(was: Skill, is: Skill): boolean {
  const [before = {}, after = {}] = [was, is].map(({ frontmatter }) => frontmatter.read.newest);
  const isBound = ['context', 'hooks', denyListKey(was)].some((key) => key in before);
  const hasGuard = policiesOf(was.place).has(was.id) || was.place.installation !== undefined;
  return isBound || hasGuard || String(before['allowed-tools']) !== String(after['allowed-tools']);
}

export function gainsOf(before: Analysis, after: Analysis): Widening[] {
  const { path, name } = after.declared.skill;
  const gain = (kind: Widening['kind'], message: string, rules: string[] = []): Widening => ({
    kind,
    path,
    name,
    rules,
    message,
  });
  const named = (kind: Widening['kind'], subject: string, rules: string[]): Widening[] =>
    rules.length > 0 ? [gain(kind, `${subject} ${describeRules(rules)}.`, rules)] : [];

  const tools = gainedRules(before.access, after.access);
  const approvals = rulesBeyond(approvalsOf(before), approvalsOf(after)).filter(({ tool }) =>
    canUse(after.access, tool),
  );
  const hasNewPowers = hasOwnPowers(after.fork?.values) && !hasOwnPowers(before.fork?.values);
  return [
    ...named('tools', 'It can now use', tools),
    ...named(
      'children',
      'The agents that it starts can now use',
      tools.includes('*') ? [] : gainedRules(before.children, after.children),
    ),
    ...named('approvals', 'Claude Code no longer asks before it uses', approvals.map(formatRule)),
    ...(hasNewPowers ? [gain('agent-powers', 'Its agent has a permission mode or MCP servers of its own.')] : []),
    ...(tools.includes('*') ? [] : loosenedTerms(before, after)).map((message) => gain('terms', message)),
    ...lostGates(before, after).map(({ hook, holdsWhenTrusted }) => {
      const where = holdsWhenTrusted ? ' in an untrusted folder, as in CI' : '';
      const shown = clipped(String(hook.command ?? hook.url ?? hook.prompt ?? hook.tool), 60);
      return gain('hook', `The hook "${shown}" no longer checks its calls${where}.`);
    }),
  ];
}

function approvalsOf({ declared: { skill } }: Analysis): Rule[] {
  return parseRules(clientEntries(skill.frontmatter.read.newest?.['allowed-tools']));
}

function describeRules(rules: readonly string[]): string {
  if (rules.includes('*')) return 'every tool that no deny list takes away';
  const more = rules.length - MOST_NAMED;
  return listed(more > 1 ? [...rules.slice(0, MOST_NAMED), `${more} more`] : rules);
}
