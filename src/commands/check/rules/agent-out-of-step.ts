import { isDeepStrictEqual } from 'node:util';
import { valuesOfAgent } from '../../../claude/keys.ts';
import { clientEntries } from '../../../claude/permissions.ts';
import { parsePolicy } from '../../../runtime/core/policy.ts';
import { listed } from '../../../text/words.ts';
import { SKILL, skillWith } from '../support/example.ts';
import { currentSpec, regeneration } from '../support/regeneration.ts';
import { at, type CheckRule, shown } from '../support/rule.ts';

export const agentOutOfStep: CheckRule = {
  id: 'agent-out-of-step',
  summary: 'A skill has changed since its agent was generated',
  details: `\`--fix\` generates the agent again if it then grants nothing new. To widen it, run \`skill-migrate\`. An agent
that was edited is judged like a hand-written one.`,
  severity: 'warning',
  example: {
    files: { [SKILL]: skillWith('allowed-tools: Read') },
    afterMigration: { [SKILL]: ['Read', 'Read, Grep'] },
    passing: 'migrated',
  },
  *skill(declared, workspace) {
    const { agent } = declared;
    const wanted = currentSpec(declared);
    if (!agent || !wanted) return;
    const values = valuesOfAgent(agent);
    const policy = parsePolicy(agent.text);
    const differences = [
      !haveSameEntries(clientEntries(values.tools), wanted.tools) && 'tools',
      !haveSameEntries(policy?.allow, wanted.policy?.allow) && 'scopes',
      policy && wanted.policy && policy.skillDir !== wanted.policy.skillDir && 'folder',
      (policy !== undefined) === (wanted.policy !== undefined) &&
        !isDeepStrictEqual(values.hooks, wanted.hooks) &&
        'hooks',
      values.model !== wanted.model && 'model',
    ].filter((difference) => typeof difference === 'string');
    if (differences.length === 0) return;
    yield {
      ...at(declared, 'allowed-tools'),
      message: `This skill runs with the ${listed(differences)} that it had when ${shown(workspace, agent)} was generated.`,
      help: 'Run "skill-migrate".',
      fix: regeneration(declared),
    };
  },
};

function haveSameEntries(a: string[] = [], b: string[] = []): boolean {
  return isDeepStrictEqual(a.toSorted(), b.toSorted());
}
