import { declaredValue, fieldOf, withText } from '../../claude/frontmatter.ts';
import { yamlText } from '../../claude/frontmatter-edits.ts';
import { isSkillFileName } from '../../claude/layout.ts';
import { MANIFEST } from '../../claude/plugins.ts';
import type { Skill } from '../../claude/types.ts';
import type { Declaration } from '../../model/declaration.ts';
import { whyNotEdited } from '../../model/obstacles.ts';
import { inlineCommands } from '../../model/outside-commands.ts';
import { type Suggestion, suggestionFor } from '../../model/suggestion.ts';
import { needsOf, purposeOf } from '../../needs/index.ts';
import { rulesIn } from '../../needs/proposal.ts';
import type { Need, Passage, Usage } from '../../needs/types.ts';
import { SKILL_FILE } from '../../policy/names.ts';
import { clientEntries, formatRule, listEntries, parseRules } from '../../policy/rules.ts';
import { applySplices, eolAt, type Splice, startOfLine } from '../../text/edits.ts';
import { ancestors, folderAbove, isWithin } from '../../text/paths.ts';
import { type Choice, limitProblem } from '../../workspace/config.ts';
import { bundledWith, holds } from '../../workspace/files.ts';

/** A suggestion, and what would be written for it. */
export interface Proposal extends Suggestion {
  skill: Skill;
  isForked: boolean;
  usage?: Usage;
  /** For the config. */
  choice: Choice;
  /** The skill's new text, if its `allowed-tools` is narrowed. */
  text?: string;
  reading?: Reading;
  /** Why Claude gave no answer, as a clause. */
  unanswered?: string;
}

/** What Claude made of a skill, with the skill's own lines as evidence. */
export interface Reading {
  kind: Claim;
  obstacles: Claim[];
  tier: Claim;
  /** What is proposed or refused for it, and why. */
  notes: string[];
  /** The proposed rules that can run anything. */
  runsAnything: string[];
  /** Whether its proposal was dropped, since it would let the skill do more and nobody reviews it. */
  withheld: boolean;
}

type Claim = { is: string } & Passage;

export function propose(declared: Declaration, usage?: Usage): Proposal {
  const { skill, choice, forks: isForked } = declared;
  const suggestion = {
    ...suggestionFor(declared, { usage, isBundled: bundledWith(skill), isUnloaded: isPassedBy(skill) }),
    skill,
    isForked,
    usage,
  };
  if (suggestion.limit.length > 0) return { ...suggestion, choice: limitedTo(rulesIn(suggestion.limit), declared) };

  const [scopes, additions] = [rulesIn(suggestion.scopes), rulesIn(suggestion.additions)];
  const { text, tools } = scopes.length > 0 ? narrowing(declared, scopes) : {};
  const added = choice.addTools ?? [];
  const kept = scopes.length > 0 && hasBareBash(added) ? replaceBash(added, scopes) : added;
  const addTools = kept === added && additions.length === 0 ? undefined : [...kept, ...additions];
  return { ...suggestion, text, choice: { ...(tools && { tools }), ...(addTools && { addTools }) } };
}

/** A file among commands that Claude Code passes by: in a folder that a plugin's manifest replaces, or inside a skill. */
function isPassedBy({ kind, place, loadedAt }: Skill): boolean {
  if (kind !== 'command' || isSkillFileName(loadedAt)) return false;
  if (place.kind === 'collection') return holds(folderAbove('commands', loadedAt) ?? '', MANIFEST);
  const folders = ancestors(loadedAt).filter((folder) => folder !== place.base && isWithin(place.base, folder));
  return folders.some((folder) => holds(folder, SKILL_FILE));
}

/** A list that was worked out may be short. The guard then asks, where a fork would lack the tool and say nothing. */
function limitedTo(tools: string[], { skill, choice, forks }: Declaration): Choice {
  const canGuard = skill.place.kind !== 'collection' && choice.guard !== false;
  // For a guide, that strategy would also bind the work during which Claude loads it.
  const isOursToChoose = !choice.strategy && !forks && purposeOf(skill).kind !== 'guide';
  return canGuard && isOursToChoose ? { strategy: 'guard', tools } : { tools };
}

