// Makes settings, manifests and hooks harmless. Their shape stays, so the client accepts or rejects the copy as it
// does the original. Text stays only where it is known to run nothing and to reach nowhere.
import path from 'node:path';
import { isGuardCommand, namesGuard } from '../../../model/mechanisms/hooks.ts';
import { unicodeEscape } from '../../../policy/call.ts';
import { CODE_FILE } from '../../../policy/guard-layout.ts';
import { BOM, bomLength } from '../../../text/bytes.ts';
import { type JsonPath, parseJson, replaceJson } from '../../../text/json.ts';
import { isRecord, type Values } from '../../../text/yaml.ts';
import { isOnClientPath } from '../../client/program.ts';

/** Something that the copy cannot have as the original does, and that may decide whether a sandbox works. */
export interface Omission {
  kind: keyof typeof OMISSIONS;
  /** The keys that lead to it in its file. */
  at: JsonPath;
}

export const OMISSIONS = {
  // A guard, or a hook that starts one, that no release wrote.
  'unknown-guard': (file) => `the guard or its hook in ${file} is not as a release wrote it, so it was not run`,
  'hook-variable': (file, at) => `the variable ${at.at(-1)} in ${file} was left out, and may change how the guard runs`,
  'outside-path': (file) => `a path in ${file} leads outside its plugin, and was not followed`,
  // Its hooks or servers could not be replaced by stand-ins.
  frontmatter: (file) => `the hooks or servers of ${file} are written in a way that cannot be copied safely`,
} satisfies Record<string, (file: string, at: JsonPath) => string>;

/** A byte-order mark stays, and so does a syntax error. What is lost on the way is added to `omissions`. */
export function inertJson(text: string, omissions: Omission[]): string {
  if (text.trim() === '') return text;
  const { value, problem } = parseJson(text);
  const bom = BOM.repeat(bomLength(text));
  return bom + (problem === undefined ? inertJsonText(inertValue(value, [], omissions)) : '{ not JSON }');
}

const MAY_BE_RESERVED = /^[\w-]*(claude|anthropic|agent-skills|life-sciences|knowledge-work)[\w-]*$/i;

/** The client keeps some names for marketplaces that come from Anthropic's repositories, which a copy does not. */
export function inertMarketplace(text: string, omissions: Omission[]): string {
  const copy = inertJson(text, omissions);
  const { value } = parseJson(copy);
  const mayBeReserved = isRecord(value) && MAY_BE_RESERVED.test(String(value.name));
  return mayBeReserved ? replaceJson(copy, ['name'], 'copied-marketplace') : copy;
}

/** Of the user's own settings, only what can turn hooks or the guard's mod off. */
export function inertSwitches(text: string, omissions: Omission[]): string {
  const { value, problem } = parseJson(text);
  if (problem !== undefined || !isRecord(value)) return '{}';
  const pick = (values: unknown, test: (key: string, item: unknown) => boolean): Values =>
    Object.fromEntries(Object.entries(values ?? {}).filter(([key, item]) => test(key, item)));
  const switches = pick(value, (key, setting) => typeof setting === 'boolean' || key === 'env');
  const enabledPlugins = pick(value.enabledPlugins, (id) => id.endsWith('@skills-dir'));
  return inertJsonText(inertValue({ ...switches, enabledPlugins }, [], omissions));
}

/** As a command it does nothing, and as a path it leads nowhere. */
const PLACEHOLDER = 'true';

const COMMAND_KEY = /(command|Helper|Refresh|Export)$/;
/** Only ever compared with something. */
const PATTERN_KEY = /^(allow|deny|ask|matcher|if|model|agent|\$schema)$/;
/** What the guard's policy files hold beside their rules. */
const POLICY_KEY = /^(outside|lasts|children|file|forksTo|skill)$/;
/** Their words may also be the names of programs, as `bash` is. */
const NAME_KEY = /^(name|type|source|shell|dependencies|\w*(Mode|Shell|[vV]ersion))$/;
const NAME = /^[\p{L}\p{N}_ .:@+^~-]*$/u;
const COMPONENT_KEY = /^(skills|commands|agents|hooks|source|pluginRoot)$/;
const PLAIN_RELATIVE_PATH = /^\.\/[\w./-]*$/;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const WORD = /^[\w-]*$/;

