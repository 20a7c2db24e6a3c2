// What a text names outright: tools, other skills, and files.
import { cached } from '../base/collections.ts';
import type { Skill } from '../claude/types.ts';
import { KNOWN_TOOLS, RETIRED_TOOLS, TOOL_ALIASES } from '../policy/tools.ts';
import { startOfLine } from '../text/edits.ts';
import { anyOf, type Body, blockAt, bodyOf, matchesIn, passageAt, pattern, splitLineAt, splitProseAt } from './body.ts';
import { clueAt, inPlace, isMeans, type Stance, stanceAt, stanceOfBlock, stanceOfOrder, weakest } from './stance.ts';
import type { Clue, Evidence, SkillNeed } from './types.ts';

const NAMES = [...KNOWN_TOOLS, ...TOOL_ALIASES.keys(), 'MultiEdit', 'SlashCommand'];
/** "WebFetch" can only be the tool, while "Read" is also a verb, and "PowerShell" a language. */
const isCoined = (name: string): boolean => /[a-z][A-Z]/.test(name) && name !== 'PowerShell';
const AS_A_TOOL = /(?=[`*]{0,2} tools?\b|\((?!s\)))|(?<=\b(?:[Uu]se|using|via|with) [`*]{0,2}\w+)\b(?![ -][A-Z]|-)/;
const AGENTS =
  /(?<!\/)[Ss]ub-?agents?\b(?![:/]\w)|agents?\b(?<=\b(?:[Ll]aunch|[Ss]pawn|[Dd]ispatch|Use(?= an? ))\*{0,2} (?:[\w`*:-]+ ){0,4}agents?)/;
const NAMED = pattern`\b(?:${NAMES.filter(isCoined)}\b|${AGENTS}|mcp__\w[\w-]*__\w[\w-]*(?![\w*-])|${NAMES.filter((name) => !isCoined(name))}${AS_A_TOOL})`;
const TOOL_NAME = new RegExp(NAMED.source, 'g');
const ADJECTIVES = /^\W*(?:(?!for |to |that |of |in )[\w`*:/-]+,? ){0,4}\W*$/;
/** A permission rule, a list of tools or an agent's definition, which the text only talks about. */
const TALKED_ABOUT = /^(?:\w+\([^)"']*\*\)|\w+\(domain:|[\w-]+(?:['’]s| (?:file|name|definition|prompt|output)))/;
const LIST_OF_TOOLS = /\b(?:allowed-tools|tools|matcher)["'`]?:/i;
const DIAGRAM = /[│┌└├─▼►]|-->|\+--/;
const OPENS_A_CALL = /^\s*(?:(?:const |let )?\w+ = )?(?:await )?(?:Use (?:the )?|Call )?$/;
const CALL_LANGUAGES = /^(?:|text|txt|python|javascript|js|typescript|ts|yaml|xml|bash)$/;

export function namedTools(body: Body, isWanted: (tool: string) => boolean): Clue[] {
  return toolNamesIn(body).flatMap(({ index, 0: name }) => {
    const tool = /^(?:sub-?)?agent/i.test(name) ? 'Agent' : (TOOL_ALIASES.get(name) ?? RETIRED_TOOLS.get(name) ?? name);
    if (!isWanted(tool)) return [];
    return clueAt(index, stanceOfName(body, index), { kind: 'tool', tool, rules: [tool] });
  });
}

const toolNamesIn = cached((body: Body) => matchesIn(body, TOOL_NAME));

function stanceOfName(body: Body, offset: number): Stance {
  const { before, after } = splitProseAt(body.text, offset);
  const isNoun = /^(?:[Ss]ub-?)?agent/.test(after);
  if (TALKED_ABOUT.test(after) || LIST_OF_TOOLS.test(before)) return 'mention';
  const block = blockAt(body, offset);
  if (!block) {
    const isTold =
      isMeans(before, ADJECTIVES) || /^\W*(?:via|using)\b\W+\w+\W* tool/.test(`${/\S*\s*$/.exec(before)}${after}`);
    return (isNoun ? inPlace : weakest)(isTold ? 'instruction' : 'possible', stanceAt(body, offset));
  }
  // Authors write out a call in a code block: `Task(subagent_type="reviewer")`.
  const isCall = OPENS_A_CALL.test(splitLineAt(body.text, offset).before) && CALL_LANGUAGES.test(block.language);
  return isCall && !isNoun && !DIAGRAM.test(block.content) ? stanceOfBlock(body, block) : 'mention';
}

const NAME = /[a-z][\w-]{0,63}(?::[\w-]{1,64}){0,3}/;
const MARKS = /[`"'*]{0,3}/;
const CALL_VERB = /invoke|call|run|use|follow|load|execute|activate|trigger|(?:delegate|route|dispatch|hand off) to/;
const CALL = anyOf(
  pattern`Skill\(\s*(?:\{\s*)?(?:skill\s*[:=]\s*)?["'\`]?\/?(?!s\))(${NAME})`,
  pattern`${CALL_VERB}\*{0,2}:? (?:the |an? |via )?(?:${MARKS}\/?(${NAME})${MARKS} (?:sub-?)?skills?\b(?!['’])|skill:? [\`"'*]{1,3}\/?(${NAME})|${MARKS}\/(${NAME})(?![\w:-]*(?:\/|\.\w)))`,
);
const THIS_SKILL = /^(?:this|the|a|that|same|current)$/i;
const PICKED_LATER =
  /^(?:appropriate|right|match\w+|relevant|(?:an)?other|corresponding|selected|following|required|each|these)$/i;

/** The skills and slash commands that the model is told to invoke. */
export const calledSkills = cached((skill: Skill): Clue<SkillNeed>[] =>
  matchesIn(bodyOf(skill), CALL).flatMap((match) => {
    const name = match.slice(1).find(Boolean) ?? '';
    if (THIS_SKILL.test(name) || isOwnName(skill, name)) return [];
    const callee = PICKED_LATER.test(name) ? { rules: ['Skill'] } : { name, rules: [`Skill(${name})`] };
    return clueAt(match.index, stanceOfCall(bodyOf(skill), match), { kind: 'skill', tool: 'Skill', ...callee });
  }),
);

function isOwnName({ name, id }: Skill, word: string): boolean {
  return [word, word.replace(/^[\w-]+:/, '')].some((each) => each === name || each === id);
}

function stanceOfCall(body: Body, { index, 0: call }: RegExpExecArray): Stance {
  const block = blockAt(body, index);
  if (call.startsWith('Skill(')) return block ? stanceOfBlock(body, block) : stanceAt(body, index);
  // "Use /deploy" is nearly always advice for the user, and "run /deploy" often is.
  if (/^use\b(?!.*skill)/i.test(call)) return 'mention';
  const isPlain = /^(?:invoke|call|load|execute|delegate|dispatch)/i.test(call) || /^run\b.*skill/i.test(call);
  return inPlace(isPlain ? 'instruction' : 'possible', stanceOfOrder(body, index));
}

/** A word that is marked as a skill's name, or is too unusual to be anything else. Each is found by its sign, which is quick. */
const MAY_NAME_SKILL = pattern`\/(?<=(?:^|[\s\`("*]|\bskills)\/)(${NAME})(?![\w:-]*(?:\.\w|\/(?!SKILL\.md)\w))| (?:skill|command)\b(?<=\b(${NAME})${MARKS} \w+)|[:-]\w[\w:-]{0,64}\b(?![/-]|\.\w)(?<=(?<![\w/.:-])(${NAME}))`;

/** "Lighter than /audit" and "Run it before /ship" only say how two skills relate. */
const RELATES = /\b(?:than|unlike|while|during|before|when running) (?:the )?\W*[\w-]*$/i;

/** Where the text brings in another skill by a name for which `exists` holds. Advice for the user does not count. */
export function namedSkill(skill: Skill, exists: (name: string) => boolean): Evidence | undefined {
  const body = bodyOf(skill);
  const named = matchesIn(body, MAY_NAME_SKILL).find((match) => {
    const name = match.slice(1).find(Boolean) ?? '';
    if (isOwnName(skill, name) || !exists(name)) return false;
    return stanceAt(body, match.index) === 'instruction' && !RELATES.test(splitProseAt(body.text, match.index).before);
  });
  return named && { ...passageAt(skill.text, named.index), certain: true };
}

const PATH =
  /(?!https?:)[\w.~${}<>[\]/-]*(?:[\w>}\]]\.(?:md|txt|jsonc?|ya?ml|toml|html|css|csv|xml|sql|sh|py|[cm]?[jt]sx?|rs|go|rb|java)\b|[\w>}]\/(?=`))/;
const WRITTEN_FILE = anyOf(
  pattern`(?:(write|save|create)|update|edit|modify|append)\*{0,2} (?:[^.;\n\`]{0,60}? (?:to|into|as|at):? |(?:to |the |an? |new |file )*)${MARKS}(${PATH})`,
);

/** The files that the model is told, by their paths, to write or to change. */
export const writtenFiles = cached((body: Body): Clue[] =>
  matchesIn(body, WRITTEN_FILE).flatMap(({ index, 1: makes, 2: path }) => {
    const tool = makes ? 'Write' : 'Edit';
    // A folder is made by `mkdir`, or with the first file in it.
    const own = /^create/i.test(makes ?? '') && path?.endsWith('/') ? 'possible' : 'instruction';
    return clueAt(index, weakest(own, stanceOfOrder(body, index)), { kind: 'tool', tool, rules: [tool], path });
  }),
);

const OWN_FOLDER =
  /\$\{CLAUDE_SKILL_DIR\}\/|\{baseDir\}\/|\]\((?:\.\/)?(?![/#]|\w+:)|[\s`@](?:\.\/)?(?=(?:references?|scripts|assets|templates|examples|rules|\$\{CLAUDE_PLUGIN_ROOT\})\/)/;
const OWN_FILE = pattern`${OWN_FOLDER}((?:\$\{CLAUDE_PLUGIN_ROOT\})?[\w./-]{1,200}\.(?:md|txt|json|ya?ml|html|csv|py|sh|[cm]?js|ts|rb|ps1))\b`;
const SCRIPT = /\.(?:py|sh|[cm]?js|ts|rb|ps1)$/;
const RUN = /\b(?:run|execute|call|invoke)\b[^.`]{0,40}`?$/i;
const READ = /\b(?:read|load|open|follow|consult|use|apply)\b[^.]{0,80}$/i;

/** The files beside the skill that its prose points to. One in a command is part of that command. */
export const bundledFiles = cached((body: Body): Clue[] =>
  matchesIn(body, OWN_FILE).flatMap(({ index, 0: words, 1: path = '' }): Clue[] => {
    const offset = index + words.length - path.length;
    const lead = splitProseAt(body.text, offset).before.replace(/[^\s`]*$/, '');
    const isRun = SCRIPT.test(path) && RUN.test(lead);
    if (lead.split('`').length % 2 === 0 && (isRun || !lead.endsWith('`'))) return [];
    const stance = weakest(stanceAt(body, offset), isRun || READ.test(lead) ? 'instruction' : 'possible');
    const demand = isRun
      ? { use: 'run' as const, tool: 'Bash', rules: [`Bash(${fullPath(path)}:*)`] }
      : { use: 'read' as const, tool: 'Read', rules: ['Read'] };
    return clueAt(offset, stance, { kind: 'file', path, ...demand });
  }),
);

/** The path as a permission rule can name it. */
export function fullPath(path: string): string {
  return path.startsWith('$') ? path : `\${CLAUDE_SKILL_DIR}/${path}`;
}

const PROCEDURE =
  /\b(?:workflows?|instructions|procedure|process|steps|protocol|playbook|runbook|phases?|(?<=\w\/)SKILL\.md)\b/i;
const FOLLOW = /\b(?:follow(?!-up)|execute|carry out|perform|read|load)\b|^\s*@/i;
const FOLLOW_IT = /\b(?:follow|execute|carry out) (?:it|them|exactly)\b|^\W*(?:follow|execute) \S+\.md\b/i;

/** Where the text hands over to the steps in another file, which we do not read and which may need anything. */
export function stepsElsewhere(skill: Skill): Evidence | undefined {
  const body = bodyOf(skill);
  const handOver = matchesIn(body, /\.md\b/g).find(({ index }) => {
    const { before, after } = splitLineAt(skill.text, index);
    const line = before + after;
    return (FOLLOW_IT.test(line) || (FOLLOW.test(line) && PROCEDURE.test(line))) && !blockAt(body, index);
  });
  return handOver && { ...passageAt(skill.text, startOfLine(skill.text, handOver.index)), certain: false };
}
