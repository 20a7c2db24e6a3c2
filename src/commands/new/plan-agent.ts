import fs from 'node:fs';
import path from 'node:path';
import { remark } from '../../../transforms/notes.ts';
import { UsageError } from '../../base/errors.ts';
import { readPackageFile } from '../../base/package.ts';
import { BUILT_IN_AGENTS, forkTools } from '../../claude/agents.ts';
import { yamlText } from '../../claude/frontmatter-edits.ts';
import type { Place } from '../../claude/types.ts';
import { startsAgents } from '../../model/access.ts';
import { denyListFor, markFor } from '../../model/mechanisms/deny-list.ts';
import { type AgentSpec, NameRegister, referenceTo, renderAgentFile } from '../../model/mechanisms/generated-agent.ts';
import { guardGap, whyNoGuard, withGuard } from '../../model/mechanisms/guard.ts';
import type { Finding, Plan } from '../../plan/plan.ts';
import { planOfChanges, withSupport } from '../../plan/support.ts';
import { canRunAnything, isGuardable } from '../../policy/covers.ts';
import { SKILL_FILE } from '../../policy/names.ts';
import { formatRule, parseRules, type Rule, toolsOf } from '../../policy/rules.ts';
import type { Change } from '../../text/edits.ts';
import { loadMarkdown } from '../../text/load-markdown.ts';
import { realPath } from '../../workspace/files.ts';
import { isInTree } from '../../workspace/places.ts';
import type { Workspace } from '../../workspace/workspace.ts';

export interface NewAgent {
  name: string;
  description: string;
  tools: string;
  model?: string;
  /** A preset's. Without one, the prompt is made from the description. */
  prompt?: string;
  withSkill: boolean;
}

const LONGEST_NAME = 64;

/** What is wrong with a name wherever it goes. */
export function nameProblem(name: string): string | undefined {
  if (/[/\\]|^\./.test(name)) return 'A name is not a path: it would leave the agents folder.';
  const builtIn = BUILT_IN_AGENTS.find((other) => other.toLowerCase() === name.toLowerCase());
  if (builtIn) return `"${builtIn}" is built into Claude Code, and yours would shadow it.`;
  if (!/^[a-z][a-z0-9]*(-[a-z0-9]+)*$/.test(name) || name.length > LONGEST_NAME) {
    return `A name is a lower-case letter, then such letters, digits and single hyphens, ${LONGEST_NAME} at most.`;
  }
  return /^(con|prn|aux|nul|com\d|lpt\d)$/.test(name) ? `Windows cannot have a file named "${name}".` : undefined;
}

export function takenProblem(workspace: Workspace, place: Place, name: string): string | undefined {
  return new NameRegister(workspace).isTaken(place, name) ? `The name "${name}" is taken by another agent.` : undefined;
}

export function skillProblem({ skills }: Workspace, place: Place, name: string): string | undefined {
  if (name === 'synced') return 'Claude Code fills skills/synced with downloads. Choose another name.';
  const file = skillPath(place, name);
  const isTaken =
    skills.some((skill) => skill.place === place && [skill.id, skill.name].includes(name)) || fs.existsSync(file);
  if (isTaken) return `There is a skill named "${name}" already. "skill-migrate sandbox" confines an existing skill.`;
  return isInTree(place, file) ? undefined : 'The skills folder is a link that leaves the tree.';
}

function skillPath({ base }: Place, name: string): string {
  return realPath(path.join(base, 'skills', name, SKILL_FILE));
}

/** Plans a new agent, with its guard and its skill if it is to have them. */
export function planAgent(workspace: Workspace, place: Place, wanted: NewAgent): Plan {
  const { name, description, model, withSkill } = wanted;
  const rules = parseRules(wanted.tools);
  const isGuarded = rules.some(isGuardable);
  const problem =
    nameProblem(name) ??
    takenProblem(workspace, place, name) ??
    placeProblem(place, isGuarded) ??
    (withSkill ? skillProblem(workspace, place, name) : undefined);
  if (problem) throw new UsageError(problem);

  const plain: AgentSpec = { name, description, model, tools: forkTools(rules) };
  const skillDir = withSkill ? `skills/${name}` : undefined;
  const terms = { allow: rules.map(formatRule), outside: 'refuse', children: 'free', skillDir } as const;
  const spec = isGuarded ? withGuard(plain, terms, place) : plain;
  const prompt =
    wanted.prompt ?? loadMarkdown().renderTemplate(readPackageFile('templates/custom-agent.md'), { description });
  const agent = { path: path.join(place.agentsDir, `${name}.md`), after: renderAgentFile(spec, prompt) };
  const skills: Change[] = withSkill
    ? [{ path: skillPath(place, name), after: renderSkill(wanted, rules, place) }]
    : [];
  const changes = withSupport(workspace, { places: isGuarded || place.plugin ? [place] : [], agents: [agent], skills });
  const findings = [...limitsOf(rules, agent.path, isGuarded ? guardGap(place) : undefined)];
  return { ...planOfChanges(workspace, changes), findings };
}

function placeProblem(place: Place, isGuarded: boolean): string | undefined {
  if (!isInTree(place, place.agentsDir)) return 'The agents folder is a link that leaves the tree.';
  const manifest = place.plugin?.manifest;
  if (manifest?.problem) return `The plugin does not load. In ${manifest.path}, ${manifest.problem}.`;
  const obstacle = isGuarded && whyNoGuard(place);
  return obstacle ? `The scopes cannot be enforced: ${obstacle}.` : undefined;
}

function renderSkill({ name, description }: NewAgent, rules: Rule[], place: Place): string {
  const tools = toolsOf(rules);
  const denials = startsAgents(tools, { isForked: true }) ? [] : denyListFor(tools);
  const frontmatter = [
    `name: ${yamlText(name)}`,
    `description: ${yamlText(description)}`,
    `allowed-tools: ${yamlText(rules.map(formatRule).join(', '))}`,
    'context: fork',
    `agent: ${yamlText(referenceTo(place, name))}`,
    'background: false',
    ...(denials.length > 0 ? [`disallowed-tools: ${denials.join(', ')}`, markFor(denials)] : []),
  ];
  return `---\n${frontmatter.join('\n')}\n---\n\n${loadMarkdown().renderTemplate(readPackageFile('templates/skill.md'))}`;
}

function* limitsOf(rules: Rule[], file: string, gap: string | undefined): Generator<Finding> {
  const tools = toolsOf(rules);
  const open = rules.filter((rule) => canRunAnything(rule) || formatRule(rule) === 'Bash').map(formatRule);
  if (startsAgents(tools, { isForked: true }))
    yield remark('children-unrestricted', file, 1, 'Children unrestricted: the agents that it starts get every tool.');
  if (open.length > 0) yield remark('scope-runs-anything', file, 1, `${open.join(', ')} can run any program.`);
  if (tools.includes('Edit') && !tools.includes('Read'))
    yield remark('edit-without-read', file, 1, 'Edit fails without Read.');
  if (gap) yield remark('guard-gap', file, 1, gap);
}
