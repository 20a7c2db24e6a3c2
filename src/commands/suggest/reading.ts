// Turns Claude's answer into a proposal. The skill's text may have steered that answer, so it only points at lines:
// the rules are worked out here, and none of its prose is shown or written.
import type { Skill } from '../../claude/types.ts';
import { type Declaration, declarationOf } from '../../model/declaration.ts';
import { whyNotEdited } from '../../model/obstacles.ts';
import { factAgainstFork, outcomeFor } from '../../model/outcome.ts';
import { commandRules, fillPlaceholders, isAllOfBash, rulesToPass } from '../../needs/command-rules.ts';
import { fromHistory, leastOf, READING, rulesIn } from '../../needs/proposal.ts';
import type { Passage, RuleEvidence, Usage } from '../../needs/types.ts';
import { exampleGuard } from '../../policy/query.ts';
import { formatRule, isKnownTool, parseRule, parseRules, type Rule, toolsOf } from '../../policy/rules.ts';
import { coversTool, hasTrait, isMcpTool } from '../../policy/tools.ts';
import { describePassage } from '../../report/suggestion.ts';
import { clipped, listed } from '../../text/words.ts';
import { type Choice, limitProblem } from '../../workspace/config.ts';
import { bundledWith } from '../../workspace/files.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Proposal } from './proposal.ts';
import { type Answer, OBSTACLES, type Question } from './question.ts';

type Need = Answer['needs'][number];

interface Context {
  workspace: Workspace;
  usage?: Usage;
  /** False under `--yes`. */
  isReviewed: boolean;
}

const QUOTE_WIDTH = 70;
const READING_BY_DEFAULT = READING.map(({ tool }): RuleEvidence => ({ rule: tool, source: 'default' }));

export function proposeFromAnswer(
  declared: Declaration,
  question: Question,
  answer: Answer,
  { workspace, usage, isReviewed }: Context,
): Partial<Proposal> {
  const { skill, choice: chosen, list } = declared;
  const cited = <Is>({ is, line }: { is: Is; line: number }) => ({ is, ...passageAt(question, line) });
  const [kind, tier, obstacles] = [cited(answer.kind), cited(answer.tier), answer.obstacles.map(cited)];
  const reading = { kind, obstacles, tier, runsAnything: [], withheld: false };
  const steering = obstacles.find(({ is }) => is === 'steers-reader');
  if (steering)
    return { reading: { ...reading, notes: [`Nothing is proposed: it ${OBSTACLES[steering.is]}${at(steering)}.`] } };

  const isTask = kind.is === 'task';
  const { evidence, refusals } = weighNeeds(isTask ? answer.needs : [], question, declared);
  const seen = [...evidence, ...fromHistory(usage)];
  const additions = list?.length ? leastOf(seen, list) : [];
  // A limit would take away what the steps that were not sent need.
  const isLimited = !list?.length && isTask && !obstacles.some(({ is }) => is === 'unseen-steps');
  const limit = isLimited ? leastOf([...READING_BY_DEFAULT, ...seen], []) : [];
  const tools: Choice = {
    ...(isLimited && { tools: rulesIn(limit) }),
    ...(additions.length > 0 && { addTools: [...(chosen.addTools ?? []), ...rulesIn(additions)] }),
  };

  const [objection] = [
    ...(isTask ? [] : [`it is a guide for other work${at(kind)}`]),
    ...obstacles.map((obstacle) => `it ${OBSTACLES[obstacle.is]}${at(obstacle)}`),
    ...refusals.map(() => 'its list would lack something'),
  ];
  const used = toolsOf(parseRules(answer.needs.map(({ tool }) => tool)));
  const shorter = !objection && !used.includes('AskUserQuestion') ? withoutQuestions(declared) : undefined;
  const after = declarationOf(skill, workspace, { ...chosen, ...tools, ...shorter });
  const {
    strategy,
    isFork,
    note = `Fork it: it is a task that stands alone${at(kind)}.`,
  } = strategyFor(after, { isTask, objection, used });
  const rules = rulesIn([...limit, ...additions].filter(({ source }) => source !== 'default'));
  const gains = [...rules, ...looserTerms(declared, strategy)];
  if (gains.length > 0 && !isReviewed)
    return { reading: { ...reading, withheld: true, notes: [`Left for a review: it would get ${listed(gains)}.`] } };

  // The dearest tier is a gain too.
  const setsModel = isFork && !chosen.model && !declared.values.model && (isReviewed || tier.is !== 'opus');
  const bindsAgents = strategy === 'fork' && !chosen.children && toolsOf(after.grants).includes('Agent');
  const losesQuestions = strategy === 'fork' && shorter;
  const notes = [
    ...refusals,
    note,
    ...(losesQuestions ? ['No step asks the user, so replace its list with one that lacks AskUserQuestion.'] : []),
    ...(bindsAgents ? ['No step starts an agent, so let its list bind any that it does start.'] : []),
    ...(setsModel ? [`Run it on ${tier.is}${at(tier)}.`] : []),
  ];
  const choice: Choice = {
    ...tools,
    ...losesQuestions,
    ...(strategy && { strategy }),
    ...(bindsAgents && { children: 'list' }),
    ...(setsModel && { model: tier.is }),
  };
  return { limit, additions, choice, reading: { ...reading, notes, runsAnything: rules.filter(isUnbounded) } };
}

