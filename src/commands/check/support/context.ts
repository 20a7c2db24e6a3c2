import type { Context } from '../../../../transforms/draft.ts';
import type { Skill } from '../../../claude/types.ts';
import type { Ownership } from '../../../enforcement/fork/ownership.ts';
import { relativePath } from '../../../text/paths.ts';
import { matchesGlob } from '../../../workspace/config/choices.ts';
import { configOf, type Workspace } from '../../../workspace/workspace.ts';
import { createContext } from '../../migrate/context.ts';

/** What a rule may know beyond its own subject. */
export interface RuleContext {
  workspace: Workspace;
  context: Context;
  ownership: Ownership;
}

export function surveyOf(workspace: Workspace): RuleContext {
  const { context, ownership } = createContext(workspace);
  return { workspace, context, ownership };
}

/** A path as a message shows it. */
export function shown({ workspace }: RuleContext, file: { path: string }): string {
  return relativePath(workspace.cwd, file.path);
}

/** Whether the config says that this agent lives in a user's home or in another plugin. */
export function isDeclaredExternal({ workspace }: RuleContext, skill: Skill, name: string): boolean {
  return configOf(workspace, skill.loadedAt)?.externalAgents.some((pattern) => matchesGlob(pattern, name)) ?? false;
}