/** Bare Bash goes where it stands. A limit takes the place of an edit that cannot be made, or could stop the skill. */
function narrowing({ skill, choice, values }: Declaration, scopes: string[]): { text?: string; tools?: string[] } {
  const listed = choice.tools ?? parseRules(values['allowed-tools']).map(formatRule);
  if (!hasBareBash(listed)) return {};
  const mayEdit = !choice.tools && !skill.place.installation && !whyNotEdited(skill, {}) && !needsAllApproved(skill);
  const text = mayEdit ? withBashNarrowed(skill, scopes) : undefined;
  return text ? { text } : { tools: replaceBash(listed, scopes).filter((rule) => !limitProblem(rule)) };
}

/** Under a scope Claude Code may ask about a redirect, an expansion, a variable, a loop, or a path outside the project. */
const ASKS_UNDER_A_SCOPE = /[>`~]|\$(?!\{CLAUDE_)|\.\.\/|(?:^|[\s;&|])(?:\w+=|\/|(?:cd|tee|for|while|if) )/;

/** `allowed-tools` also approves such commands, the `!` lines without which the skill does not load, and its agents' calls. */
function needsAllApproved(skill: Skill): boolean {
  const isAtRisk = (need: Need): boolean =>
    need.kind === 'command' ? ASKS_UNDER_A_SCOPE.test(need.sample) : need.kind === 'tool' && need.tool === 'Agent';
  return needsOf(skill).some((need) => need.certain && isAtRisk(need)) || inlineCommands(skill.text, true).length > 0;
}

function hasBareBash(entries: readonly string[]): boolean {
  return parseRules(entries).map(formatRule).includes('Bash');
}

function replaceBash(entries: readonly string[], scopes: readonly string[]): string[] {
  return entries.flatMap((entry) => (hasBareBash([entry]) ? scopes : entry));
}

const KEY = 'allowed-tools';
const IS_BARE_BASH = /^Bash(?:\(\*?\))?$/;
const BARE_BASH = /(["']?)(?<![\w(-])Bash(?:\(\*?\))?(?![\w(-])\1/g;

/**
 * The skill's text with `scopes` in place of bare Bash in `allowed-tools`, and every other byte as it was. Each way to
 * write them is tried until the clients read the list as it is meant. Nothing if none does.
 */
function withBashNarrowed(skill: Skill, scopes: readonly string[]): string | undefined {
  const field = fieldOf(skill, KEY);
  if (!field) return undefined;
  const { text, frontmatter } = skill;
  const wanted = listEntries(declaredValue(skill, KEY)).flatMap((entry) => (IS_BARE_BASH.test(entry) ? scopes : entry));
  const source = text.slice(field.valueStart, field.valueEnd);
  const splices = [...source.matchAll(BARE_BASH)].flatMap(({ index, 0: written }): Splice[] => {
    const start = field.valueStart + index;
    return spellingsAt(text, start, source, scopes).map((each) => ({ start, end: start + written.length, text: each }));
  });
  const whole: Splice = { start: field.valueStart, end: field.valueEnd, text: yamlText(wanted.join(', ')) };

  const isReadAsMeant = (candidate: string): boolean => {
    const after = withText(skill, candidate);
    const readers = (['oldest', 'newest'] as const).filter((reader) => frontmatter.read[reader]);
    const lists = readers.map((reader) => clientEntries(after.frontmatter.read[reader]?.[KEY]));
    const staysStrict = field.isLoose || !fieldOf(after, KEY)?.isLoose;
    return (
      staysStrict && [listEntries(declaredValue(after, KEY)), ...lists].every((list) => list.join() === wanted.join())
    );
  };
  // Writing the value afresh would lose a comment inside it.
  const candidates = [...splices, ...(source.includes('#') ? [] : [whole])];
  return candidates.map((splice) => applySplices(text, [splice])).find(isReadAsMeant);
}

/** As items of a block list, as items in brackets, and as part of one string. */
function spellingsAt(text: string, offset: number, source: string, scopes: readonly string[]): string[] {
  const lead = text.slice(startOfLine(text, offset), offset);
  const items = scopes.map(yamlText);
  if (/^\s*- +$/.test(lead)) return [items.join(eolAt(text, offset) + lead)];
  if (source.startsWith('[')) return [items.join(', ')];
  const isSpaced = !source.includes(',') && listEntries(source).length > 1;
  const joined = scopes.join(isSpaced ? ' ' : ', ');
  return [source.startsWith('"') ? joined.replaceAll('"', '\\"') : joined];
}
