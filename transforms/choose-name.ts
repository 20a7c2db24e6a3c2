import path from 'node:path';
import { declaredString } from '../src/claude/frontmatter.ts';
import { forkTools } from '../src/enforcement/fork/agent-file.ts';
import { candidateNames, describeAgent, withoutPrefix } from '../src/enforcement/fork/names.ts';
import type { Context, Draft } from './draft.ts';

/** Starts the agent of a forked skill, under the name that it has or the first one that is free. */
export function chooseName(draft: Draft, { isTaken }: Context): Draft {
  const { skill, earlier, decision, choice, grants } = draft;
  if (decision.outcome !== 'forked' || choice.useAgent) return draft;
  const description = describeAgent(skill.name);
  const named = (name: string, file: string): Draft => ({
    ...draft,
    agent: { name, path: file, description, tools: forkTools(grants) },
  });

  if (earlier && path.dirname(earlier.agent.path) === skill.place.agentsDir) {
    const current = earlier.isEdited && draft.wasForked ? declaredString(skill, 'agent') : undefined;
    return named(current ? withoutPrefix(current) : path.basename(earlier.agent.path, '.md'), earlier.agent.path);
  }
  const names = candidateNames(skill);
  let name: string = names.next().value;
  while (isTaken(skill, name)) name = names.next().value;
  return named(name, path.join(skill.place.agentsDir, `${name}.md`));
}
