import { didYouMean, nearest } from '../text/nearest.ts';
import { listed } from '../text/words.ts';

const MODEL_ALIASES = ['haiku', 'sonnet', 'opus', 'fable', 'inherit'];

const ALIAS_WITH_LONG_CONTEXT = /^(sonnet|opus|fable)\[1m\]$/;
// Anthropic's ids, and those of Bedrock, Vertex and gateways, all hold a digit and a separator.
const FULL_ID = /^(?=.*\d)(?=.*[-./:])[a-z][\w.:/@-]*(\[1m\])?$/i;

/** Why `model` names no model, if so. Claude Code sends a wrong name to the API as it was typed. */
export function modelProblem(model: string): string | undefined {
  if (MODEL_ALIASES.includes(model) || ALIAS_WITH_LONG_CONTEXT.test(model)) return undefined;
  // No id begins with an alias, so `sonnet-4` is a slip too.
  const alias = nearest(model.replace(/\W.*/s, ''), MODEL_ALIASES);
  if (FULL_ID.test(model) && !alias) return undefined;
  const hint = didYouMean(alias ?? model, MODEL_ALIASES);
  return `"${model}" is not a model.${hint || ` Use ${listed([...MODEL_ALIASES, 'a full model id'], 'or')}.`}`;
}