/** Its list less AskUserQuestion, which no fork gets. Nothing if it lacks that tool, or the config cannot hold the rest. */
function withoutQuestions({ choice, values }: Declaration): Pick<Choice, 'tools'> | undefined {
  const own = parseRules(choice.tools ?? values['allowed-tools']);
  const tools = own.filter(({ tool }) => tool !== 'AskUserQuestion').map(formatRule);
  return tools.length < own.length && !tools.some(limitProblem) ? { tools } : undefined;
}

function passageAt({ lines }: Question, number: number): Passage {
  const { file, line = 1, text = '' } = lines[number - 1] ?? {};
  return { file, line, quote: clipped(text.trim(), QUOTE_WIDTH) };
}

function at(passage: Passage): string {
  return ` (${describePassage(passage)})`;
}

/** An agent that a skill starts has every tool. */
function isUnbounded(rule: string): boolean {
  return isAllOfBash(rule) || hasTrait(rule, 'shell') || hasTrait(rule, 'starts-agents');
}

/** The guard asks about a tool that a fork lacks altogether, and a fork's restriction ends with the fork. */
function looserTerms({ forks, choice, stored }: Declaration, strategy: Choice['strategy']): string[] {
  if (strategy === 'guard' && forks) return ['the guard in place of its fork'];
  const lasts = choice.lasts ?? stored?.policy?.lasts;
  return strategy === 'fork' && lasts === 'session' ? ['a fork in place of "lasts: session"'] : [];
}

/** Such a tool keeps a skill from a fork only if the reader finds a step that uses it. */
function mayBeListedIdly(tool: string): boolean {
  return tool === 'Agent' || tool === 'Skill' || !isKnownTool(tool);
}

/** `strategy: fork` overrides every objection, so it is proposed only where wording alone could raise one. */
function strategyFor(
  declared: Declaration,
  { isTask, objection, used }: { isTask: boolean; objection?: string; used: string[] },
): Pick<Choice, 'strategy'> & { isFork?: boolean; note?: string } {
  const { skill, choice, authored } = declared;
  if (authored.context === 'fork') return { note: 'Its author has forked it already.' };
  const grants = declared.grants.filter(({ tool }) => used.includes(tool) || !mayBeListedIdly(tool));
  const fact = (whyNotEdited(skill, { tools: choice.tools }) ?? factAgainstFork({ ...declared, grants }))?.cause;
  const cause = objection ?? fact;
  const { outcome } = outcomeFor(declared);
  if (choice.strategy && choice.strategy !== 'auto') {
    const view = cause ? `It does not suit a fork: ${cause}` : 'It suits a fork';
    return {
      isFork: !cause && outcome === 'forked',
      note: `${view}. The config's "strategy: ${choice.strategy}" stays.`,
    };
  }
  if (!cause) return { strategy: 'fork', isFork: true };
  // Under `strategy: guard` a guide also binds the work for which Claude loads it, so that is only to prevent a fork.
  const isNeeded = outcome === 'forked' || (!fact && isTask && outcome === 'guarded');
  return { strategy: isNeeded ? 'guard' : undefined, note: `No fork: ${cause}.` };
}

/** The rules that the needs lead to, and a sentence for each need that gets none. */
function weighNeeds(needs: Need[], question: Question, { skill, list }: Declaration) {
  const own = list?.length ? list : undefined;
  const evidence: RuleEvidence[] = [];
  const refusals = new Set<string>();
  for (const need of needs) {
    const passage = passageAt(question, need.line);
    const rules = rulesLacking(need, own ?? READING, skill);
    const refusal = whyNotGranted(rules, need, question.lines[need.line - 1]?.text ?? '', own);
    if (refusal) refusals.add(`No rule is added${at(passage)}: ${refusal}.`);
    else evidence.push(...rules.map((rule): RuleEvidence => ({ rule, source: 'text', ...passage })));
  }
  return { evidence, refusals: [...refusals] };
}

