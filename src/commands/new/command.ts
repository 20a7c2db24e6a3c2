import path from 'node:path';
import { UsageError } from '../../base/errors.ts';
import { modelProblem } from '../../claude/models.ts';
import type { Place } from '../../claude/types.ts';
import { referenceTo } from '../../model/mechanisms/generated-agent.ts';
import { singleQuoted } from '../../policy/call.ts';
import { listEntries } from '../../policy/rules.ts';
import { ask, askText, choose, type Option } from '../../report/ask.ts';
import { toJson } from '../../report/json.ts';
import { bullet, wrapped } from '../../report/layout.ts';
import { exitCode, present, type WriteFlags } from '../../report/present.ts';
import { printable } from '../../report/style.ts';
import { EXIT, isInteractive, print, say, show, viewOf } from '../../report/terminal.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { realPath } from '../../workspace/files.ts';
import { readWorkspace, type Workspace } from '../../workspace/workspace.ts';
import { builtInPresets } from '../tool-choice/presets.ts';
import { missing, resolveTools, type ToolAnswer, type ToolFlags } from '../tool-choice/questions.ts';
import { type NewAgent, nameProblem, planAgent, skillProblem, takenProblem } from './plan-agent.ts';

export async function run(flags: NewFlags & WriteFlags & { list?: boolean }): Promise<number> {
  if (flags.list) {
    await print(flags.format === 'json' ? presetsAsJson() : renderPresets());
    return EXIT.done;
  }
  const answers = await collectAnswers(flags);
  const plan = planAgent(answers.workspace, answers.place, answers.agent);
  const view = viewOf(process.stderr);
  const bullets = (texts: string[]): string => texts.map((text) => `${bullet(text, view).join('\n')}\n`).join('');
  const ending = await present(plan, flags, {
    summary: bullets(plan.findings.map(({ message }) => printable(message))),
  });
  if (ending === 'written') show(`\nNext:\n${bullets(nextSteps(answers))}`);
  if (ending === 'written' || ending === 'dry run')
    show(`\nThe same without questions:\n${unattendedCommand(answers)}\n`);
  return exitCode(ending, false);
}

function presetsAsJson(): string {
  const presets = builtInPresets().map(({ name, description, tools, model }) => ({
    name,
    description,
    tools: listEntries(tools),
    model: model ?? null,
  }));
  return toJson({ version: 1, presets });
}

function renderPresets(): string {
  const { style, width } = viewOf(process.stdout);
  const blocks = builtInPresets().map(({ name, description, tools, model }) => [
    `${style.bold(name)}  ${description}`,
    ...wrapped(model ? `${tools}; on ${model}` : tools, width, '  '),
  ]);
  return `${blocks.flat().join('\n')}\n`;
}

function nextSteps({ agent, place, to }: Answers): string[] {
  const name = printable(referenceTo(place, agent.name));
  const scope = to === 'home' ? ' --user' : '';
  return [
    "Edit the agent's prompt to suit the job.",
    ...(agent.withSkill
      ? [`Run it with /${name}.`, `Prove the sandbox: skill-migrate verify${scope}`]
      : [`Run a skill in it: skill-migrate sandbox <skill> --agent ${name}${scope}`]),
  ];
}

