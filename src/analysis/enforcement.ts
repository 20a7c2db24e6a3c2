import { isMinorTool } from '../claude/tools.ts';
import { compareVersions, firstToRead, SINCE } from '../claude/versions.ts';
import { bindsChildren, isGuarded, unlistedTools } from './access.ts';
import type { Facts } from './find-gaps.ts';
import type { Gap, GapKind } from './gaps.ts';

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
  | 'nothing';

export function enforcementOf(facts: Facts, gaps: readonly Gap[]): Enforcement {
  const { declared, fork, guard, denyList } = facts;
  const has = (...kinds: GapKind[]): boolean => gaps.some(({ kind }) => kinds.includes(kind));
  if (!declared.list) return 'nothing';
  const isDenyListed =
    denyList && unlistedTools(declared.list, { allowed: 'all', denied: denyList.denied }).every(isMinorTool);
  const fallback = isDenyListed ? 'deny list' : 'nothing';
  if (isGuarded(facts) && !has('policy-grants-more')) {
    if (has('guide-unbound')) return 'guard, when typed';
    return has('children-unrestricted') ? 'children unrestricted' : 'guard';
  }
  if (!fork || guard?.subject === 'skill') return fallback;

  const grantsMore = fork.tools === 'all' || has('agent-grants-more');
  const hasOpenScopes = has('scope-open', 'guard-gap');
  const isAuthors = !fork.generated && !declared.choice.confineTo;
  if (isAuthors && (grantsMore || (hasOpenScopes && isDenyListed))) return fallback;
  if (has('children-unrestricted') && !grantsMore) return 'children unrestricted';
  if (fork.generated?.isEdited && (grantsMore || guard || hasOpenScopes)) return 'edited agent';
  if (grantsMore) return fallback;
  if (hasOpenScopes) return 'tool list, scopes open';
  if (isAuthors) return 'own agent';
  return guard ? 'tool list and scopes' : 'tool list';
}

/** Whether the skill's own calls are restricted to its list, scopes included. */
export function isExact(enforcement: Enforcement): boolean {
  return ['tool list', 'tool list and scopes', 'own agent', 'guard'].includes(enforcement);
}

/** The first release of Claude Code in which the skill's restriction holds. */
export function minVersionOf(analysis: Facts & { enforcement: Enforcement; gaps: readonly Gap[] }): string {
  const {
    declared: { skill },
    enforcement,
    gaps,
    guard,
  } = analysis;
  const { faults, read } = skill.frontmatter;
  const isMisread = !read.oldest || gaps.some(({ kind }) => kind === 'older-clients');
  const ofFork = skill.place.plugin ? SINCE.pluginFork : SINCE.fork;
  const ofMechanism =
    isGuarded(analysis) || bindsChildren(guard)
      ? SINCE.guard
      : enforcement === 'deny list'
        ? SINCE.disallowedTools
        : ofFork;
  const ofFrontmatter = faults.oldest && isMisread ? firstToRead(faults.oldest.kind) : SINCE.fork;
  return compareVersions(ofFrontmatter, ofMechanism) > 0 ? ofFrontmatter : ofMechanism;
}
