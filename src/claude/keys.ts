import { cached, cachedByText } from '../base/collections.ts';
import type { ClientVersion, Reader } from '../policy/versions.ts';
import { lineAt } from '../text/edits.ts';
import { nearest } from '../text/words.ts';
import type { Values } from '../text/yaml.ts';
import { bodyStartOf, fieldOf, isRefused, type MarkdownFile } from './frontmatter.ts';
import type { Field } from './frontmatter-parse.ts';

type FileKind = 'skill' | 'agent';

/** The keys that a sandbox depends on, each with the other names that people give it. */
const SANDBOX_KEYS: Record<FileKind, Record<string, string[]>> = {
  skill: {
    context: [],
    agent: ['subagent', 'subagent-type', 'agent-type', 'agent-name'],
    'allowed-tools': ['tools'],
    'disallowed-tools': ['denied-tools'],
  },
  agent: {
    name: [],
    description: [],
    tools: ['allowed-tools'],
    disallowedTools: ['denied-tools'],
  },
};

/** A key that Claude Code ignores without a word, and the one that it stands in for. */
export interface MisspeltKey {
  field: Field;
  key: string;
}

export function misspeltKeys(file: MarkdownFile, kind: FileKind): MisspeltKey[] {
  const misspelt: MisspeltKey[] = [];
  for (const field of file.frontmatter.fields) {
    const key = resembledKey[kind](field.key);
    // "content" is as close to "context" as a slip is.
    if (key && !fieldOf(file, key) && (key !== 'context' || resemblesFork(field.value))) misspelt.push({ field, key });
  }
  return misspelt;
}

const SANDBOX_LINE = /^([ \t]*)(context(?=:[ \t]*["']?fork\b)|agent|(?:dis)?allowed-tools):/gm;
/** How far into the body the rest of frontmatter is looked for. */
const STRAY_WITHIN = 2000;

/** A skill's sandbox keys that Claude Code does not see: indented under another key, or outside the frontmatter. */
export function misplacedKeys(skill: MarkdownFile): { key: string; offset: number; isInFrontmatter: boolean }[] {
  if (isRefused(skill)) return [];
  const bodyStart = bodyStartOf(skill);
  const found = [...skill.text.slice(0, endOfStrayFrontmatter(skill)).matchAll(SANDBOX_LINE)]
    .map(({ 1: indent, 2: key = '', index: offset }) => ({ key, offset, isInFrontmatter: offset < bodyStart, indent }))
    .filter(({ key, isInFrontmatter, indent }) => !fieldOf(skill, key) && (isInFrontmatter || !indent));
  // Many tools have an `agent` of their own, so it counts only beside a fork.
  const forks = resemblesFork(fieldOf(skill, 'context')?.value) || found.some(({ key }) => key === 'context');
  return found.filter(({ key }) => key !== 'agent' || forks);
}

/** What a stray or broken `---` leaves in the body ends in another, or is the first paragraph. Code blocks are examples. */
function endOfStrayFrontmatter(skill: MarkdownFile): number {
  const bodyStart = bodyStartOf(skill);
  const [prose = ''] = skill.text.slice(bodyStart, bodyStart + STRAY_WITHIN).split(/```|~~~/, 1);
  const [paragraph = ''] = prose.split(/\n\r?\n/, 1);
  return bodyStart + Math.max(prose.lastIndexOf('\n---'), paragraph.length);
}

/** The newest client trims the value. Letter case counts on both. */
export function saysFork(context: unknown, client: ClientVersion = 'newest'): boolean {
  return (client === 'newest' && typeof context === 'string' ? context.trim() : context) === 'fork';
}

/** Whether a `context` was meant to be `fork`, the one value that Claude Code acts on. */
export function resemblesFork(context: unknown): boolean {
  if (context === 'fork') return true;
  const [word] = [context].flat();
  return typeof word === 'string' && (/^\W*fork/i.test(word) || nearest(word.trim(), ['fork']) !== undefined);
}

/** The frontmatter's values as they would be read once its faults and misspelt keys were mended. */
export function declaredValues(file: MarkdownFile, kind: FileKind): Values {
  const { fields, read, faults } = file.frontmatter;
  const values = (!faults.newest && read.newest) || Object.fromEntries(fields.map(({ key, value }) => [key, value]));
  const mended = misspeltKeys(file, kind).map(({ field, key }) => [key, field.value]);
  return mended.length === 0 ? values : { ...values, ...Object.fromEntries(mended) };
}

const resembledKey = { skill: resemblanceTo(SANDBOX_KEYS.skill), agent: resemblanceTo(SANDBOX_KEYS.agent) };

/** Finds the one of `keys` that a written key is a slip or another name for. */
function resemblanceTo(keys: Record<string, string[]>): (written: string) => string | undefined {
  const spellings = new Map(
    Object.entries(keys).flatMap(([key, others]) => [key, ...others].map((name) => [bare(name), key])),
  );
  // Claude Code takes `disallowedTools` on a skill too.
  const isRight = (written: string): boolean => Object.hasOwn(keys, written) || written === 'disallowedTools';
  return cachedByText((written) =>
    isRight(written) ? undefined : spellings.get(nearest(bare(written), spellings.keys()) ?? ''),
  );
}

function bare(key: string): string {
  return key.replace(/[\s_-]/g, '');
}

/** Claude Code takes both spellings on a skill. */
export function denyListKey(skill: MarkdownFile): string {
  return !fieldOf(skill, 'disallowed-tools') && fieldOf(skill, 'disallowedTools')
    ? 'disallowedTools'
    : 'disallowed-tools';
}

export const valuesOfAgent = cached((agent: MarkdownFile): Values => declaredValues(agent, 'agent'));

/** The line of a key, however it is spelt, or else the first line. */
export function declaredLine(file: MarkdownFile, kind: FileKind, key: string): number {
  const field = fieldOf(file, key) ?? misspeltKeys(file, kind).find((misspelt) => misspelt.key === key)?.field;
  return lineAt(file.text, field?.start ?? 0);
}

/** The frontmatter's values for one reader. Nothing, if that reader drops it. */
export function valuesFor(reader: Reader, file: MarkdownFile, kind: FileKind): Values | undefined {
  return reader === 'author' ? declaredValues(file, kind) : file.frontmatter.read[reader];
}
