import fs from 'node:fs';
import { UsageError } from '../../base/errors.ts';
import { modelProblem } from '../../claude/models.ts';
import type { Skill } from '../../claude/types.ts';
import { exitCode, present, type WriteFlags } from '../../cli/present.ts';
import { viewOf } from '../../cli/terminal.ts';
import { didYouMean } from '../../text/nearest.ts';
import { relativePath } from '../../text/paths.ts';
import { isTargeted, locate, readWorkspace, type Workspace } from '../../workspace/workspace.ts';
import { resolveTools, type ToolFlags } from '../tool-choice/questions.ts';
import { type Confinement, planConfinement } from './plan-confinement.ts';
import { renderConfinement } from './report.ts';

interface SandboxFlags extends ToolFlags, WriteFlags {
  skills: string[];
  agent?: string;
  model?: string;
  stripCommands?: boolean;
  user?: boolean;
}

export async function run(flags: SandboxFlags): Promise<number> {
  const problem = flags.model === undefined ? undefined : modelProblem(flags.model);
  if (problem) throw new UsageError(problem);
  const { workspace, skills } = findSkills(flags);
  const { plan, confined } = planConfinement(workspace, skills, {
    to: await targetOf(flags),
    stripCommands: flags.stripCommands,
  });
  const summary = renderConfinement(plan, confined, viewOf(process.stderr));
  const details = new Map(
    confined.map(({ path, askedFor, outside, isConfined }) => [path, { askedFor, outside, confined: isConfined }]),
  );
  const detailed = { ...plan, skills: plan.skills.map((skill) => ({ ...skill, ...details.get(skill.path) })) };
  const ending = await present(detailed, flags, { summary });
  return exitCode(
    ending,
    confined.some(({ isApplied }) => !isApplied),
  );
}

async function targetOf(flags: SandboxFlags): Promise<Confinement['to']> {
  if (flags.agent !== undefined) return { agent: flags.agent };
  const { tools, preset } = await resolveTools(flags, '--preset, --tools or --agent');
  return { tools, model: flags.model ?? preset?.model };
}

/** A word is a skill's name if one has it, and otherwise a path. */
function findSkills({ skills: words, user }: SandboxFlags): { workspace: Workspace; skills: Skill[] } {
  const here = words.some((word) => !/[/\\]/.test(word) || !fs.existsSync(word)) ? readWorkspace({ user }) : undefined;
  const paths = words.map((word) => (here && pathByName(here, word)) ?? word);
  const workspace = readWorkspace({ paths });
  for (const [index, target] of paths.entries()) {
    const only = { ...workspace, targets: locate({ paths: [target] }).wanted };
    if (!workspace.skills.some((skill) => isTargeted(only, skill)))
      throw new UsageError(`There is no skill in "${words[index]}".`);
  }
  return { workspace, skills: workspace.skills.filter((skill) => isTargeted(workspace, skill)) };
}

function pathByName({ skills, cwd }: Workspace, word: string): string | undefined {
  const namesOf = ({ name, id, place }: Skill): string[] => [
    name,
    id,
    ...(place.plugin ? [`${place.plugin.name}:${id}`] : []),
  ];
  const found = skills.filter((skill) => namesOf(skill).includes(word.replace(/^\//, '')));
  if (found.length > 1) {
    throw new UsageError(
      `"${word}" names several skills. Give a path: ${found.map((skill) => relativePath(cwd, skill.path)).join(', ')}.`,
    );
  }
  if (found.length === 1 || fs.existsSync(word)) return found[0]?.loadedAt;
  const hint = didYouMean(word, skills.flatMap(namesOf)) || ' For a personal skill, add --user.';
  throw new UsageError(`There is no skill or path "${word}".${hint}`);
}
