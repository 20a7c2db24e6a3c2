// Which stored policies answer to the name under which a skill is invoked, or an agent runs.

import {
  type AgentTerms,
  describeFault,
  frontmatterLines,
  frontmatterText,
  parseAgentPolicy,
  parseStored,
  SKILL_TERMS,
  type SkillTerms,
} from './formats.ts';
import { aliasFolder, nameAt, policyPath, SHELL_PATH } from './guard-layout.ts';
import type { Host } from './host.ts';
import {
  commonList,
  INSTALLED_FOLDER,
  installedPolicyFile,
  linkedSkillNamed,
  localSkillNamed,
  pluginSkillsNamed,
} from './installed.ts';
import { FREE, isKnowledge } from './listed.ts';
import { installedSkills, pluginManifest } from './names.ts';
import { DEFAULT_AGENT } from './tools.ts';

/** A skill's policy, as it is stored. */
export interface Found {
  /** Without the plugin. */
  name: string;
  invokedAs?: string;
  plugin?: string;
  pluginRoot?: string;
  terms: SkillTerms;
  policyFile: string;
  /** Where the skill's text may be. */
  files: string[];
  /** The text of a command that is written out in its plugin's manifest. */
  contents?: string[];
  failure?: string;
}

/** The guard that looks a name up. */
interface Lookout extends Host {
  wire: string;
  /** The folder that holds its `hooks`. */
  base: string;
  claudeHome: string;
  /** The `.claude` folders around the one in which Claude Code was started. */
  projects: string[];
}

type Running = { name: string; base: string; policyFile?: string };

const SOURCES_OF_OTHERS = ['plugin', 'bundled', 'builtin'];

/**
 * `source` is where Claude Code found a typed skill. A mod hears `user` for both a project's and a personal one, and
 * says `namesakes` if two such are loaded. For the Skill tool there is none, and any spelling may come.
 */
