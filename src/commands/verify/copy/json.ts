import { BOM, bomLength } from '../../../text/bytes.ts';
import { parseJson, replaceJson } from '../../../text/json.ts';
import { isRecord } from '../../../text/yaml.ts';
import type { Inert, Omission } from './omission.ts';
import { inertJsonText, inertValue } from './values.ts';

const MAY_BE_RESERVED = /^[\w-]*(claude|anthropic|agent-skills|life-sciences|knowledge-work)[\w-]*$/i;

/** A harmless copy of settings, a manifest or a plugin's hooks. A byte-order mark stays, and so does a syntax error. */
export function inertJson(text: string): Inert {
  const bom = BOM.repeat(bomLength(text));
  const omissions: Omission[] = [];
  if (text.trim() === '') return { text, omissions };
  const { value, problem } = parseJson(text);
  if (problem !== undefined) return { text: `${bom}{ not JSON }`, omissions };
  return { text: bom + inertJsonText(inertValue(value, [], omissions)), omissions };
}

/** The client keeps some names for marketplaces that come from Anthropic's repositories, which a copy does not. */
export function inertMarketplace(text: string): Inert {
  const copy = inertJson(text);
  const { value } = parseJson(copy.text);
  if (!isRecord(value) || !MAY_BE_RESERVED.test(String(value.name))) return copy;
  return { ...copy, text: replaceJson(copy.text, ['name'], 'copied-marketplace') };
}

/** Of the user's own settings, only what can turn hooks off. */
export function inertSwitches(text: string): Inert {
  const { value, problem } = parseJson(text);
  const settings = problem === undefined && isRecord(value) ? Object.entries(value) : [];
  const switches = settings.filter(([key, setting]) => typeof setting === 'boolean' || key === 'env');
  return inertJson(JSON.stringify(Object.fromEntries(switches)));
}
