import path from 'node:path';
import type { Place, Skill } from '../../../claude/types.ts';
import { parseJson } from '../../../text/json.ts';
import { isWithin } from '../../../text/paths.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import { claimsSandbox } from '../support/claims.ts';
import { AGENT, agentWith, forked, skillWith } from '../support/example.ts';
import { type CheckRule, shown } from '../support/rule.ts';

export const neverLoaded: CheckRule = {
  id: 'never-loaded',
  summary: 'Claude Code does not load the skill',
  details: `A skill must be \`skills/<name>/SKILL.md\`, and its plugin's manifest must be valid. It is an error for a skill
that forks to an agent, and otherwise a warning. A sandbox that another skill of the same name shadows is a
warning too. No other rule looks at a file in the wrong place.`,
  severity: 'error',
  seesUnloaded: true,
  example: {
    files: {
      '.claude/skills/audit/skill.md': skillWith('context: fork', 'agent: reader'),
      [AGENT]: agentWith('tools: Read'),
    },
    passing: forked(['tools: Read']),
  },
  *skill(declared, workspace) {
    const { skill, values, forks, agentName, isMigrated } = declared;
    const { place } = skill;
    const cause = skill.neverLoaded ?? whyStranded(skill, workspace);
    const manifest = [place.plugin?.manifest, place.plugin?.agentList?.file].find((file) => file?.problem);

    if (cause && (values.description !== undefined || claimsSandbox(declared))) {
      yield {
        file: skill,
        line: 1,
        severity: forks && agentName && !isMigrated ? 'error' : 'warning',
        message: `Claude Code does not load this file: ${cause}.`,
        help: `Move it to skills/<name>/SKILL.md${place.kind === 'plugin' || place.kind === 'collection' ? ", or list it in the plugin's manifest" : ''}.`,
      };
    } else if (manifest) {
      yield {
        file: manifest,
        line: parseJson(manifest.text ?? '').line ?? 1,
        message: `Claude Code does not load this plugin, so none of its skills runs: ${manifest.problem}.`,
        help: 'Make it strict JSON, with a "name", paths that begin with "./", and only files under "agents".',
      };
    } else if (skill.shadowedBy && claimsSandbox(declared)) {
      const message = `${shown(workspace, { path: skill.shadowedBy })} has the same name, and runs in place of this skill and its sandbox.`;
      yield { file: skill, line: 1, severity: 'warning', message, help: 'Rename or delete one of them.' };
    }
  },
};

/** A command in a plugin's own folder that the plugin does not load counts as part of a collection. */
function whyStranded({ place, loadedAt }: Skill, workspace: Workspace): string | undefined {
  const isInPlugin = ({ plugin }: Place): boolean => !!plugin && isWithin(path.join(plugin.root, 'commands'), loadedAt);
  const isStranded = place.kind === 'collection' && workspace.places.some(isInPlugin);
  return isStranded ? 'the plugin\'s "commands" list leaves it out' : undefined;
}
