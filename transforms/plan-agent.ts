import path from 'node:path';
import { forkTools } from '../src/claude/agents.ts';
import { declaredString, lineOf } from '../src/claude/frontmatter.ts';
import { withoutPrefix } from '../src/claude/routing.ts';
import { type Declaration, impliedToolsOf } from '../src/model/declaration.ts';
import { carriedHooks } from '../src/model/mechanisms/fork.ts';
import { candidateNames, describeAgent } from '../src/model/mechanisms/generated-agent.ts';
import { type Context, type Draft, withNote } from './draft.ts';

/** Gives a forked skill its agent, under the name that it has or the first one that is free. */
export function planAgent(draft: Draft, context: Context): Draft {
  const { declared, decision } = draft;
  if (decision.outcome !== 'forked' || declared.choice.useAgent) return draft;
  const { name, file } = nameOf(declared, context);
  const { skill, grants } = declared;
  const [tools, model] = [[...forkTools(grants), ...impliedToolsOf(declared)], agentModelOf(declared)];
  const spec = { name, description: describeAgent(skill.name), tools, model, hooks: carriedHooks(skill) };
  const planned = { ...draft, planned: { spec, path: file } };
  const message = 'If its old agent had a model or "outside: refuse" from a flag, give that again.';
  const wasLost = declared.wasForked && !declared.agent && !declared.earlier;
  return wasLost ? withNote(planned, 'agent-regenerated', lineOf(skill, 'agent'), message) : planned;
}

function nameOf({ skill, earlier, wasForked }: Declaration, context: Context): { name: string; file: string } {
  if (earlier && path.dirname(earlier.agent.path) === skill.place.agentsDir) {
    const file = earlier.agent.path;
    const current = earlier.isEdited && wasForked ? declaredString(skill, 'agent') : undefined;
    return { name: withoutPrefix(current ?? '') || path.basename(file, '.md'), file };
  }
  const names = candidateNames(skill);
  let name: string = names.next().value;
  while (context.names.isTaken(skill.place, name)) name = names.next().value;
  return { name, file: path.join(skill.place.agentsDir, `${name}.md`) };
}

/** The `model` for a skill's generated agent. The skill's own beats it, even `inherit`, so then none is added. */
function agentModelOf({ skill, choice, earlier }: Declaration): string | undefined {
  const present = earlier && declaredString(earlier.agent, 'model');
  const wanted = choice.model ?? present;
  return wanted === present || !declaredString(skill, 'model') ? wanted : undefined;
}
