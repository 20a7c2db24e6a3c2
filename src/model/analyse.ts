import { cached } from '../base/collections.ts';
import { toolsLackedBy } from '../claude/agents.ts';
import { routingOf } from '../claude/routing.ts';
import type { Skill } from '../claude/types.ts';
import type { SkillTerms } from '../policy/formats.ts';
import { isMinorTool } from '../policy/tools.ts';
import { listUnguardedCode, type UnguardedCode } from '../policy/unguarded.ts';
import { compareVersions, firstToRead, type Reader, SINCE } from '../policy/versions.ts';
import { agentIndexOf, type Workspace } from '../workspace/workspace.ts';
import {
  type Access,
  accessOfChildren,
  accessOfSkill,
  bindsChildren,
  isGuarded,
  isOnlyLogged,
  unlistedTools,
} from './access.ts';
import { type Declaration, declarationOf, type Instructions } from './declaration.ts';
import { type Facts, findGaps, GAPS, type Gap, type GapKind, hasWorkingHook } from './gaps.ts';
import { type DenyListBinding, denyListOf } from './mechanisms/deny-list.ts';
import { type ForkBinding, forkOf } from './mechanisms/fork.ts';
import { type GuardBinding, guardOfAgent, guardOfSkill } from './mechanisms/guard.ts';

/** What binds a skill, what it can really do, and where that falls short of its list. */
export class Analysis implements Facts {
  readonly declared: Declaration;
  readonly fork?: ForkBinding;
  readonly guard?: GuardBinding;
  readonly agentGuard?: GuardBinding;
  readonly denyList?: DenyListBinding;
  readonly access: Access;
  readonly children: Access;
  readonly #findGaps: () => Gap[];
  #gaps?: Gap[];

  constructor(declared: Declaration, workspace: Workspace, reader: Reader, isBelowRoot: boolean) {
    const { skill } = declared;
    const routing = routingOf(skill, agentIndexOf(workspace), reader);
    const agent = routing.kind === 'agent' ? routing.agent : undefined;
    const ownGuard = reader === 'oldest' ? undefined : guardOfSkill(skill, workspace);
    const agentGuard = agent && guardOfAgent(agent, workspace);
    const guard = ownGuard ?? agentGuard;
    this.declared = declared;
    this.fork = agent && forkOf(skill, agent, workspace, reader);
    this.guard = isBelowRoot ? belowRoot(guard, skill) : guard;
    const isByEntry = skill.place.installation && ownGuard?.place.kind === 'user';
    this.agentGuard = ownGuard && !isByEntry ? agentGuard : undefined;
    this.denyList = denyListOf(skill, reader);
    this.access = accessOfSkill(this, routing.kind === 'built-in' ? toolsLackedBy(routing.name) : []);
    this.children = accessOfChildren(this.access, this);
    this.#findGaps = () => findGaps(this, workspace, routing);
  }

  /** Found when first asked for, as that takes the skill's text and git's ignore rules. */
  get gaps(): Gap[] {
    this.#gaps ??= this.#findGaps();
    return this.#gaps;
  }

  get enforcement(): Enforcement {
    return enforcementOf(this);
  }
}

interface AnalysisOptions {
  /** The default is the newest client. */
  reader?: Reader;
  /** In place of what the config says about the skill. */
  choice?: Instructions;
  /** The folder in which Claude Code starts. The default is the root of the skill's project. */
  start?: string;
}

const analysesOf = cached((_: Declaration) => new Map<string, Analysis>());

/**
 * The one answer that every command goes by. It is pure: all that it knows is in the workspace.
 * It is shared between callers, so it must not be changed. One under the caller's own `choice` is not kept: a plan
 * makes thousands of those, and reads each once.
 */
export function analyse(skill: Skill, workspace: Workspace, options: AnalysisOptions = {}): Analysis {
  const declared = declarationOf(skill, workspace, options.choice);
  const { place } = declared.skill;
  const { reader = 'newest', start = place.root } = options;
  const isBelowRoot = place.kind === 'project' && start !== place.root;
  if (options.choice) return new Analysis(declared, workspace, reader, isBelowRoot);
  const [known, key] = [analysesOf(declared), `${reader} ${isBelowRoot}`];
  const analysis = known.get(key) ?? new Analysis(declared, workspace, reader, isBelowRoot);
  known.set(key, analysis);
  return analysis;
}

/** Below its root a project's settings are not read, so only a hook in the frontmatter is left, which sees no children. */
function belowRoot(binding: GuardBinding | undefined, skill: Skill): GuardBinding | undefined {
  const isMissed = binding?.subject === 'skill' && !hasWorkingHook(skill);
  return !binding || isMissed ? undefined : { ...binding, seesChildren: false };
}