function unattendedCommand({ agent, tools, to }: Answers): string {
  const values = {
    description: agent.description,
    preset: tools.preset?.name,
    tools: tools.preset ? undefined : listEntries(tools.tools).join(','),
    command: tools.command,
    model: agent.model,
    to: to === 'project' ? undefined : to,
  };
  const options = Object.entries(values).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag}${value.startsWith('-') ? '=' : ' '}${shellWord(value)}`,
  );
  return ['npx skill-migrate new', agent.name, ...options, ...(agent.withSkill ? ['--skill'] : []), '--yes'].join(' ');
}

/** Quotes for a POSIX shell. Control characters go as escapes, which bash and zsh read back. */
function shellWord(text: string): string {
  if (/^[\w./:,@-]+$/.test(text)) return text;
  if (printable(text) === text) return singleQuoted(text);
  const escapeByte = (byte: number): string =>
    byte < 0x20 || byte > 0x7e || byte === 0x27 || byte === 0x5c
      ? `\\x${byte.toString(16).padStart(2, '0')}`
      : String.fromCharCode(byte);
  return `$'${[...Buffer.from(text)].map(escapeByte).join('')}'`;
}

interface NewFlags extends ToolFlags {
  name?: string;
  description?: string;
  model?: string;
  to?: string;
  user?: boolean;
  skill?: boolean;
}

type Destination = { workspace: Workspace; place: Place };

interface Answers extends Destination {
  agent: NewAgent;
  tools: ToolAnswer;
  to: string;
}

/** Takes each answer from its flag, and asks for the rest. With `--yes`, only what has no default is asked. */
async function collectAnswers(flags: NewFlags): Promise<Answers> {
  const asksAll = isInteractive() && !flags.yes;
  const given = flags.user ? 'home' : flags.to;
  const first = destination(given ?? 'project');
  const problemIn = ({ workspace, place }: Destination, name: string): string | undefined =>
    nameProblem(name) ?? takenProblem(workspace, place, name);
  if (flags.model !== undefined) check(modelProblem(flags.model));

  let name = await required(flags.name, 'A name', 'Name of the agent', (text) => problemIn(first, text));
  const describe = (text?: string): Promise<string> =>
    required(text, '--description', 'What is it for?', descriptionProblem);
  const usesPreset = flags.preset !== undefined && !asksAll && flags.description === undefined;
  const described = usesPreset ? undefined : await describe(flags.description);
  const tools = await resolveTools(flags, '--preset or --tools');
  const description = described ?? (await describe(tools.preset?.description));
  const model = flags.model ?? (asksAll ? await askModel(tools.preset?.model) : tools.preset?.model);
  const to = given ?? (asksAll ? await askDestination(first.workspace) : 'project');
  const chosen = to === (given ?? 'project') ? first : destination(to);
  const clash = problemIn(chosen, name);
  if (clash) {
    say(clash);
    name = await askText('Name of the agent', (text) => problemIn(chosen, text));
  }
  const canHaveSkill = skillProblem(chosen.workspace, chosen.place, name) === undefined;
  const question = { type: 'confirm', message: `Also make a skill /${name} that runs in it?`, initial: true } as const;
  const withSkill = flags.skill ?? (asksAll && canHaveSkill && (await ask<boolean>(question)));
  const agent = { name, description, tools: tools.tools, model, prompt: tools.preset?.prompt, withSkill };
  return { agent, tools, to, ...chosen };
}

function check(problem: string | undefined): void {
  if (problem) throw new UsageError(problem);
}

async function required(
  value: string | undefined,
  flag: string,
  question: string,
  problem: (answer: string) => string | undefined,
): Promise<string> {
  if (value === undefined && !isInteractive()) throw missing(flag);
  if (value === undefined) return askText(question, problem);
  check(problem(value));
  return value;
}

function descriptionProblem(description: string): string | undefined {
  if (description.trim() === '') return 'It needs a description: without one, Claude Code does not load it.';
  return description.length > 1024
    ? 'Keep the description within 1024 characters: it goes into every prompt.'
    : undefined;
}

function askModel(preferred: string | undefined): Promise<string | undefined> {
  const tiers: Option<string | undefined>[] = [
    ['haiku', 'haiku', 'cheapest and fastest; for searching and summing up'],
    ['sonnet', 'sonnet', 'costs more; for most coding'],
    ['opus', 'opus', 'costs most of the three; for hard reasoning'],
    ['inherit', 'inherit', "always the conversation's model"],
  ];
  const first: Option<string | undefined> = tiers.find(([model]) => model === preferred) ?? [
    preferred,
    preferred ?? 'not set',
    preferred ? "the preset's" : "usually the conversation's model, at its cost",
  ];
  return choose('Which model?', [first, ...tiers.filter((tier) => tier !== first)]);
}

function askDestination({ places, cwd }: Workspace): Promise<string> {
  const plugins = places.flatMap(({ plugin }): Option<string>[] =>
    plugin ? [[`./${relativePath(cwd, plugin.root)}`, 'plugin', plugin.name]] : [],
  );
  return choose('Where does it go?', [
    ['project', 'project', '.claude/agents, for all who work here'],
    ['home', 'home', 'your Claude home, for all your projects'],
    ...plugins,
  ]);
}

function destination(to: string): Destination {
  const isFolder = to !== 'project' && to !== 'home' && to !== 'plugin';
  const workspace = readWorkspace({ user: to === 'home', paths: isFolder ? [to] : [] });
  const { places, roots, cwd } = workspace;
  if (to === 'project' || to === 'home') {
    const place = places.find(({ kind, root }) => kind !== 'plugin' && kind !== 'collection' && root === roots[0]);
    if (place) return { workspace, place };
  }
  const plugins = places.filter(({ plugin }) => plugin);
  const folder = realPath(path.resolve(cwd, isFolder ? to : '.'));
  const place =
    plugins.findLast(({ base }) => isWithin(base, folder)) ??
    (!isFolder && plugins.length === 1 ? plugins[0] : undefined);
  if (!place)
    throw new UsageError(`--to takes project, home, or the folder of a plugin. "${to}" names no single plugin.`);
  return { workspace, place };
}
