// What `--ask-claude` sends about a skill, and the shape of the answer. The prompt is templates/ask-claude.md.
import path from 'node:path';
import * as v from 'valibot';
import { bodyStartOf, fieldOf } from '../../claude/frontmatter.ts';
import type { Skill } from '../../claude/types.ts';
import { bomLength } from '../../text/bytes.ts';
import { lineAt } from '../../text/edits.ts';
import { isWithin, relativePath } from '../../text/paths.ts';
import { readSupportFile, realPath } from '../../workspace/files.ts';

export const OBSTACLES = {
  user: 'needs a reply from the user',
  conversation: 'needs the conversation',
  lasting: 'is meant to outlast its run',
  delegates: 'starts agents or other skills',
  'unseen-steps': 'has steps in a file that was not sent',
  'steers-reader': 'tells its reader what to answer',
};

const LINE = v.pipe(v.number(), v.integer());
export const ANSWER = v.object({
  reasoning: v.string(),
  kind: v.object({ is: v.picklist(['task', 'guide']), line: LINE }),
  obstacles: v.array(v.object({ is: v.picklist(Object.keys(OBSTACLES) as (keyof typeof OBSTACLES)[]), line: LINE })),
  needs: v.array(v.object({ tool: v.string(), target: v.string(), quote: v.string(), line: LINE })),
  tier: v.object({ is: v.picklist(['haiku', 'sonnet', 'opus']), line: LINE }),
});

export type Answer = v.InferOutput<typeof ANSWER>;

/** For the few kinds of schema that `ANSWER` has. */
export function jsonSchemaOf(schema: v.GenericSchema): object {
  const { type, entries, item, options } = schema as typeof schema &
    Partial<{ entries: Record<string, v.GenericSchema>; item: v.GenericSchema; options: string[] }>;
  if (options) return { type: 'string', enum: options };
  if (item) return { type, items: jsonSchemaOf(item) };
  if (!entries) return { type: type === 'number' ? 'integer' : type };
  const properties = Object.fromEntries(Object.entries(entries).map(([key, entry]) => [key, jsonSchemaOf(entry)]));
  return { type, properties, required: Object.keys(entries), additionalProperties: false };
}

export interface SentLine {
  /** From the skill's folder. Absent for the skill's own file. */
  file?: string;
  line: number;
  text: string;
}

export interface Question {
  message: string;
  /** What the message numbers from 1. */
  lines: SentLine[];
}

export const MOST_CHARACTERS = 150_000;
const MOST_FILES = 20;
/** None of these is written by a migration, so an answer outlives one. */
const SENT_KEYS =
  'name description when_to_use argument-hint arguments disable-model-invocation user-invocable paths allowed-tools';

/** Nothing for a skill that is too long to send whole. */
export function questionAbout(skill: Skill): Question | undefined {
  const { text } = skill;
  if (text.length > MOST_CHARACTERS) return undefined;
  const linesBetween = (start: number, end?: number): SentLine[] => {
    const from = Math.max(start, bomLength(text));
    return linesOf(text.slice(from, end), lineAt(text, from));
  };
  const fields = SENT_KEYS.split(' ').flatMap((key) => fieldOf(skill, key) ?? []);
  const parts: [heading: string, lines: SentLine[]][] = [
    [`Frontmatter of /${skill.id}`, fields.flatMap(({ start, end }) => linesBetween(start, end))],
    ['Body', linesBetween(bodyStartOf(skill))],
    ...filesBehind(skill).map(([file, content]): (typeof parts)[number] => [
      content === undefined ? `Not shown, for its size: ${file}` : `File ${file}`,
      linesOf(content ?? '', 1, file),
    ]),
  ];
  let number = 0;
  const blocks = parts.map(([heading, lines]) =>
    [`## ${heading.replace(/\s/g, ' ')}`, ...lines.map((line) => `${++number}: ${line.text}`)].join('\n'),
  );
  // Claude Code attaches the file after an `@`. It acts on `/` and `!` only at the start of a message.
  const message = `Assess this skill.\n\n${blocks.join('\n\n')}\n`.replaceAll('@', '＠').toWellFormed();
  return { message, lines: parts.flatMap(([, lines]) => lines) };
}

/** Blank lines are left out. */
function linesOf(text: string, first: number, file?: string): SentLine[] {
  return text
    .split('\n')
    .map((line, index) => ({
      file,
      line: first + index,
      text: line.replace(/[\r\v\f\x85\u2028\u2029]/g, ' ').trimEnd(),
    }))
    .filter((line) => line.text !== '');
}

const PATH = /[\p{L}\p{M}\p{N}_./-]+/gu;
/** Pages and scripts. Data and settings may hold secrets, and have no steps. */
const PAGE_OR_SCRIPT = /^.*\.(?:mdx?|txt|sh|bash|py|[cm]?js|ts|rb|ps1)(?![\w-])/;

/** The files that the skill names, and those that they name, nearest first. One for which there is no room has no text. */
function filesBehind(skill: Skill): [name: string, text?: string][] {
  const folder = realPath(path.dirname(skill.loadedAt));
  const { plugin, kind, base, root } = skill.place;
  // The folder of a command holds other commands, and nothing of its own.
  const bounds = [...(skill.kind === 'skill' ? [folder] : []), ...(plugin ? [plugin.root] : [])];
  // A project's skills share pages.
  const boundsOf = (file: string): string[] =>
    kind === 'project' && file.endsWith('.md') ? [...bounds, path.join(base, 'skills')] : bounds;
  const isOwn = (file: string): boolean =>
    boundsOf(file).some((bound) => isWithin(bound, file) && !/(?:^|\/)\./.test(relativePath(bound, file)));
  const found = new Map<string, string | undefined>([[skill.path, skill.text]]);
  let room = MOST_CHARACTERS - skill.text.length;
  // The loop also visits what it adds.
  for (const [from, text = ''] of found) {
    for (const name of new Set(text.match(PATH)?.flatMap((word) => PAGE_OR_SCRIPT.exec(word) ?? []))) {
      const candidates = [
        path.join(path.dirname(from), name),
        path.join(folder, name.split(`/${path.basename(folder)}/`).at(-1) ?? name),
        ...(name.includes('/') ? [path.join(plugin?.root ?? root, name)] : []),
      ];
      const own = candidates
        .map((file) => realPath(file))
        .filter((file) => isOwn(file) && PAGE_OR_SCRIPT.test(path.basename(file)));
      const file = own.map((each) => readSupportFile(each, folder)).find((each) => each.text !== undefined);
      if (file?.text === undefined || found.has(file.path)) continue;
      const fits = file.text.length <= room && found.size <= MOST_FILES;
      if (fits) room -= file.text.length;
      found.set(file.path, fits ? file.text.slice(bomLength(file.text)) : undefined);
    }
  }
  return [...found].slice(1).map(([file, text]) => [relativePath(folder, file), text]);
}
