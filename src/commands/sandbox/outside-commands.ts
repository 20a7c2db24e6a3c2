import { declaredValue, lineOf, type MarkdownFile, withText } from '../../claude/frontmatter.ts';
import { hasHooks } from '../../claude/hooks.ts';
import { inlineCommands } from '../../claude/inline-commands.ts';
import type { Skill } from '../../claude/types.ts';
import { agentHook } from '../../enforcement/guard/hooks.ts';
import { applySplices, type Splice } from '../../text/splice.ts';

/** Something that Claude Code runs for a skill outside any sandbox. */
export interface OutsideCommand {
  kind: '! line' | 'hook' | "agent's hook";
  line: number;
  command: string;
}

export function outsideCommands(skill: Skill): OutsideCommand[] {
  const { oldest, newest } = skill.frontmatter.read;
  const lines = inlineCommands(skill.text, oldest !== undefined && newest !== undefined);
  return [
    ...hookCommands(skill, 'hook'),
    ...lines.map(({ line, command }): OutsideCommand => ({ kind: '! line', line, command })),
  ];
}

/** Hooks in a form that we do not know are quoted whole. The guard's own is left out. */
export function hookCommands(file: MarkdownFile, kind: OutsideCommand['kind']): OutsideCommand[] {
  const { oldest, newest } = file.frontmatter.read;
  const hooks = [declaredValue(file, 'hooks'), newest?.hooks, oldest?.hooks].find(hasHooks);
  if (hooks === undefined) return [];
  const actions = hookActions(hooks);
  const [guard] = kind === 'hook' ? [] : hookActions(agentHook(String(newest?.name)));
  const commands = actions.length > 0 ? actions.filter((action) => action !== guard) : [JSON.stringify(hooks)];
  return commands.map((command) => ({ kind, line: lineOf(file, 'hooks'), command }));
}

function hookActions(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const { command, args = [], url, prompt } = value as Record<string, unknown>;
  const action = command ?? url ?? prompt;
  return typeof action === 'string' ? [[action, args].flat().join(' ')] : Object.values(value).flatMap(hookActions);
}

/** Hooks become comments and each `!` gives way to words, so the commands can still be read. */
export function withoutCommands(skill: Skill): Skill {
  const hooks = skill.frontmatter.fields.filter(({ key }) => key === 'hooks');
  let text = applySplices(
    skill.text,
    hooks.map(
      ({ start, end }): Splice => ({ start, end, text: skill.text.slice(start, end).replace(/^(?=.)/gm, '# ') }),
    ),
  );
  // One command can hide another between its backticks, so this repeats.
  for (let found = inlineCommands(text, false); found.length > 0; found = inlineCommands(text, false)) {
    text = applySplices(
      text,
      found.map(({ offset }) => ({ start: offset, end: offset + 1, text: '(not run) ' })),
    );
  }
  return withText(skill, text);
}