export function gapsOfKind<Kind extends GapKind>({ gaps }: Analysis, kind: Kind): Extract<Gap, { kind: Kind }>[] {
  return gaps.filter((gap): gap is Extract<Gap, { kind: Kind }> => gap.kind === kind);
}

/** Whether the skill has exactly its list, with no way round it and nothing that runs outside. */
export function isConfined({ enforcement, gaps }: Analysis): boolean {
  return isExact(enforcement) && !gaps.some(({ kind }) => GAPS[kind].isWayOut);
}

/** What binds a skill, in a word or two. The spellings are part of the JSON. */
export type Enforcement =
  | 'tool list'
  | 'tool list and scopes'
  | 'tool list, scopes open'
  | 'guard'
  | 'guard, when typed'
  | 'children unrestricted'
  | 'edited agent'
  | 'own agent'
  | 'earlier rewrite'
  | 'deny list'
  | 'log only'
  | 'nothing';

function enforcementOf(analysis: Analysis): Enforcement {
  const { declared, fork, guard, denyList } = analysis;
  const has = (...kinds: GapKind[]): boolean => analysis.gaps.some(({ kind }) => kinds.includes(kind));
  const { list, choice } = declared;
  if (!list) return 'nothing';
  if (isOnlyLogged(analysis)) return 'log only';
  const isDenyListed = (): boolean =>
    !!denyList && unlistedTools(list, { allowed: 'all', denied: denyList.denied }).every(isMinorTool);
  const fallback = (): Enforcement => (isDenyListed() ? 'deny list' : 'nothing');
  if (isGuarded(analysis) && !has('policy-grants-more')) {
    if (has('guide-unbound')) return 'guard, when typed';
    return has('children-unrestricted') ? 'children unrestricted' : 'guard';
  }
  if (!fork || guard?.subject === 'skill') return fallback();

  const grantsMore = fork.tools === 'all' || has('agent-grants-more');
  const hasOpenScopes = has('scope-open', 'guard-gap');
  const isAuthors = !fork.generated && !choice.confineTo;
  if (isAuthors && (grantsMore || (hasOpenScopes && isDenyListed()))) return fallback();
  if (has('children-unrestricted') && !grantsMore) return 'children unrestricted';
  if (fork.generated?.isEdited && (grantsMore || guard || hasOpenScopes)) return 'edited agent';
  if (grantsMore) return fallback();
  if (hasOpenScopes) return 'tool list, scopes open';
  if (isAuthors) return 'own agent';
  return guard ? 'tool list and scopes' : 'tool list';
}

/** Whether the skill's own calls are restricted to its list, scopes included. */
export function isExact(enforcement: Enforcement): boolean {
  return ['tool list', 'tool list and scopes', 'own agent', 'guard'].includes(enforcement);
}

/** The first release of Claude Code in which the skill's restriction holds. */
export function minVersionOf(analysis: Analysis): string {
  const { faults, read } = analysis.declared.skill.frontmatter;
  const isMisread = !read.oldest || gapsOfKind(analysis, 'older-clients').length > 0;
  const ofFrontmatter = faults.oldest && isMisread ? firstToRead(faults.oldest.kind) : SINCE.fork;
  const ofMechanism = firstToEnforce(analysis);
  return compareVersions(ofFrontmatter, ofMechanism) > 0 ? ofFrontmatter : ofMechanism;
}

function firstToEnforce(analysis: Analysis): string {
  if (isGuarded(analysis) || isOnlyLogged(analysis) || bindsChildren(analysis.guard)) return SINCE.guard;
  if (analysis.enforcement === 'deny list') return SINCE.disallowedTools;
  return analysis.declared.skill.place.plugin ? SINCE.pluginFork : SINCE.fork;
}

/** The `!` lines and hooks for which the guard refuses to start a confined skill. While there are any, none of them runs. */
export function unacceptedCode(facts: Facts): UnguardedCode[] {
  const { skill } = facts.declared;
  const policy = isGuarded(facts) ? facts.guard?.policy : undefined;
  if (!policy?.confined) return [];
  const accepted = acceptedFor(skill, policy);
  return listUnguardedCode(skill.text).filter(({ fingerprint }) => !accepted.includes(fingerprint));
}

export function acceptedFor({ id }: Skill, { accepted = {} }: Pick<SkillTerms, 'accepted'> = {}): string[] {
  return Object.hasOwn(accepted, id) ? (accepted[id] ?? []) : [];
}
