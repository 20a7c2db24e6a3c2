import { grantedTools } from '../../../claude/agents.ts';
import { firesFor } from '../../../claude/hooks.ts';
import { formatRule, parseRules, type Rule, toolsOf } from '../../../claude/permissions.ts';
import { isGuardable, rulesBeyond } from '../../../claude/scopes.ts';
import type { Agent } from '../../../claude/types.ts';
import { mentionsGuard } from '../../../enforcement/guard/hooks.ts';
import { whyNoGuard } from '../../../enforcement/guard/readiness.ts';
import { listed } from '../../../text/words.ts';
import { affected, inAgent } from '../support/agent-in-use.ts';
import { type RuleContext, shown } from '../support/context.ts';
import { forked } from '../support/example.ts';
import { isDenyListed } from '../support/exposure.ts';
import { firingHooks, guardingOf, hooksOfPlace } from '../support/guarding.ts';
import { valuesOfAgent } from '../support/intended.ts';
import { regeneration } from '../support/regeneration.ts';
import type { CheckRule, Problem } from '../support/rule.ts';
import { at, type Sandbox } from '../support/sandbox.ts';

type Wording = Pick<Problem, 'severity' | 'message' | 'help'>;

export const scopeUnenforced: CheckRule = {
  id: 'scope-unenforced',
  summary: 'A scope such as `Bash(git diff:*)` grants the whole tool',
  details: `Only a PreToolUse hook, such as the guard, enforces a scope. It is a warning where the migration leaves a
scope open: behind a deny list, with \`--no-guard\`, or where no guard can be installed. A hook of your own cannot be
judged without running it: one in the agent's frontmatter makes this advice, one in the settings a warning.`,
  severity: 'error',
  example: { files: forked(['tools: Read, Bash(git diff:*)']) },
  *skill(sandbox, survey) {
    const { list = [], agent, agentName, tools, isMigrated } = sandbox;
    const scoped = list.filter(({ tool, scope }) => scope !== undefined && (tools?.includes(tool) ?? true));
    if (scoped.length === 0) return;
    if (!agent || !tools) {
      // A migrated skill that has lost the way to its agent is reported for that.
      if (isDenyListed(sandbox) && !(isMigrated && agentName)) yield behindDenyList(sandbox, scoped);
      return;
    }
    const { policy, policyLine } = guardingOf(agent, survey);
    const wider = rulesBeyond(list, parseRules(policy?.allow)).filter(({ tool }) => toolsOf(scoped).includes(tool));
    if (policyLine && wider.length > 0) {
      yield {
        file: agent,
        line: policyLine,
        message: `The guard lets /${sandbox.skill.id} use ${named(wider)}, which its "allowed-tools" does not list.`,
        help: 'Narrow the policy on this line, or delete the agent and run "skill-migrate".',
        fix: regeneration(sandbox, survey),
      };
    }
    const ofAgent = toolsOf(scopesOf(agent));
    const open = scoped.filter((rule) => !ofAgent.includes(rule.tool) && !(policyLine && isGuardable(rule)));
    if (open.length === 0) return;
    const wording = byChoice(sandbox, open) ?? byHooks(agent, open, 'this skill', survey);
    const fix = wording.severity === 'error' ? regeneration(sandbox, survey) : undefined;
    yield { ...at(sandbox, 'allowed-tools'), ...wording, fix };
  },
  *agent(subject, survey) {
    const { agent, users, values } = subject;
    const scoped = scopesOf(agent);
    if (scoped.length === 0) return;
    const usable = users.length > 0 ? users.flatMap(({ tools = [] }) => tools) : grantedTools(values);
    const policy = parseRules(guardingOf(agent, survey).policy?.allow ?? toolsOf(scoped));
    const unbound = toolsOf(rulesBeyond(scoped, policy));
    const open = scoped.filter(({ tool }) => usable.includes(tool) && unbound.includes(tool));
    if (open.length > 0) yield { ...inAgent(agent, 'tools'), ...byHooks(agent, open, affected(subject), survey) };
  },
};

function scopesOf(agent: Agent): Rule[] {
  return parseRules(valuesOfAgent(agent).tools).filter(({ scope }) => scope !== undefined);
}

function named(rules: readonly Rule[]): string {
  const shownRules = rules.slice(0, 3).map(formatRule);
  return listed(rules.length > 3 ? [...shownRules, `${rules.length - 3} more`] : shownRules);
}

function behindDenyList(sandbox: Sandbox, open: Rule[]): Problem {
  return {
    ...at(sandbox, 'allowed-tools'),
    severity: sandbox.isMigrated ? 'error' : 'warning',
    message: `A deny list knows no scopes, so ${named(open)} grants all of ${listed(toolsOf(open))}.`,
    help: 'Only a forked skill can have the guard: "skill-migrate --strategy fork".',
  };
}

function byChoice({ skill, draft }: Sandbox, open: Rule[]): Wording | undefined {
  const isTurnedOff = draft.choice.guard === false || draft.earlier?.stamp.unguarded;
  const obstacle = open.some(isGuardable)
    ? draft.wasForked && whyNoGuard(skill.place)
    : 'the guard knows no such scope';
  const cause = isTurnedOff ? 'the guard is turned off' : obstacle;
  if (!cause) return undefined;
  return {
    severity: 'warning',
    message: `This skill gets all of ${listed(toolsOf(open))}, not just ${named(open)}, as ${cause}.`,
    help: open.some(isGuardable) ? 'Run "skill-migrate" again once it can install the guard.' : 'List the bare tool.',
  };
}

function byHooks(agent: Agent, open: Rule[], who: string, survey: RuleContext): Wording {
  const { place } = guardingOf(agent, survey);
  const own = firingHooks(agent).filter((group) => !mentionsGuard(group));
  const shared = place ? hooksOfPlace(place).others : [];
  const unhooked = open.filter(({ tool }) => !own.some((group) => firesFor(group, tool)));
  const bare = unhooked.filter(({ tool }) => !shared.some((group) => firesFor(group, tool)));
  if (bare.length > 0) {
    return {
      severity: 'error',
      message: `Nothing enforces ${named(bare)}, so ${who} gets all of ${listed(toolsOf(bare))}.`,
      help: 'Put the scopes in the skill\'s "allowed-tools", remove its "agent", and run "skill-migrate" for the guard.',
    };
  }
  const where =
    unhooked.length > 0 && place?.hookSettings ? shown(survey, place.hookSettings) : "the agent's frontmatter";
  return {
    severity: unhooked.length > 0 ? 'warning' : 'info',
    message: `Only a hook in ${where} can enforce ${named(open)}, and what it lets through is unknown.`,
    help: '"skill-migrate verify" tries a call outside the scope.',
  };
}
