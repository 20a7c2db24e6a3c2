import { didYouMean } from '../text/nearest.ts';
import { listed } from '../text/words.ts';

export const MODEL_ALIASES = ['haiku', 'sonnet', 'opus', 'fable', 'inherit'];

const ALIAS_WITH_LONG_CONTEXT = /^(sonnet|opus|fable)\[1m\]$/;
// Anthropic's ids, and those of Bedrock, Vertex and gateways, all hold a digit and a separator.
const FULL_ID = /^(?=.*\d)(?=.*[-./:])[a-z][\w.:/@-]*(\[1m\])?$/i;
const ALIAS_WITH_VERSION = /^(haiku|sonnet|opus|fable)\W/i;

/** Why `model` names no model, if so. Claude Code sends a wrong name to the API as it was typed. */
export function modelProblem(model: string): string | undefined {
  if (MODEL_ALIASES.includes(model) || ALIAS_WITH_LONG_CONTEXT.test(model)) return undefined;
  const alias = ALIAS_WITH_VERSION.exec(model)?.[1];
  if (FULL_ID.test(model) && !alias) return undefined;
  const hint = didYouMean(alias ?? model, MODEL_ALIASES);
  return `"${model}" is not a model.${hint || ` Use ${listed([...MODEL_ALIASES, 'a full model id'], 'or')}.`}`;
}
