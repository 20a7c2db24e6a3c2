import { coversTool } from '../claude/tools.ts';
import { denyListFor } from '../enforcement/deny-list.ts';
import { openingFlawOf } from '../enforcement/guard/binding.ts';
import { canUse, isGuarded } from './access.ts';
import type { Analysis } from './analyse.ts';

const DURATIONS = ['turn', 'dialogue', 'session'];

/** The ways in which a skill is bound less firmly, for less long or in fewer cases, whatever its list. As sentences. */
export function loosenedTerms(before: Analysis, after: Analysis): string[] {
  const [was, is] = [before, after].map(({ guard }) => (guard && !openingFlawOf(guard) ? guard.policy : undefined));
  const isNew = (kind: string): boolean => {
    const [had, has] = [before, after].map(({ gaps }) => gaps.some((gap) => gap.kind === kind));
    return !!has && !had && before.enforcement !== 'nothing';
  };
  const isShorter = was?.lasts && DURATIONS.indexOf(is?.lasts ?? 'turn') < DURATIONS.indexOf(was.lasts);
  return [
    nowAsks(before, after) && 'What is outside its list was refused, and can now run with a yes.',
    isShorter && `Its restriction ends sooner than with "lasts: ${was.lasts}".`,
    was?.confined && !is?.confined && 'It is no longer confined.',
    isNew('guide-unbound') && 'Its list no longer binds it when Claude loads it.',
    isNew('open-from-subfolder') && !after.denyList && "It is open if Claude Code starts below the project's root.",
  ].filter((message) => typeof message === 'string');
}

function nowAsks(before: Analysis, after: Analysis): boolean {
  if (after.guard?.policy?.outside !== 'ask') return false;
  if (before.guard?.policy?.outside === 'refuse' && !openingFlawOf(before.guard)) return true;
  // A tool that is denied, or that a fork lacks, never reaches the guard's question.
  const reachesGuard = ({ fork, denyList }: Analysis, tool: string): boolean =>
    !denyList?.denied.some((entry) => coversTool(entry, tool)) &&
    (!fork || fork.tools === 'all' || fork.tools.some((granted) => coversTool(granted, tool)));
  return (
    isGuarded(after) &&
    denyListFor([]).some(
      (tool) => !reachesGuard(before, tool) && reachesGuard(after, tool) && !canUse(after.access, tool),
    )
  );
}
