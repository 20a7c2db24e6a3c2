import path from 'node:path';
import type { Enforcement } from '../../analysis/enforcement.ts';
import { compareVersions, SINCE } from '../../claude/versions.ts';
import { describeAgent, withoutPrefix } from '../../enforcement/fork/names.ts';
import type { Plan, SkillResult } from '../../plan/plan.ts';
import { count } from '../../text/words.ts';

const CHARACTERS_PER_TOKEN = 4;

/** What holds for a whole run, said once. */
export function caveats(plan: Plan): string[] {
  const changed = plan.skills.filter(({ outcome }) => outcome === 'forked' || outcome === 'deny-listed');
  const has = (wanted: Enforcement): boolean => changed.some(({ enforcement }) => enforcement === wanted);
  return [
    has('deny list') &&
      'A deny list is weaker than a fork. It knows no scopes, misses tools yet to be invented, and in a skill that is not forked it also binds the main conversation until your next message.',
    has('tool list and scopes') &&
      'The guard is a hook, not an operating-system sandbox. "disableAllHooks" turns it off, and in an untrusted folder it fires only if Claude Code starts at the project\'s root.',
    versionNeeded(changed),
    promptGrowth(plan),
    changed.length > 0 && 'claude.ai upload and the Agent Skills validator reject the new keys.',
  ].filter((text) => typeof text === 'string');
}

function versionNeeded(skills: SkillResult[]): string | undefined {
  const version = [...new Set(skills.flatMap(({ minVersion }) => minVersion ?? []))].sort(compareVersions).at(-1);
  if (version === undefined) return undefined;
  const isDenyListLater = compareVersions(version, SINCE.disallowedTools) < 0;
  return `This needs Claude Code ${version} or later${isDenyListLater ? `, and the deny list needs ${SINCE.disallowedTools}` : ''}.`;
}

/** Each agent has a line in the main prompt, with its name, description and tools. */
function promptGrowth({ skills, changes }: Plan): string | undefined {
  const created = new Set(
    changes.filter(({ before }) => before === undefined).map((change) => path.basename(change.path, '.md')),
  );
  const lines = skills
    .filter(({ outcome, agent }) => outcome === 'forked' && created.has(withoutPrefix(agent ?? '')))
    .map(({ agent, name, tools }) => `- ${agent}: ${describeAgent(name)} (Tools: ${tools.join(', ')})`);
  if (lines.length === 0) return undefined;
  const tokens = Math.ceil(lines.join('').length / CHARACTERS_PER_TOKEN);
  return `With ${count(lines.length, 'new agent')}, every conversation's prompt grows by about ${tokens} tokens.`;
}
