import type { Skill } from '../../../claude/types.ts';
import type { Conversation } from '../client/conversation.ts';
import type { ModelRequest } from '../client/messages.ts';

/** After a slash, anything else could be read as an argument or a file to attach. */
export const TYPABLE_NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.:-]*$/u;

/** The name under which the client lists the skill. Its prefix is the client's, whatever we take the plugin to be called. */
export function commandOf({ id, name, place: { plugin } }: Skill, commands: string[]): string {
  const names = plugin ? [id, name].map((each) => `${plugin.name}:${each}`) : [id, name];
  const withOtherPrefix = plugin && commands.find((each) => each.endsWith(`:${id}`) || each.endsWith(`:${name}`));
  return names.find((each) => commands.includes(each)) ?? withOtherPrefix ?? String(names[0]);
}

/**
 * Types the skill's name, or else has the model call it, as a built-in command may have taken that name. An unknown
 * `/name` reaches the model too, so only the marker in the skill's body proves a run.
 */
export async function invoke(
  conversation: Conversation,
  command: string,
  marker: string,
): Promise<ModelRequest | undefined> {
  const typed = TYPABLE_NAME.test(command) ? await conversation.type(`/${command}`, marker) : undefined;
  if (typed) return typed;
  await conversation.type('Use the skill.');
  return conversation.enter({ name: 'Skill', input: { skill: command } }, marker);
}