/** The narrowest rules that would meet a need. None if the list does, in a fork too. */
function rulesLacking(need: Need, granted: readonly Rule[], skill: Skill): string[] {
  const { tool } = parseRules(need.tool)[0] ?? need;
  const target = fillPlaceholders(need.target.replaceAll('＠', '@'));
  const own = granted.filter((rule) => isFor(rule, tool));
  const hasBash = granted.some((rule) => rule.tool === 'Bash');
  // Edit fails on a file that has not been read.
  const readForEdit = tool === 'Edit' && !granted.some((rule) => rule.tool === 'Read') ? ['Read'] : [];
  if (own.some((rule) => rule.scope === undefined) || (hasTrait(tool, 'free') && !hasTrait(tool, 'main-only')))
    return readForEdit;
  if (tool === 'Bash') return target.trim() === '' ? [tool] : rulesForCommand(target, granted, hasBash, skill);
  // An agent that has Bash searches with it.
  if (hasBash && (tool === 'Grep' || tool === 'Glob')) return [];
  const input = { file_path: target, notebook_path: target, url: target };
  const isCheckable = target !== '' && (hasTrait(tool, 'writes') || tool === 'WebFetch');
  if (own.length > 0 && (!isCheckable || exampleGuard(granted)(tool, input).pass)) return readForEdit;
  return [tool, ...readForEdit];
}

/** A scope on Edit governs Write too. */
function isFor({ tool, scope }: Rule, wanted: string): boolean {
  return coversTool(tool, wanted) || (tool === 'Edit' && scope !== undefined && hasTrait(wanted, 'writes'));
}

const SKILL_FOLDER = '${CLAUDE_SKILL_DIR}/';

/** The model runs a script of the skill's by its full path, whatever the text says. */
function rulesForCommand(command: string, granted: readonly Rule[], hasBash: boolean, skill: Skill): string[] {
  const inFull = command.replace(/(?<=^|\s)(?:\.\/)?(\w[\w./-]*\.\w+)(?=\s|$)/g, (word, file) =>
    bundledWith(skill)(file) ? SKILL_FOLDER + file : word,
  );
  const lacking = [command, inFull].map((spelling) => {
    const { steps, passes } = rulesToPass(spelling, granted, {});
    // A command that only reads needs no rule, but a fork with no rule for Bash has no Bash.
    return !passes ? ['Bash'] : steps.length > 0 || hasBash ? steps.map(({ rule }) => rule) : commandRules(spelling);
  });
  return lacking.some((rules) => rules.length === 0) ? [] : [...new Set(lacking.flat())];
}

/** Why these rules are not proposed, as a clause. `list` is what the skill has now, if it has a list. */
function whyNotGranted(rules: string[], need: Need, line: string, list?: readonly Rule[]): string | undefined {
  if (rules.length === 0) return undefined;
  if (rules.some((rule) => limitProblem(rule) || parseRules(rule).map(formatRule).join('\n') !== rule))
    return 'no rule can name what it needs';
  const parsed = rules.map(parseRule);
  // A new limit only takes away, so there a description of the command will do.
  const names = parsed.flatMap((rule) => (isMcpTool(rule.tool) ? rule.tool : list ? headOf(rule).split(' ') : []));
  if (plain(need.quote) === '' || ![need.quote, ...names].every((words) => plain(line).includes(plain(words))))
    return 'that line does not show what the answer claims';
  if (!list) return undefined;
  const open = rules.find(isUnbounded);
  if (open) return `it needs ${open}, which can run anything`;
  const isWidenedBy = (rule: Rule) => (own: Rule) =>
    own.scope !== undefined && isFor(own, rule.tool) && plain(own.scope).startsWith(plain(headOf(rule)));
  const widened = parsed.flatMap((rule) => list.filter(isWidenedBy(rule)))[0];
  return widened && `it needs more than ${widened.written}, and a scope is never widened`;
}

/** Without what a copy may spell otherwise: spaces, emphasis, quotes and the skill's folder. */
function plain(text: string): string {
  return text.replace(/[\s`*"']+|(?:\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})\//g, '').replaceAll('＠', '@');
}

/** `git diff` for `Bash(git diff:*)`, and nothing for a whole tool. */
function headOf({ scope = '' }: Rule): string {
  return scope.replace(/[: ]\*$/, '');
}
