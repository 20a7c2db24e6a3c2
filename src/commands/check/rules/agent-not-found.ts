import { BUILT_IN_AGENTS } from '../../../claude/agents.ts';
import { declaredName, isInReach } from '../../../claude/routing.ts';
import { didYouMean } from '../../../text/nearest.ts';
import { isDeclaredExternal, type RuleContext, shown } from '../support/context.ts';
import { AGENT, agentWith, SKILL, skillWith } from '../support/example.ts';
import { consequenceFor } from '../support/exposure.ts';
import { namesakesOf, nearestAgent, pluginNamesakesOf, routingTo } from '../support/lookalikes.ts';
import type { CheckRule, Problem } from '../support/rule.ts';
import { at, type Sandbox } from '../support/sandbox.ts';

export const agentNotFound: CheckRule = {
  id: 'agent-not-found',
  summary: 'No agent answers to the name',
  details: `An agent is found by its \`name\`, letter case included, and not by its file. This is an error even behind a
backstop, as the sandbox itself is gone. Declare an agent that lives elsewhere under
[\`external-agents\`](#configuration). \`--fix\` corrects the letter case, or a file's name given for the agent's; it does
not guess at a slip.`,
  severity: 'error',
  example: { files: { [SKILL]: skillWith('context: fork', 'agent: raeder'), [AGENT]: agentWith('tools: Read') } },
  *skill(sandbox, survey) {
    const { skill, forks, agent, agentName: name } = sandbox;
    if (!forks || agent || !name || BUILT_IN_AGENTS.includes(name) || isDeclaredExternal(survey, skill, name)) return;
    if (pluginNamesakesOf(skill, name, survey).length > 0) return;
    const consequence = name.includes(':') ? `does not run, or ${consequenceFor(sandbox)}` : consequenceFor(sandbox);
    yield {
      ...at(sandbox, 'agent'),
      message: `No agent is named "${name}", so this skill ${consequence}.`,
      ...remedy(sandbox, name, survey),
    };
  },
};

function remedy(sandbox: Sandbox, name: string, survey: RuleContext): Pick<Problem, 'help' | 'fix'> {
  const { skill, draft } = sandbox;
  const namesakes = namesakesOf(name, survey);
  const reachable = namesakes.filter((agent) => isInReach(agent, skill.place, skill.loadedAt));
  const [elsewhere] = namesakes;
  const lookalike =
    reachable[0] ??
    draft.earlier?.agent ??
    (draft.wasForked || elsewhere ? undefined : nearestAgent(skill, name, survey));
  if (lookalike) {
    // Another plugin's agent, or another prefix, may be meant.
    const isCertain = reachable.length === 1 && lookalike.plugin === skill.place.plugin && lookalike.kind !== 'user';
    const hasOtherPrefix =
      name.includes(':') && !name.toLowerCase().startsWith(`${lookalike.plugin?.name}:`.toLowerCase());
    return {
      help: `Did you mean "${declaredName(lookalike)}" (${shown(survey, lookalike)})?`,
      fix: isCertain && !hasOtherPrefix ? routingTo(skill, lookalike) : undefined,
    };
  }
  if (elsewhere)
    return { help: `This skill does not load agents from where ${shown(survey, elsewhere)} lies. Move it.` };
  if (draft.wasForked) return { help: 'Restore the generated agent, or run "skill-migrate" to make it again.' };
  const help = 'Create the agent or, if it lives elsewhere, list it under "external-agents" in the config.';
  return { help: help + didYouMean(name, BUILT_IN_AGENTS) };
}
