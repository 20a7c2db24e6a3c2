import { isDeepStrictEqual } from 'node:util';
import {
  ALIAS,
  formatStored,
  type PolicyFault,
  parseStored,
  SKILL_TERMS,
  type SkillTerms,
} from '../../runtime/policy/format.ts';
import { aliasPath, EVERY_SKILL, nameAt, POLICY_FOLDER, policyPath } from '../../runtime/policy/paths.ts';
import { parseJson } from '../../text/json.ts';

export interface SkillPolicy extends SkillTerms {
  /** As typed, without a plugin: `review`, or `git:commit` for a command in a subfolder. With `plugin`, also `*`. */
  name: string;
  /** The `name:` of its frontmatter, if that differs. An installed plugin's skill needs none: its file is read. */
  alias?: string;
  /** Only in the Claude home: the installed plugin that has the skill, as it stands before the colon. */
  plugin?: string;
}

/** The path starts from the folder that holds `hooks`, and has forward slashes. */
export interface StoredFile {
  path: string;
  text: string;
}

/** The guard asks about every call of a skill whose policy has a fault. */
export interface FaultyFile extends Pick<SkillPolicy, 'name' | 'plugin'> {
  path: string;
  fault: PolicyFault | { kind: 'alias-without-policy' };
}

/** One line for the policy, and one for an alias. No other skill's files are touched, so branches merge. */
export function policyFiles(policy: SkillPolicy): StoredFile[] {
  const { name, alias, plugin } = policy;
  const own = { path: policyPath(name, plugin), text: `${formatStored<SkillTerms>(policy, SKILL_TERMS)}\n` };
  if (!alias || alias === name || plugin !== undefined) return [own];
  return [own, { path: aliasPath(alias, name), text: `${formatStored({ skill: name }, ALIAS)}\n` }];
}

/** Whether a stored file says what we would write, however it was formatted since. */
export function meansTheSame(stored: string | undefined, wanted: string): boolean {
  const { value, problem } = parseJson(stored ?? '');
  return problem === undefined && isDeepStrictEqual(value, JSON.parse(wanted));
}

/** Takes every file below `POLICY_FOLDER`. A policy's `paths` are all of its files, stale aliases too. */
export function readPolicies(files: readonly StoredFile[]): {
  policies: (SkillPolicy & { paths: string[] })[];
  faults: FaultyFile[];
} {
  const policies = new Map<string, SkillPolicy & { paths: string[] }>();
  const faults: FaultyFile[] = [];
  for (const { path, text, segments } of [...below('skills', files), ...below('installed', files)]) {
    const [plugin = '', ...rest] = segments;
    const owner = path.startsWith(`${POLICY_FOLDER}/skills/`)
      ? { name: nameAt(segments) }
      : { name: nameAt(rest) || EVERY_SKILL, plugin: nameAt([plugin]) };
    const { value, fault } = parseStored(text, SKILL_TERMS);
    if (fault) faults.push({ ...owner, path, fault });
    else policies.set(path, { ...value, ...owner, paths: [path] });
  }
  for (const { path, text, segments } of below('aliases', files)) {
    const { value, fault } = parseStored(text, ALIAS);
    const name = value?.skill ?? nameAt(segments.slice(-1));
    const policy = policies.get(policyPath(name));
    if (fault || !policy) {
      faults.push({ name, path, fault: fault ?? { kind: 'alias-without-policy' } });
    } else {
      policy.alias = nameAt(segments.slice(0, -1));
      policy.paths.push(path);
    }
  }
  return { policies: [...policies.values()], faults };
}

function below(folder: string, files: readonly StoredFile[]): (StoredFile & { segments: string[] })[] {
  const prefix = `${POLICY_FOLDER}/${folder}/`;
  return files
    .filter(({ path }) => path.startsWith(prefix) && path.endsWith('.json'))
    .map((file) => ({ ...file, segments: file.path.slice(prefix.length, -'.json'.length).split('/') }));
}

const LONGEST_FILE_NAME_BYTES = 200;

/** A policy is found by its skill's name and alias, which become names of files. */
export function isStorableName(name: string): boolean {
  const segments = policyPath(name).split('/');
  return (
    name.isWellFormed() &&
    !/\p{Cc}|^:|::|:$/u.test(name) &&
    segments.every((segment) => Buffer.byteLength(segment) <= LONGEST_FILE_NAME_BYTES)
  );
}
