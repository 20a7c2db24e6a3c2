import { isDeepStrictEqual } from 'node:util';
import { bodyStartOf, declaredValue, type MarkdownFile } from '../claude/frontmatter.ts';
import type { Skill } from '../claude/types.ts';
import { lineAt, startOfNextLine } from '../text/lines.ts';

// A comment in the frontmatter, or in the first lines of the body.
const NOTICE =
  /^[ \t]*(?:<!--|#|>)[^\n]{0,120}?(?:@generated|generated\b[^\n]{0,120}\bdo not (?:edit|modify)|do not (?:edit|modify)\b[^\n]{0,120}generated|auto-?generated (?:from|by)|generated from \W?\S+\.md\.\w)/im;
const NOTICE_WITHIN = 400;
const FILE_NAME = /[^\s"'`()<>[\],;:]+\.(?:md|tmpl|tpl|template)(?:\.\w+)*/g;
/** The keys that the migration reads or writes. A template may fill in any other. */
const MIGRATED_KEYS = ['allowed-tools', 'disallowed-tools', 'context', 'agent', 'background', 'model', 'hooks'];

/** The comment by which a file says that it is generated, with the files named on its line and the next. */
export function generatedNotice(file: MarkdownFile): { line: number; names: string[] } | undefined {
  const head = file.text.slice(0, bodyStartOf(file) + NOTICE_WITHIN);
  const start = head.search(NOTICE);
  if (start === -1) return undefined;
  const notice = head.slice(start, startOfNextLine(head, startOfNextLine(head, start)));
  return { line: lineAt(head, start), names: notice.slice(0, NOTICE_WITHIN).match(FILE_NAME) ?? [] };
}

/** Why a change to the skill's frontmatter cannot be made in its template too, as a clause. */
export function templateProblem(skill: Skill, template: MarkdownFile): string | undefined {
  const { read, faults } = template.frontmatter;
  if (!read.newest || faults.newest) return 'its frontmatter is not ordinary YAML';
  const other = MIGRATED_KEYS.find(
    (key) => !isDeepStrictEqual(declaredValue(skill, key), declaredValue(template, key)),
  );
  return other && `its "${other}" differs from that of the generated file`;
}

/** The skill's template, if it can take the skill's changes. */
export function usableTemplate(skill: Skill): MarkdownFile | undefined {
  return skill.template && !templateProblem(skill, skill.template) ? skill.template : undefined;
}