const SWITCH_VARIABLE = /^(CLAUDE_CODE_(?!USE_|REMOTE|ENABLE_TELEMETRY)|DISABLE_)\w+$/;
const SWITCH_VALUE = /^([01]|true|false|yes|no|on|off)$/i;
const MODEL_VARIABLE = /^(ANTHROPIC|CLAUDE_CODE)_(\w+_)?MODEL$/;
const HOOK_VARIABLE = /^(PATH|BASH_ENV|ENV|LD_PRELOAD|CLAUDE_CODE_SHELL_PREFIX)$/;

export function inertValue(value: unknown, at: JsonPath, omissions: Omission[]): unknown {
  if (typeof value === 'string') return inertString(value, at, omissions);
  if (Array.isArray(value)) return value.map((item, index) => inertValue(item, [...at, index], omissions));
  if (!isRecord(value)) return value;
  if (at.at(-1) === 'env') return inertVariables(value, at, omissions);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, inertValue(item, [...at, key], omissions)]),
  );
}

/** JSON that stays inert wherever it lands: read as YAML it ends no frontmatter, and as Markdown it runs nothing. */
export function inertJsonText(value: unknown): string {
  return JSON.stringify(value).replace(/[`@\x7f-\uffff]|-(?=--)/g, unicodeEscape);
}

function inertString(text: string, at: JsonPath, omissions: Omission[]): string {
  const key = at.findLast((step) => typeof step === 'string') ?? '';
  if (COMMAND_KEY.test(key)) {
    if (isGuardCommand(text)) return text;
    if (namesGuard(text)) omissions.push({ kind: 'unknown-guard', at });
    // An old client crashes on a language server that exits at once, but not on one that is missing.
    return text && (at.includes('lspServers') ? 'skill-migrate-absent' : PLACEHOLDER);
  }
  if (PATTERN_KEY.test(key) || (at.length === 1 && POLICY_KEY.test(key)) || TIMESTAMP.test(text)) return text;
  // The copy holds no code but a release's guard, so any other mod is a file that is missing.
  if (key === 'modules' && text === `../${CODE_FILE}`) return text;
  const climbs = text.split(/[/\\]/).includes('..');
  if (COMPONENT_KEY.test(key)) {
    if (!climbs && !path.win32.isAbsolute(text) && !text.startsWith('~')) return text;
    omissions.push({ kind: 'outside-path', at });
    return `./${PLACEHOLDER}${path.extname(text).replace(/[^\w.]/g, '')}`;
  }
  if (!climbs && ((NAME_KEY.test(key) && NAME.test(text)) || PLAIN_RELATIVE_PATH.test(text))) return text;
  // This keeps every choice among fixed words, also of settings that are newer than this code.
  if (text === '' || (WORD.test(text) && !isOnClientPath(text))) return text;
  return placeholderLike(text);
}

/** The client checks the form of some values. */
function placeholderLike(text: string): string {
  if (/^https?:\S+$/.test(text) && URL.canParse(text)) {
    return `https://skill-migrate.invalid/${PLACEHOLDER}${/\.\w+$/.exec(text)?.[0] ?? ''}`;
  }
  if (/^[\w.+-]+@[\w.-]+$/.test(text)) return 'nobody@skill-migrate.invalid';
  return /^[\w.-]+\/[\w.-]+$/.test(text) ? `skill-migrate/${PLACEHOLDER}` : PLACEHOLDER;
}

/** A variable acts by its name, so all but the client's own switches get another. */
function inertVariables(variables: Values, at: JsonPath, omissions: Omission[]): Values {
  const entries = Object.entries(variables).map(([name, value], index) => {
    const isSwitch = SWITCH_VARIABLE.test(name) && SWITCH_VALUE.test(String(value));
    if (HOOK_VARIABLE.test(name)) omissions.push({ kind: 'hook-variable', at: [...at, name] });
    else if (isSwitch || MODEL_VARIABLE.test(name)) return [name, value];
    return [`SKILL_MIGRATE_UNSET_${index}`, inertValue(value, [...at, 'command'], [])];
  });
  return Object.fromEntries(entries);
}