export function policiesNamed(context: Lookout, spelling: string, source?: string): Found[] {
  const invokedAs = spelling.trim().replace(/^\//, '');
  return findNamed(context, invokedAs, source).map((found) => ({ ...found, invokedAs }));
}

function findNamed(context: Lookout, name: string, source?: string): Found[] {
  const { wire, claudeHome } = context;
  const isOwn = (base: string) => hasSkill(context, base, name);
  const mayBePlugins = source
    ? !/^(?:user|namesakes|builtin|mcp)$|Settings$/.test(source)
    : ![...context.projects, claudeHome].some(isOwn);
  if (wire === 'plugin') {
    const [plugin = '', ...rest] = name.split(':');
    const qualified = rest.length > 0 ? findSkill(context, rest.join(':')) : [];
    if (qualified.length > 0 && isThisPlugin(context, plugin)) return qualified.map((found) => ({ ...found, plugin }));
    const short = source === undefined && mayBePlugins ? findSkill(context, name) : [];
    return short.map((found) => ({ ...found, plugin: pluginManifest(context, context.base)?.name }));
  }
  const isPersonal =
    source === 'userSettings' ||
    (source === 'namesakes' && context.base !== claudeHome && isTypedFromHome(context, name));
  const isShadowed =
    SOURCES_OF_OTHERS.includes(source ?? '') || (wire === 'home' ? source === 'projectSettings' : isPersonal);
  const own = isShadowed ? [] : [...findSkill(context, name), ...findNested(context, name)];
  return [...own, ...(wire === 'home' ? findInstalled(context, name, source, mayBePlugins) : [])].flatMap(
    (found) => withOwnList(context, found) ?? [],
  );
}

/** A personal skill hides a project's, but one with `paths` is loaded late. A personal command hides only a command. */
function isTypedFromHome({ disk, path, base, claudeHome }: Lookout, name: string): boolean {
  const [skill = '', command = ''] = filesOfSkill(name);
  const rivals = disk.exists(path.join(base, skill)) ? [skill] : [skill, command];
  const texts = rivals.flatMap((file) => (file && disk.read(path.join(claudeHome, file))) || []);
  return texts.some((text) => frontmatterText(text, 'paths') === undefined);
}

/** Claude Code calls a subfolder's skill `packages/api:deploy` when another skill has its name. */
function findNested(context: Lookout, spelling: string): Found[] {
  const { disk, path, base } = context;
  const [subfolder = '', ...rest] = spelling.split(':');
  const folder = path.join(base, '..', subfolder, '.claude', path.sep);
  if (rest.length === 0 || !disk.exists(folder)) return [];
  return findSkill(context, rest.join(':')).filter(({ files }) => files.every((file) => file.startsWith(folder)));
}

/** The policies beside the guard for a name or an alias. A skill's own name comes first, as in Claude Code. */
function findSkill(context: Lookout, spelling: string): Found[] {
  const { disk, path, base } = context;
  if (disk.read(path.join(base, policyPath(spelling))) !== undefined) return [ownPolicy(context, spelling)];
  const pointers = (disk.list(path.join(base, aliasFolder(spelling))) ?? []).filter((file) => file.endsWith('.json'));
  return pointers.map((file) => ownPolicy(context, nameAt([file.slice(0, -'.json'.length)])));
}

/** For a skill that must have a policy. */
export function ownPolicy(context: Host & { base: string }, name: string): Found {
  const { path, base } = context;
  const policy = readPolicy(context, path.join(base, policyPath(name)));
  return { ...policy, name, files: policy.terms.file ? [path.join(base, policy.terms.file)] : [] };
}

/** The Claude home's policies for the skills of plugins, and for linked ones. */
function findInstalled(context: Lookout, name: string, source: string | undefined, mayBePlugins: boolean): Found[] {
  const { base: home } = context;
  const bases = SOURCES_OF_OTHERS.includes(source ?? '') ? [] : [home, ...context.projects];
  // A local skill may have a colon in its name too.
  const ofPlugins = (mayBePlugins ? pluginSkillsNamed(context, home, name, !!source) : []).filter(
    ({ copies }) => copies.length > 0 || !localSkillNamed(context, name, bases),
  );
  return [...linkedSkillNamed(context, home, name, bases), ...ofPlugins].map(({ copies, ...match }) => {
    const policy = readPolicy(context, match.policyFile);
    const active = copies.filter(({ isIdle }) => !isIdle);
    // A confined skill's commands are checked in every copy.
    const used = policy.terms.confined || active.length === 0 ? copies : active;
    const files = used.flatMap((copy) => copy.file ?? []);
    return {
      ...match,
      ...policy,
      pluginRoot: used[0]?.root,
      files,
      contents: used.flatMap((copy) => copy.content ?? []),
    };
  });
}

/** The text of each copy that may be the one to run. */
export function textsOf({ disk }: Host, { files, contents = [] }: Found): string[] {
  return [...files.flatMap((file) => disk.read(file) ?? []), ...contents];
}

/** Completes the terms from the skill's file. Nothing if they leave it free. */
function withOwnList(context: Lookout, found: Found): Found | undefined {
  const { terms, plugin } = found;
  if (terms.siblings) return { ...found, terms: { ...terms, allow: [...terms.allow, `Skill(${terms.siblings}:*)`] } };
  if (!terms.listed && terms.file) return found;
  const texts = textsOf(context, found);
  const list = terms.listed ? commonList(texts, plugin) : [];
  if (list === FREE || (!terms.confined && terms.allow.includes('*'))) return undefined;
  const typedOnly = terms.typedOnly || (terms.sparesKnowledge && texts.length > 0 && texts.every(isKnowledge));
  const isLost = terms.listed && texts.length === 0;
  const failure = isLost
    ? 'its file is not found. Give it "tools" or "skip" under "installed" in the config'
    : undefined;
  return { failure, ...found, terms: { ...terms, typedOnly, allow: [...list, ...terms.allow] } };
}

/** A broken policy lists nothing, and is as strict as what can still be made out of it. */
function readPolicy({ disk, path }: Host, file: string): Pick<Found, 'terms' | 'policyFile' | 'failure'> {
  const text = disk.read(file);
  const { value, fault } = parseStored(text ?? '', SKILL_TERMS);
  if (value) return { terms: value, policyFile: file };
  const says = (word: string) => text?.includes(`"${word}"`) ?? false;
  return {
    policyFile: file,
    failure: `${file} ${text === undefined ? 'is missing' : describeFault(fault)}`,
    terms: {
      allow: [],
      outside: says('refuse') ? 'refuse' : 'ask',
      lasts: says('session') ? 'session' : 'dialogue',
      children: 'list',
      confined: says('confined') || (file.includes(path.join(INSTALLED_FOLDER)) && !says('listed')),
    },
  };
}

/** The rules that its policy has by now. `skill-migrate allow` may have added some, or given it a policy of its own. */
export function currentRules(context: Host, { policyFile, base, name }: Running): string[] {
  const [, plugin, short = name] = /^([^:]+):(.+)/.exec(name) ?? [];
  const isInstalled = policyFile?.startsWith(context.path.join(base, INSTALLED_FOLDER));
  const file = isInstalled ? installedPolicyFile(context, base, [short], plugin) : policyFile;
  return file ? readPolicy(context, file).terms.allow : [];
}

/** What a skill is held to from now on. Its file counts for more than its policy, which may be older. */
export function skillTerms({ disk, path }: Host, found: Found) {
  const { name, invokedAs, plugin, pluginRoot, terms, files, policyFile, failure } = found;
  const [file] = files;
  const text = (file && disk.read(file)) ?? '';
  const forks = frontmatterText(text, 'context') === 'fork';
  const mayFork = text === '' || /context\W+fork/.test(text);
  return {
    ...terms,
    ...(pluginRoot && { pluginRoot }),
    name: plugin ? `${plugin}:${name}` : name,
    invokedAs,
    file,
    skillDir: file && path.basename(file) === 'SKILL.md' ? path.dirname(file) : undefined,
    forksTo: forks ? frontmatterText(text, 'agent') || DEFAULT_AGENT : mayFork ? terms.forksTo : undefined,
    accepted: undefined,
    policyFile,
    failure,
  };
}

const WITHOUT_POLICY: AgentTerms & { format: number } = { allow: [], outside: 'refuse', children: 'list', format: 2 };

/** From the file of the agent `name`, which is `type` without its plugin. Nothing if it needs no policy. */
export function agentTerms({ disk, path, wire, base }: Omit<Lookout, 'projects'>, type: string, name: string) {
  const file = path.join(base, 'agents', `${name}.md`);
  const text = disk.read(file) ?? '';
  const parsed = parseAgentPolicy(text);
  if (!parsed && wire !== 'agent' && !frontmatterLines(text).some((line) => line.includes(SHELL_PATH)))
    return undefined;

  const { value, fault } = parsed ?? {};
  const { skillDir, format, ...terms } = value ?? WITHOUT_POLICY;
  // A command's folder is not named after it.
  const skill = skillDir && !skillDir.split('/').includes('commands') && path.basename(path.resolve(base, skillDir));
  return {
    ...terms,
    ...(format === 1 && { confined: true, isFormat1: true }),
    name: skill ? type.replace(/[^:]*$/, () => skill) : type,
    file,
    skillDir: skillDir && path.resolve(base, skillDir),
    lasts: 'turn' as const,
    isAgent: true,
    failure: value ? undefined : `${file} ${fault ? `holds a policy that ${describeFault(fault)}` : 'holds no policy'}`,
  };
}

export function isAgentHere(context: Lookout, type: string): boolean {
  const { disk, path, wire, base } = context;
  const [prefix = '', ...rest] = type.split(':');
  const hasFile = rest.length > 0 && disk.exists(path.join(base, 'agents', `${rest.at(-1)}.md`));
  if (wire === 'plugin') return hasFile === true && isThisPlugin(context, prefix);
  const shadows = (other: string) => other !== base && disk.exists(path.join(other, 'agents', `${type}.md`));
  return rest.length === 0 && !(wire === 'home' && projectsWithAgents(context).some(shadows));
}

/** Claude Code looks for agents up to the root of the repository. Outside one, only the nearest folder is sure. */
function projectsWithAgents({ disk, path, projects }: Lookout): string[] {
  const root = projects.findIndex((base) => disk.exists(path.join(base, '..', '.git')));
  return projects.slice(0, Math.max(root, 0) + 1);
}

/** A plugin goes by its manifest's name or by its marketplace entry's, with which its data folder's name begins. */
function isThisPlugin(context: Lookout, prefix: string): boolean {
  const { path, base, claudeHome, environment } = context;
  const name = pluginManifest(context, base)?.name;
  if (name === prefix) return true;
  if (name?.startsWith(`${prefix}-`)) return false;
  const data = path.basename(environment.CLAUDE_PLUGIN_DATA ?? '');
  if (data === '' || data.startsWith(`${prefix.replace(/[^\w-]/g, '-')}-`)) return true;
  // Claude Code runs one hook for all the plugins that share a folder.
  const skills = installedSkills(context, claudeHome, (plugin) => plugin === prefix);
  return skills.some(({ root }) => path.resolve(root) === path.resolve(base));
}

/** A project's or personal skill of exactly this name is invoked before any plugin's skill that has it for an alias. */
function hasSkill({ disk, path }: Lookout, base: string, name: string): boolean {
  return filesOfSkill(name).some((file) => disk.exists(path.join(base, file)));
}

/** Where a skill and a command of this name would lie, from a `.claude` folder. */
function filesOfSkill(name: string): string[] {
  if (!/^\w[\w:/-]*$/.test(name)) return [];
  const nested = `../${name.replace(':', '/.claude/skills/')}/SKILL.md`;
  return [name.includes(':') ? nested : `skills/${name}/SKILL.md`, `commands/${name.replaceAll(':', '/')}.md`];
}
