import fs from 'node:fs';
import path from 'node:path';
import { parseAgentPolicy } from '../runtime/policy/agent.ts';
import { nameAt, POLICY_FOLDER, SCRIPT_PATH, SHELL_PATH } from '../runtime/policy/paths.ts';
import type { Change } from '../text/change.ts';
import { parseJson } from '../text/json.ts';
import { ancestors, isWithin } from '../text/paths.ts';
import { isRecord } from '../text/yaml.ts';
import { realPath } from '../workspace/files.ts';

const IN_POLICY_FOLDER = /\/skill-migrate\/(?:skills|installed|aliases)\/(.+)\.json$/;

/** A file that stays. Its text is absent if it cannot be read. */
interface User {
  path: string;
  text?: string;
}

/** Tells which of an undo's changes would leave a kept hook without its script, or a kept policy without its hooks. */
export class GuardDependencies {
  readonly #scripts: Change[];
  readonly #lostHooks: Change[];
  readonly #lostPolicies: Change[];

  constructor(changes: readonly Change[]) {
    const existing = changes.filter(({ before }) => before !== undefined);
    this.#scripts = existing.filter(isScript);
    this.#lostHooks = existing.filter((change) => isJson(change) && hooksIn(change.after) < hooksIn(change.before));
    this.#lostPolicies = existing.filter((change) => isPolicyFile(change) && change.after === undefined);
  }

  of(user: User): Change[] {
    const { text } = user;
    if (isScript(user)) return [];
    const agentPolicy = parseAgentPolicy(text ?? '');
    const isOfThisRelease =
      text === undefined || hooksIn(text) > 0 || isPolicyFile(user) || agentPolicy?.value?.format === 2;
    if (!isOfThisRelease && !agentPolicy && !(isJson(user) && text?.includes(SCRIPT_PATH))) return [];

    const base = baseOf(user);
    const isHere = (folder: string) => (change: Change) =>
      !base || isWithin(realPath(path.join(base, folder)), change.path);
    const scripts = this.#scripts.filter((change) => [SCRIPT_PATH, SHELL_PATH].some((file) => isHere(file)(change)));
    // What release 0.1.0 wrote runs with any script, so an upgrade may be taken back under it.
    const needed = isOfThisRelease ? scripts : scripts.filter(({ after }) => after === undefined);
    if (isJson(user) && !isPolicyFile(user)) return needed;

    const needsEveryEvent = !agentPolicy || agentPolicy.value?.children === 'list';
    const hooks = this.#lostHooks
      .filter((change) => isHere('.')(change) || path.basename(change.path) === 'marketplace.json')
      .filter(({ after }) => needsEveryEvent || !after?.includes(SCRIPT_PATH));
    const policies = agentPolicy ? [] : this.#lostPolicies.filter(isHere(POLICY_FOLDER)).filter(isOfSameSkillAs(user));
    return [...needed, ...hooks, ...policies];
  }
}

/** A skill's own hook and an alias need the policy. A policy needs its aliases, or the skill is open by those names. */
function isOfSameSkillAs(user: User): (policy: Change) => boolean {
  if (isPolicyFile(user)) return (policy) => skillOf(policy.path, policy.before) === skillOf(user.path, user.text);
  return ({ before }) => withSlashes(user.path).endsWith(`/${fieldOf(before, 'file')}`);
}

function skillOf(file: string, text: string | undefined): unknown {
  return fieldOf(text, 'skill') ?? nameAt(IN_POLICY_FOLDER.exec(withSlashes(file))?.[1]?.split('/') ?? []);
}

function fieldOf(json: string | undefined, key: string): unknown {
  const { value } = parseJson(json ?? '');
  return isRecord(value) ? value[key] : undefined;
}

/** The nearest folder with a guard. Behind a linked folder there is none to see, so it may be any. */
function baseOf(user: User): string | undefined {
  return ancestors(path.dirname(user.path)).find((folder) => fs.existsSync(path.join(folder, SCRIPT_PATH)));
}

export const hooksIn = (text = ''): number => text.split(SHELL_PATH).length - 1;
export const isPolicyFile = (file: User): boolean => IN_POLICY_FOLDER.test(withSlashes(file.path));
const isScript = (file: User): boolean =>
  [SCRIPT_PATH, SHELL_PATH].some((name) => file.path.endsWith(path.basename(name)));
const isJson = (file: User): boolean => file.path.endsWith('.json');
const withSlashes = (file: string): string => file.replaceAll(path.sep, '/');
